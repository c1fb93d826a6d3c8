package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"archc/archdb"
)

// explain turns an outcome into a finding, with its fix.
func (j judge) explain(o outcome) Finding {
	t := j.target
	f := Finding{Verdict: o.verdict, Reason: o.reason, Message: o.message, Need: o.need}
	upgrade := ""
	if last := t.LastDriver(); last == 0 || o.need.CUDA <= last {
		upgrade = "update to " + t.Describe(o.need) + " or newer; or "
	}
	switch o.reason {
	case "", ByRule, AsShipped:
		return f
	case OldDriver:
		f.Fix = upgrade + "build it with " + cmp.Or(t.Toolkits(), "an older toolkit") + ": " + j.Rebuild
	case PTXTooNew:
		f.Fix = upgrade + "give it SASS: " + j.Rebuild
	case NeedsZstd:
		f.Fix = upgrade + "build it with nvcc's --compress-mode=speed: " + j.Rebuild
	case Specialised:
		f.Fix = "if that GPU never calls these kernels, exempt their source with a [[rule]] (keep = true), or skip the file with --ignore GLOB"
	case Hollow:
		f.Fix = "give the kernels a body for that GPU; or, if it never calls them, add a [[rule]] for their source with allow_hollow = true"
	case AwaitsLink:
		f.Fix = "verify the library or program that is linked from it"
	case Unreadable:
		f.Fix = CannotRead(errors.New(o.message)).Fix
	default:
		f.Fix = "build it again for these targets: " + j.Rebuild
		built := j.toolkit()
		if toolkits := t.Toolkits(); built != 0 && toolkits != "" && (built.Builds(t.Arch) == archdb.No || t.Assumed().Meets(archdb.NeedOfToolkit(built)) == archdb.No) {
			f.Fix = fmt.Sprintf("build it again with %s, as %s needs: %s", toolkits, t.Name, j.Rebuild)
		}
	}
	if j.Library.Shipped && o.reason != Unreadable {
		if !slices.Contains([]Reason{OldDriver, PTXTooNew, NeedsZstd}, o.reason) {
			upgrade = ""
		}
		f.Fix = upgrade + "install a release of it that supports " + t.Name
		if toolkits := t.Toolkits(); toolkits != "" {
			f.Fix += ": one built with " + toolkits
		}
	}
	return f
}

func (j judge) toolkit() archdb.CUDA {
	if len(j.units) == 0 {
		return 0
	}
	return j.units[0].Toolkit()
}
