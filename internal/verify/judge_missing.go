package verify

import (
	"fmt"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/internal/verdict"
)

// distributionsWithoutCode returns a row for each distribution that has to hold device code, and owns none of the
// files.
func (inv Inventory) distributionsWithoutCode(judged []*File) (missing []*File) {
	isAccounted := map[string]bool{} // a distribution may have two folders of metadata
	key := func(d *python.Distribution) string { return d.Site + python.NormalName(d.Name) }
	for _, f := range judged {
		if f.Distribution != nil && f.HasCode {
			isAccounted[key(f.Distribution)] = true
		}
	}
	for _, b := range inv.distributions {
		d := b.Distribution
		message := fmt.Sprintf("%s %s was built without CUDA", d.Name, d.Version)
		switch {
		case isAccounted[key(d)]:
			continue
		case b.Torch.CUDA != 0:
			message += ", beside a PyTorch with CUDA " + b.Torch.CUDA.String()
		case !slices.Contains(inv.NeedCUDA, d.Name):
			continue
		}
		isAccounted[key(d)] = true
		b.LinksTorch = b.Torch.Version != ""
		f := inv.row(b, withoutCode(message, fix.Rebuild("build it with CUDA")))
		if b.Conda != nil {
			f.Owner = inv.packageOf([]*Binary{&b})
		}
		missing = append(missing, f)
	}
	return missing
}

// withHostOnlyUsers gives verdicts to the files that call CUDA in each argument that has no kernels, and needs none.
func (inv Inventory) withHostOnlyUsers() Inventory {
	needsKernels := map[int]bool{}
	for _, b := range inv.Binaries {
		// An extension for PyTorch imports CUDA's functions also when its kernels were left out.
		hasSignOfKernels := b.HasCode || b.LinksTorch || b.CompilesAtRunTime() || b.loadsCode || len(b.emptyLink) > 0
		needsKernels[b.argument] = needsKernels[b.argument] || hasSignOfKernels
	}
	inv.Binaries = list.Map(inv.Binaries, func(b *Binary) *Binary {
		if !b.CallsCUDA || needsKernels[b.argument] {
			return b
		}
		user := *b
		user.Reading, user.needsNoKernels = b.WithoutKernels(), true
		return &user
	})
	return inv
}

// isPure reports whether an argument is a wheel or a source release that was meant to have no compiled code.
func (a Argument) isPure(hasBinaries bool) bool {
	return !hasBinaries && (strings.HasSuffix(a.Name, "-any.whl") || strings.HasSuffix(a.Name, ".tar.gz"))
}

// argumentsWithoutCode returns a row for each argument in which nothing could be judged, unless one of the
// distributions that lack code says so already.
func (inv Inventory) argumentsWithoutCode(distributions []*File) (missing []*File) {
	hasBinaries, isJudged := map[int]bool{}, map[int]bool{}
	for _, b := range inv.Binaries {
		hasBinaries[b.argument] = true
		isJudged[b.argument] = isJudged[b.argument] || b.HasCode || b.needsNoKernels
	}
	var empty, atFault []int
	for i, arg := range inv.Arguments {
		if isJudged[i] {
			continue
		}
		empty = append(empty, i)
		if !arg.Optional && inv.ignored[i] == 0 && !arg.isPure(hasBinaries[i]) {
			atFault = append(atFault, i)
		}
	}
	if len(atFault) == 0 && len(empty) == len(inv.Arguments) {
		atFault = empty
	}
	for _, alike := range list.Groups(atFault, func(i int) string { return inv.Arguments[i].Name }) {
		name := inv.Arguments[alike[0]].Name
		isUnder := func(f *File) bool { return strings.HasPrefix(f.Location.String(), name) }
		if !slices.ContainsFunc(distributions, isUnder) {
			missing = append(missing, inv.row(Binary{Location: files.Location{Path: name}}, inv.whyEmpty(alike[0])))
		}
	}
	return missing
}

// whyEmpty says what the files without device code show of why an argument has none.
func (inv Inventory) whyEmpty(argument int) verdict.Finding {
	found := list.Filter(inv.Binaries, func(b *Binary) bool { return b.argument == argument })
	switch linked, hasLink := list.Find(found, func(b *Binary) bool { return len(b.emptyLink) > 0 }); {
	case slices.ContainsFunc(found, (*Binary).CompilesAtRunTime):
		return verdict.Finding{
			Verdict: verdict.Unknown, Reason: verdict.RunTime,
			Message: "it compiles its kernels at run time, with an NVRTC that is not here",
			Fix:     fix.Advise("verify it where it is installed, together with NVRTC's libraries"),
		}
	case hasLink:
		return verdict.Finding{
			Verdict: verdict.Fail, Reason: verdict.LostKernels,
			Message: "its device link, for " + text.List(linked.emptyLink) +
				", left no kernels; nvcc only warns when the objects are for other architectures",
			Fix: fix.Rebuild("give the device link the architectures of its objects"),
		}
	case slices.ContainsFunc(found, func(b *Binary) bool { return b.hasAMDCode }):
		return verdict.Finding{
			Verdict: verdict.Fail, Reason: verdict.AMDCode,
			Message: "its device code is for AMD's GPUs (ROCm), and none of NVIDIA's runs that",
			Fix:     fix.Advise("for NVIDIA's GPUs, take the project's CUDA build in the place of its ROCm build"),
		}
	case inv.ignored[argument] > 0:
		return withoutCode("it holds no device code but in what is ignored", fix.Advise("ignore less"))
	case slices.ContainsFunc(found, func(b *Binary) bool { return b.loadsCode }):
		return verdict.Finding{
			Verdict: verdict.Unknown, Reason: verdict.RunTime,
			Message: "it loads kernels at run time, which are made then or lie elsewhere",
			Fix:     fix.Advise("if it loads them from files, verify those with it"),
		}
	}
	return withoutCode("it holds no device code", fix.Rebuild("build it with CUDA turned on"))
}

func withoutCode(message string, f fix.Fix) verdict.Finding {
	return verdict.Finding{Verdict: verdict.Fail, Reason: verdict.NoDeviceCode, Message: message, Fix: f}
}

// row gives something that is missing the same finding on every target.
func (inv Inventory) row(b Binary, x verdict.Finding) *File {
	return &File{Binary: b, Result: verdict.Result{Findings: x.ForEach(inv.Policy.Targets)}}
}
