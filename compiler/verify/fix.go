package verify

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
)

var getItAgain = fix.Advise("download or build it again; --ignore GLOB skips a file that does not matter")

// explain turns an outcome into a finding, with its fix.
func (j judge) explain(o outcome) Finding {
	return Finding{Verdict: o.verdict, Reason: o.reason, Message: o.message, Need: o.need}.WithRemedy(j.remedy(o))
}

func (j judge) remedy(o outcome) fix.Fix {
	t := j.target
	switch {
	case o.reason == "", o.reason == ByRule, o.reason == AsShipped:
		return fix.Fix{}
	case o.reason == Unreadable:
		return getItAgain
	case j.Library.Shipped && t.Toolkits() != "":
		return fix.Advise("%sinstall a release of it that supports %s: one built with %s", j.orNewerDriver(o), t.Name, t.Toolkits())
	case j.Library.Shipped:
		return fix.Advise("%sinstall a release of it that supports %s", j.orNewerDriver(o), t.Name)
	}
	switch o.reason {
	case OldDriver:
		return rebuild(j.orNewerDriver(o)+"build it with "+cmp.Or(t.Toolkits(), "an older toolkit"), j.Rebuild)
	case PTXTooNew:
		return rebuild(j.orNewerDriver(o)+"give it SASS", j.Rebuild)
	case NeedsZstd:
		return rebuild(j.orNewerDriver(o)+"build it with nvcc's --compress-mode=speed", j.Rebuild)
	case Specialised:
		return fix.Advise("if that GPU never calls these kernels, exempt their source with a [[rule]] (keep = true), or skip the file with --ignore GLOB")
	case Hollow, NoKernel:
		return fix.Advise("give the kernels a body for that GPU; or, if it never calls them, add a [[rule]] for their source with allow_hollow = true")
	case AwaitsLink:
		return fix.Advise("verify the library or program that is linked from it")
	}
	if j.needsAnotherToolkit() {
		return rebuild(fmt.Sprintf("build it again with %s, as %s needs", t.Toolkits(), t.Name), j.Rebuild)
	}
	return rebuild("build it again for these targets", j.Rebuild)
}

func rebuild(advice, line string) fix.Fix {
	return fix.Fix{Advice: advice, Command: fix.Shell(line).AsRebuild()}
}

// orNewerDriver starts the advice where a newer driver would do too, and the GPU has one.
func (j judge) orNewerDriver(o outcome) string {
	last := j.target.LastDriver()
	if !slices.Contains([]Reason{OldDriver, PTXTooNew, NeedsZstd}, o.reason) || last != 0 && o.need.CUDA > last {
		return ""
	}
	return "update to " + j.target.Describe(o.need) + " or newer; or "
}

// needsAnotherToolkit reports whether the toolkit that built the file cannot serve the target, and another can.
func (j judge) needsAnotherToolkit() bool {
	built, t := j.toolkit(), j.target
	if built == 0 || t.Toolkits() == "" {
		return false
	}
	return built.Builds(t.Arch) == archdb.No || t.Assumed().Meets(archdb.NeedOfToolkit(built)) == archdb.No
}

func (j judge) toolkit() archdb.CUDA {
	if len(j.units) == 0 {
		return 0
	}
	return j.units[0].Toolkit()
}
