package verify

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/verdict"
)

// Judge gives the verdicts on an inventory.
func Judge(inv Inventory) Report {
	inv = inv.withHostOnlyUsers()
	r := Report{Targets: inv.Policy.Targets, Unsaved: inv.unsaved, otherNeeds: inv.otherNeeds()}
	for _, n := range inv.ignored {
		r.Ignored += n
	}
	for _, b := range list.Filter(inv.Binaries, func(b *Binary) bool { return !b.isRepeat }) {
		switch {
		case b.CompilesAtRunTime() && b.NVRTC == 0:
			r.AtRunTime = append(r.AtRunTime, b.Location)
		case b.hasAMDCode && !b.HasVerdicts:
			r.ForAMD++
		case !b.HasCode:
			r.HostOnly++
		}
	}
	deviceLinks := inv.deviceLinksApart()
	for _, owned := range inv.byOwner() {
		r.Files = append(r.Files, inv.judgeTogether(owned, deviceLinks)...)
	}
	r.Files = r.Rows()
	r = withCPUsApart(r)
	r.Compats = inv.compatsInUse(r.Files)

	r.Missing = inv.distributionsWithoutCode(r.Files)
	r.Missing = append(r.Missing, inv.argumentsWithoutCode(r.Missing)...)
	r.Missing = append(r.Missing, inv.imagesNotStarting()...)
	r = inv.withExpected(r)
	r.Unserved = list.Filter(r.Targets, func(t archdb.Target) bool { return !inv.serves(r, t) })
	return r
}

// deviceLinksApart lists the objects whose device link is in a library of its own.
func (inv Inventory) deviceLinksApart() (objects []fatbin.Module) {
	for _, b := range inv.Binaries {
		if b.IsLoadable {
			objects = append(objects, b.deviceLinks...)
		}
	}
	return objects
}

// byOwner groups the binaries that have verdicts by their package. A loose file is a group of its own, unless it is
// said to be published.
func (inv Inventory) byOwner() [][]*Binary {
	judged := list.Filter(inv.Binaries, func(b *Binary) bool { return b.HasVerdicts && !b.isRepeat })
	return list.Groups(judged, func(b *Binary) any {
		switch {
		case b.Conda != nil:
			return *b.Conda
		case b.Distribution != nil:
			return b.Distribution.Metadata
		case inv.Maker == Publisher:
			return b.argument
		}
		return b
	})
}

// judgeTogether gives the verdicts on a package's binaries, or on one that is in none.
func (inv Inventory) judgeTogether(owned []*Binary, deviceLinks []fatbin.Module) []*File {
	all := list.Map(owned, func(b *Binary) *File { return &File{Binary: *b} })
	if inv.isPublished(owned) {
		all = asPublished(owned)
	}
	owner := inv.packageOf(owned)
	for _, f := range all {
		f.Owner = owner
		rules := inv.Policy.Rules.ForPrebuilt(policy.AsFolders(f.Location), inv.root, f.packageNames()...)
		f.Reading = f.WithRules(rules).WithDeviceLinks(deviceLinks)
		f.Result = f.Reading.Result()
		if !f.LinksTorch || f.IsSpare {
			f.Torch = python.Torch{}
		}
		f.Findings = verdict.AgainstTorch(f.Findings, f.Toolkits, f.Torch.CUDA)
	}
	return all
}

func isBuilt(b *Binary) bool { return b.IsBuilt }

// packageOf returns the package of some binaries that have one owner, or nil. conda's word outranks Python's.
func (inv Inventory) packageOf(owned []*Binary) *Package {
	p := &Package{
		IsPublished: inv.isPublished(owned), IsBuilt: slices.ContainsFunc(owned, isBuilt), Conda: owned[0].Conda,
	}
	switch d := owned[0].Distribution; {
	case p.Conda != nil:
		p.Name, p.Version, p.Manager = p.Conda.Name, p.Conda.Version, "conda"
	case d != nil:
		p.Name, p.Version, p.Manager = d.Name, d.Version, managerOf(d)
	default:
		return nil
	}
	return p
}

func managerOf(d *python.Distribution) string {
	at := d.Locate("")
	isAtTopOfArchive := len(at.Members) > 0 && at.Name() == ""
	if d.Installer == "" && isAtTopOfArchive && d.Provenance() != python.FromSource {
		return "wheel"
	}
	return cmp.Or(d.Installer, "pip")
}

// packageNames are conda's and Python's, which may differ.
func (b *Binary) packageNames() (names []string) {
	if b.Conda != nil {
		names = append(names, b.Conda.Name)
	}
	if b.Distribution != nil {
		names = append(names, b.Distribution.Name)
	}
	return names
}

// serves reports whether any row is for a target's CPU. A cubin is for any, so it counts only beside programs for that
// CPU, or where there are no programs at all.
func (inv Inventory) serves(r Report, t archdb.Target) bool {
	hasCPU := func(b *Binary) bool { return b.Host != "" }
	hasItsCPU := func(b *Binary) bool { return b.Host == t.Host }
	allAreForOthers := slices.ContainsFunc(inv.Binaries, hasCPU) && !slices.ContainsFunc(inv.Binaries, hasItsCPU)
	if t.Host != "" && allAreForOthers && len(r.Missing) == 0 {
		return false
	}
	return slices.ContainsFunc(slices.Concat(r.Files, r.Missing), func(f *File) bool {
		return slices.ContainsFunc(f.Findings, func(x verdict.Finding) bool {
			return x.Target.String() == t.String() && x.Verdict != verdict.NA
		})
	})
}
