package verify

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/scan"
	"archc/internal/verdict"
)

// A container image changes what runs in two ways. Its variables may keep it from starting, and its cuda-compat stands
// in for an older driver of a data-centre GPU.

// Compat is an image's cuda-compat, and the targets that rely on it.
type Compat struct {
	Image   string   `json:"image"`
	Driver  string   `json:"driver"`
	Targets []string `json:"targets"`
}

// targetsAt returns the targets with the drivers that a file will meet.
func (r Request) targetsAt(file files.Location) []archdb.Target {
	img, isInImage := list.Find(r.images, func(img scan.Image) bool { return img.Holds(file) })
	if !isInImage {
		return r.Policy.Targets
	}
	return list.Map(r.Policy.Targets, func(t archdb.Target) archdb.Target {
		if isRaisedBy(img, t) {
			name := t.Driver.Name // which tells the target from others
			t.Driver = t.Driver.WithCompat(img.Compat.CUDA)
			t.Driver.Name = name
		}
		return t
	})
}

func isRaisedBy(img scan.Image, t archdb.Target) bool {
	hasDroppedGPU := t.LastDriver() != 0 && img.Compat.CUDA > t.LastDriver()
	return t.TakesCompat() && t.Driver.Name != "" && img.Compat.CUDA > t.Driver.CUDA && !hasDroppedGPU
}

// helpedByCompat lists the binaries that may fare better with their image's cuda-compat. That is found only after they
// have been read, as it lies in a low layer.
func (inv Inventory) helpedByCompat() []*Binary {
	return list.Filter(inv.Binaries, func(b *Binary) bool {
		isRaised := slices.ContainsFunc(inv.images, func(img scan.Image) bool {
			raises := func(t archdb.Target) bool { return isRaisedBy(img, t) }
			return img.Holds(b.Location) && slices.ContainsFunc(inv.Policy.Targets, raises)
		})
		return isRaised && b.Err == nil && (b.HasGaps() || b.CompilesAtRunTime())
	})
}

// compatsInUse lists the images with files that run on a target only through cuda-compat.
func (inv Inventory) compatsInUse(judged []*File) (all []Compat) {
	for _, img := range inv.images {
		c := Compat{Image: img.Location.String(), Driver: img.Compat.Name}
		for i, t := range inv.Policy.Targets {
			reliesOnIt := func(f *File) bool {
				need := f.Findings[i].Need
				isBridged := t.Driver.Meets(need) == archdb.No && img.Compat.Meets(need) == archdb.Yes
				return img.Holds(f.Location) && isBridged
			}
			if isRaisedBy(img, t) && slices.ContainsFunc(judged, reliesOnIt) {
				c.Targets = append(c.Targets, t.String())
			}
		}
		if len(c.Targets) > 0 {
			all = append(all, c)
		}
	}
	return all
}

// imagesNotStarting returns a row for each image that may not start on some target.
func (inv Inventory) imagesNotStarting() (rows []*File) {
	for _, img := range inv.images {
		findings := list.Map(inv.Policy.Targets, func(t archdb.Target) verdict.Finding { return starting(img, t) })
		if slices.ContainsFunc(findings, func(x verdict.Finding) bool { return x.Reason == verdict.ImageRefuses }) {
			b := Binary{Location: img.Location}
			rows = append(rows, &File{Binary: b, Result: verdict.Result{Findings: findings}})
		}
	}
	return rows
}

// starting judges whether NVIDIA's container toolkit starts an image on a target.
func starting(img scan.Image, t archdb.Target) verdict.Finding {
	x := verdict.Finding{Target: t, Verdict: verdict.Native}
	if t.Host != "" && img.CPU != "" && t.Host != img.CPU {
		x.Verdict = verdict.NA
		return x
	}
	for _, r := range img.Requirements {
		x.Need = x.Need.And(r.Value.Need())
		asks := fmt.Sprintf("its %s asks for %s", r.Variable, inBrief(r.Value))
		switch fit := t.Meets(r.Value); {
		case fit == archdb.Yes, x.Verdict == verdict.Fail:
			continue
		case fit == archdb.No:
			x.Verdict = verdict.Fail
			x.Message = fmt.Sprintf("the container does not start: %s, and %s has %s", asks, t.Name, t.Assumed())
		default:
			x.Verdict = verdict.Unknown
			x.Message = fmt.Sprintf("the container may not start: %s, and archc cannot tell if %s meets that", asks, t)
		}
		x.Reason = verdict.ImageRefuses
	}
	if x.Reason != "" {
		x.Fix = fix.Advise("%sbuild on an image for an older CUDA, or start it with -e NVIDIA_DISABLE_REQUIRE=1 "+
			"if all its files run", verdict.OrNewerDriver(x.NewerDriver()))
	}
	return x
}

// inBrief gives a requirement's first word, as NVIDIA's have dozens.
func inBrief(r archdb.Requirement) string {
	words := strings.Fields(string(r))
	if len(words) > 1 {
		return words[0] + " or certain other GPUs and drivers"
	}
	return string(r)
}

// otherNeeds returns, for each target, the oldest driver for what has no row: images that start, and host code that
// loads.
func (inv Inventory) otherNeeds() []archdb.Need {
	needs := make([]archdb.Need, len(inv.Policy.Targets))
	for i, t := range inv.Policy.Targets {
		for _, img := range inv.images {
			needs[i] = needs[i].And(starting(img, t).Need)
		}
		for _, b := range inv.Binaries {
			if !b.HasVerdicts && b.CallsCUDA && !namesCUDA(b.Location) { // else it may be one of several to choose from
				needs[i] = needs[i].And(b.NeedOfHost(i))
			}
		}
	}
	return needs
}
