package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/policy"
)

var getItAgain = fix.Advise("download or build it again; --ignore GLOB skips a file that does not matter")

// advisor is what the fix for a file's verdict depends on.
type advisor struct {
	library archdb.Library
	rebuild string
	toolkit archdb.CUDA // that built it
}

func (a advisor) remedy(p part, c column) fix.Fix {
	t := c.target
	newer := orNewerDriver(p.outcome, t)
	switch {
	case p.verdict == Exempt, p.reason == RunTime && p.runs():
		return fix.Fix{}
	case p.reason == Unreadable:
		return getItAgain
	case p.reason == RunTime:
		return fix.Advise("%sinstall a release of it, or of NVRTC, for %s", newer, nvrtcFor(t))
	case p.reason == NearMiss:
		return fix.Advise("install a release of it with code for %s; if you never use those kernels, a [[rule]] with package and kernels accepts the gap", t.Arch.Plain())
	case p.reason == TooNew:
		return fix.Advise("on an older GPU, avoid the features that use those kernels; a [[rule]] with package and kernels accepts the gap")
	case a.library.Shipped && t.Toolkits() != "":
		return fix.Advise("%sinstall a release of it that supports %s: one built with %s", newer, t.Name, t.Toolkits())
	case a.library.Shipped:
		return fix.Advise("%sinstall a release of it that supports %s", newer, t.Name)
	case c.floor != 0 && !a.needsAnotherToolkit(t):
		return fix.Advise("use a GPU with %s or newer, or a release that supports %s: this build leaves older GPUs out, and its source may not work on them", c.floor.Plain(), t.Name)
	}
	switch p.reason {
	case OldDriver:
		return rebuild(newer+"build it with "+cmp.Or(t.Toolkits(), "an older toolkit"), a.rebuild)
	case PTXTooNew:
		return rebuild(newer+"give it SASS", a.rebuild)
	case NeedsZstd:
		return rebuild(newer+"build it with nvcc's --compress-mode=speed", a.rebuild)
	case Specialised:
		return fix.Advise("if that GPU never calls these kernels, accept them with a [[rule]] that has package or kernels; or else get a build of them for %s", t.Arch.Plain())
	case Hollow, NoKernel:
		if p.excuse.AllowHollow {
			return fix.Fix{Advice: "give the kernels a body for that GPU; or, if it never calls them, add to " + policy.FileName, Rule: p.excuse}
		}
		return fix.Advise("give the kernels a body for that GPU; or, if it never calls them, add a [[rule]] for their source with allow_hollow = true")
	case AwaitsLink:
		return fix.Advise("verify the library or program that is linked from it")
	}
	if a.needsAnotherToolkit(t) {
		return rebuild(fmt.Sprintf("build it again with %s, as %s needs", t.Toolkits(), t.Name), a.rebuild)
	}
	return rebuild("build it again for these targets", a.rebuild)
}

func rebuild(advice, line string) fix.Fix {
	return fix.Fix{Advice: advice, Command: fix.Shell(line).AsRebuild()}
}

// NewerDriver starts the advice for a finding where a newer driver would do too. It is empty, or ends in "or ".
func (f Finding) NewerDriver() string {
	return orNewerDriver(outcome{reason: f.Reason, need: f.Need}, f.Target)
}

func orNewerDriver(o outcome, t archdb.Target) string {
	last := t.LastDriver()
	if t.Assumed().Meets(o.need) == archdb.Yes || last != 0 && o.need.CUDA > last || !slices.Contains([]Reason{OldDriver, PTXTooNew, NeedsZstd, RunTime}, o.reason) {
		return ""
	}
	return "update to " + t.Describe(o.need) + " or newer; or "
}

// nvrtcFor describes the versions of NVRTC that build for a target, and whose PTX its driver takes.
func nvrtcFor(t archdb.Target) string {
	if v := t.Assumed().CUDA; v != 0 && v.Builds(t.Arch.Plain()) == archdb.Yes {
		return "CUDA " + v.String()
	}
	return cmp.Or(t.Toolkits(), "a CUDA that knows "+t.Name)
}

// needsAnotherToolkit reports whether the toolkit that built the file cannot serve the target, and another can.
func (a advisor) needsAnotherToolkit(t archdb.Target) bool {
	if a.toolkit == 0 || t.Toolkits() == "" {
		return false
	}
	return a.toolkit.Builds(t.Arch) == archdb.No || t.Assumed().Meets(archdb.NeedOfToolkit(a.toolkit)) == archdb.No
}
