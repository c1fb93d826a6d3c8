package verify

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/scan"
	"archc/internal/store"
	"archc/internal/text"
	"archc/internal/verdict"
)

// IsInWheel reports whether a location is a member of a wheel that lies on disk.
func IsInWheel(at files.Location) bool {
	return len(at.Members) == 1 && strings.HasSuffix(at.Path, ".whl")
}

// IsMendable reports whether all that a finding leaves open is of a kind that a repair is for.
func IsMendable(x verdict.Finding) bool {
	return patch.Mends(x.Reason) && list.Every(x.Gaps, func(g verdict.Gap) bool {
		return patch.Mends(g.Reason) || g.Verdict == verdict.Exempt || g.Verdict == verdict.JIT
	})
}

// doubts reports whether a file has SASS from a repair, or is about to get some. Nobody wrote its kernels for that
// architecture, so they may be hollow there.
func (s *surveyor) doubts(f *fatbin.File) bool {
	hasAdded := func(edit fatbin.Edit) bool { return edit.Added != nil }
	return slices.ContainsFunc(f.Edits, hasAdded) || s.ToRepair && patch.LacksSASS(f, s.Policy.Targets)
}

// prospectsOf asks, while a file is open, on which targets a repair would work.
func prospectsOf(it scan.Item, findings []verdict.Finding) map[string]patch.Prospect {
	var targets []archdb.Target
	for _, x := range findings {
		if slices.ContainsFunc(x.Gaps, func(g verdict.Gap) bool { return patch.Mends(g.Reason) }) {
			targets = append(targets, x.Target)
		}
	}
	at := it.Location()
	if targets == nil || at.Members != nil && !IsInWheel(at) {
		return nil
	}
	prospects := map[string]patch.Prospect{}
	for i, p := range patch.Prospects(patch.Input{Name: path.Base(at.Name()), File: it.File}, targets) {
		prospects[targets[i].String()] = p
	}
	return prospects
}

// repairOf returns the fix that repairs some files, if that mends all which fail on some targets. It is also for the other
// targets on which it would work, so that one command does.
func repairOf(all []*File, on, targets []archdb.Target) fix.Fix {
	failingOn := func(t archdb.Target) []*File {
		return list.Filter(all, func(f *File) bool { return f.NeedsAnotherBuild(f.findingOn(t)) })
	}
	works := func(t archdb.Target) bool {
		failing := failingOn(t)
		return failing != nil && list.Every(failing, func(f *File) bool { return f.prospects[t.String()].Works && IsMendable(f.findingOn(t)) })
	}
	if on == nil || !list.Every(on, works) {
		return fix.Fix{}
	}
	targets = list.Filter(targets, works)
	var paths []string
	var toolkits []archdb.CUDA
	for _, t := range targets {
		for _, f := range failingOn(t) {
			paths, toolkits = append(paths, f.Location.Path), append(toolkits, f.prospects[t.String()].Toolkits...)
		}
	}
	command := []string{"archc", "repair", "--target", archdb.Names(targets), "--in-place"}
	if IsInWheel(all[0].Location) || slices.ContainsFunc(paths, liesInStore) {
		command = append(command[:len(command)-1], "-o", "repaired/")
	}
	if slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, "-") }) {
		command = append(command, "--")
	}
	advice := "repack it for that driver"
	if toolkits != nil {
		advice = "add SASS from its PTX (experimental, with the ptxas of CUDA " + strings.Join(text.Strings(list.Distinct(toolkits)), " and ") + ")"
	}
	return fix.Fix{Advice: advice, Command: fix.Run(append(command, list.Distinct(paths)...)...)}
}

// liesInStore reports whether a path itself, and not only what it links to, is another tool's to keep.
func liesInStore(path string) bool {
	return new(store.Finder).OfFolder(files.Real(filepath.Dir(path))) != nil
}

func (f *File) findingOn(t archdb.Target) verdict.Finding {
	x, _ := list.Find(f.Findings, func(x verdict.Finding) bool { return x.Target.String() == t.String() })
	return x
}
