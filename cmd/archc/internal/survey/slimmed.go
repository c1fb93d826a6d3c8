package survey

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/compiler/verify"
)

// Slimmed is the warning on a file that runs on a target, but from other images than before `archc slim`.
const Slimmed verify.Reason = "slimmed"

// slimming is an edit that took from a target an image which it would have loaded.
type slimming struct {
	targets []string
	lost    archdb.Code // the best of those
}

// lostTo returns the edit that was not made for a target, and dropped images that fit it; or nil.
func (f *File) lostTo(t archdb.Target) *slimming {
	for _, edit := range f.edits {
		fitting := list.Filter(edit.Dropped, func(c archdb.Code) bool { return t.Takes(c) == archdb.Yes })
		if sass := list.Filter(fitting, func(c archdb.Code) bool { return c.Kind == archdb.SASS }); sass != nil {
			fitting = sass
		}
		isMeant := slices.ContainsFunc(edit.Archs, func(a archdb.Arch) bool { return a.Chip() == t.Arch.Chip() })
		if fitting == nil || isMeant {
			continue
		}
		lost := slices.MaxFunc(fitting, archdb.Code.Compare)
		isBetter := func(c archdb.Code) bool { return t.Takes(c) == archdb.Yes && c.Chip() > lost.Chip() }
		if lost.Kind == archdb.SASS || !slices.ContainsFunc(f.codes, isBetter) {
			return &slimming{edit.Targets, lost}
		}
	}
	return nil
}

// noteSlimming says where a file falls short, or may, only because it was slimmed for other GPUs.
func (s *surveyor) noteSlimming() {
	for _, f := range s.report.Files {
		for i, x := range f.Findings {
			was := f.lostTo(x.Target)
			if was == nil || x.Verdict == verify.NA {
				continue
			}
			cause := fmt.Sprintf("it was slimmed for %s, and lost its %s", text.Few(was.targets, 8), was.lost)
			const again = "install or copy the original again, and slim that for all your targets"
			if x.Verdict.Compare(verify.Exempt) > 0 {
				f.Findings[i] = x.WithRemedy(fix.Advise("%s; %s", cause, again))
				continue
			}
			message := fmt.Sprintf("%s; %s loads other images now, and host code that picks kernels by architecture may not expect those", cause, x.Target.Name)
			f.Warnings = append(f.Warnings, verify.Warning{Reason: Slimmed, Message: message}.WithRemedy(fix.Advise(again)))
		}
	}
}

// IsEdited reports whether archc has slimmed or repaired the file.
func (f *File) IsEdited() bool { return f.edits != nil }
