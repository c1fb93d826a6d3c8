package verdict

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// slimming is an edit that took from a target the image which it would have loaded.
type slimming struct {
	targets []string
	lost    archdb.Code
	// isReplaced says that the target is left with PTX of the lost image's own architecture, which is the same code.
	isReplaced bool
}

// withSlimming fails a finding whose target lost its image to other GPUs, and says that this is why. The host code is
// as it was built, and may launch kernels in the way that the dropped image needs.
func (r Reading) withSlimming(f Finding) Finding {
	s := lostTo(f.Target, r.edits, r.codes)
	if s == nil || f.Verdict == NA {
		return f
	}
	cause := fmt.Sprintf("it was slimmed for %s, and lost its %s", text.Few(s.targets, 8), s.lost)
	const again = "install or copy the original again, and slim that for all your targets"
	switch {
	case f.Verdict.Compare(JIT) > 0, s.isReplaced && f.Verdict == JIT:
		f.Fix = fix.Advise("%s; %s", cause, again)
	case s.isReplaced: // as when a repair has made the SASS again
	default:
		f = Finding{
			Target: f.Target, Verdict: Unknown, Reason: Slimmed, Need: f.Need, Fix: fix.Advise(again),
			Message: fmt.Sprintf("%s; its host code may still expect that on %s", cause, f.Target.Name),
		}
	}
	f.WasSlimmed = true
	return f
}

// lostTo returns the edit that did a target the most harm, or nil. holds is what the file has now.
func lostTo(t archdb.Target, edits []fatbin.Edit, holds []archdb.Code) (worst *slimming) {
	for _, edit := range edits {
		for _, cut := range cutsOf(edit, t, holds) {
			was, hadAny := Picks(t, cut.Had)
			is, _ := Picks(t, cut.Kept)
			canBeWorse := worst == nil || worst.isReplaced
			if hadAny && is != was && canBeWorse {
				worst = &slimming{targets: edit.Targets, lost: was, isReplaced: is.Arch == was.Arch}
			}
		}
	}
	return worst
}

// cutsOf returns what an edit did to the containers. The first release noted only what went from any of them, and then
// all are taken to be alike.
func cutsOf(edit fatbin.Edit, t archdb.Target, holds []archdb.Code) []fatbin.Cut {
	isForTarget := slices.ContainsFunc(edit.Archs, func(a archdb.Arch) bool { return a.Chip() == t.Arch.Chip() })
	if edit.Cuts != nil || isForTarget { // an empty list says that nothing was cut
		return edit.Cuts
	}
	kept := list.Filter(holds, func(c archdb.Code) bool { return !slices.Contains(edit.Dropped, c) })
	return []fatbin.Cut{{Had: slices.Concat(kept, edit.Dropped), Kept: kept}}
}
