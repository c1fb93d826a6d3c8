package verify

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Slimmed is the reason on a target that would load other code than before `archc slim`. The host code is as it was
// built, and may launch kernels in the way that the dropped image needs.
const Slimmed verdict.Reason = "slimmed"

// slimming is an edit that took from a target the image which it would have loaded.
type slimming struct {
	targets []string
	lost    archdb.Code
	// isReplaced says that the target is left with PTX of the lost image's own architecture, which is the same code.
	isReplaced bool
}

// lostTo returns the edit that did a target the most harm, or nil. Holds is what the file has now.
func lostTo(t archdb.Target, edits []fatbin.Edit, holds []archdb.Code) (worst *slimming) {
	for _, edit := range edits {
		cuts := edit.Cuts
		isForTarget := slices.ContainsFunc(edit.Archs, func(a archdb.Arch) bool { return a.Chip() == t.Arch.Chip() })
		if cuts == nil && !isForTarget {
			cuts = []fatbin.Cut{likelyCut(edit, holds)}
		}
		for _, cut := range cuts {
			was, hadAny := verdict.Picks(t, cut.Had)
			is, _ := verdict.Picks(t, cut.Kept)
			if hadAny && is != was && (worst == nil || worst.isReplaced) {
				worst = &slimming{edit.Targets, was, is.Arch == was.Arch}
			}
		}
	}
	return worst
}

// likelyCut takes all the containers of a file to be alike, as an older archc noted only what went from any of them.
func likelyCut(edit fatbin.Edit, holds []archdb.Code) fatbin.Cut {
	kept := list.Filter(holds, func(c archdb.Code) bool { return !slices.Contains(edit.Dropped, c) })
	return fatbin.Cut{Had: slices.Concat(kept, edit.Dropped), Kept: kept}
}

func (f *File) lostTo(t archdb.Target) *slimming { return lostTo(t, f.edits, f.codes) }

// noteSlimming fails a file on the targets whose images were dropped for other GPUs, and says that this is why.
func (s *surveyor) noteSlimming() {
	for _, f := range s.report.Files {
		for i, x := range f.Findings {
			if was := f.lostTo(x.Target); was != nil && x.Verdict != verdict.NA {
				f.Findings[i] = was.applyTo(x)
			}
		}
	}
}

func (s slimming) applyTo(x verdict.Finding) verdict.Finding {
	cause := fmt.Sprintf("it was slimmed for %s, and lost its %s", text.Few(s.targets, 8), s.lost)
	const again = "install or copy the original again, and slim that for all your targets"
	switch {
	case x.Verdict.Compare(verdict.JIT) > 0, s.isReplaced && x.Verdict == verdict.JIT:
		return x.WithRemedy(fix.Advise("%s; %s", cause, again))
	case s.isReplaced: // as when a repair has made the SASS again
		return x
	}
	message := fmt.Sprintf("%s; its host code may still expect that on %s", cause, x.Target.Name)
	x = verdict.Finding{Target: x.Target, Verdict: verdict.Unknown, Reason: Slimmed, Message: message, Need: x.Need}
	return x.WithRemedy(fix.Advise(again))
}

// IsEdited reports whether archc has slimmed or repaired the file.
func (f *File) IsEdited() bool { return f.edits != nil }
