package remedy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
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

// IsEditableAt reports whether `archc slim` and `archc repair` reach a location.
func IsEditableAt(at files.Location) bool { return len(at.Members) == 0 || IsInWheel(at) }

// IsRepairable reports whether all that a finding leaves open is of a kind that a repair is for.
func IsRepairable(x verdict.Finding) bool {
	return patch.CanRepair(x.Reason) && list.Every(x.Gaps, func(g verdict.Gap) bool {
		return patch.CanRepair(g.Reason) || g.Verdict == verdict.Exempt || g.Verdict == verdict.JIT
	})
}

// WithRepairs returns the files so that their fixes offer `archc repair` where it would work. To learn that, it opens
// again those that fail in such a way.
func WithRepairs(all []File) []File {
	all = slices.Clone(all)
	scanner := &scan.Scanner{}
	reopened := map[string]*File{}
	for i, f := range all {
		if len(f.targetsToRepair()) > 0 && IsEditableAt(f.File) {
			reopened[f.File.String()] = &all[i]
			scanner.Only = append(scanner.Only, f.File)
		}
	}
	scanner.Visit = func(it scan.Item) {
		f := reopened[it.Location.String()]
		if f == nil || it.Err != nil {
			return
		}
		targets, repairs := f.targetsToRepair(), map[string]patch.Prospect{}
		for i, p := range patch.Prospects(patch.Input{Name: path.Base(f.File.Name()), File: it.File}, targets) {
			repairs[targets[i].String()] = p
		}
		f.repairs = repairs
	}
	scanner.Scan(list.Distinct(list.Map(scanner.Only, func(at files.Location) string { return at.Path }))...)
	return all
}

func (f File) targetsToRepair() (targets []archdb.Target) {
	for _, x := range f.Findings {
		if f.NeedsAnotherBuild(x) && IsRepairable(x) {
			targets = append(targets, x.Target)
		}
	}
	return targets
}

// repairOf returns the fix that repairs some files, if that mends all which fail on some targets. It is also for the
// other targets on which it would work, so that one command does.
func repairOf(all []File, on, targets []archdb.Target) fix.Fix {
	failingOn := func(t archdb.Target) []File {
		return list.Filter(all, func(f File) bool { return f.NeedsAnotherBuild(f.findingOn(t)) })
	}
	works := func(t archdb.Target) bool {
		failing := failingOn(t)
		return len(failing) > 0 && list.Every(failing, func(f File) bool { return f.repairs[t.String()].Works })
	}
	if len(on) == 0 || !list.Every(on, works) {
		return fix.Fix{}
	}
	targets = list.Filter(targets, works)
	var paths []string
	var toolkits []archdb.CUDA
	for _, t := range targets {
		for _, f := range failingOn(t) {
			paths = append(paths, f.File.Path)
			toolkits = append(toolkits, f.repairs[t.String()].Toolkits...)
		}
	}
	advice := "repack it for that driver"
	if len(toolkits) > 0 {
		versions := strings.Join(text.Strings(list.Distinct(toolkits)), " and ")
		advice = "add SASS from its PTX (experimental, with the ptxas of CUDA " + versions + ")"
	}
	return fix.Fix{Advice: advice, Command: repairCommand(list.Distinct(paths), targets, IsInWheel(all[0].File))}
}

func repairCommand(paths []string, targets []archdb.Target, isWheel bool) fix.Command {
	output := []string{"--in-place"}
	if isWheel || slices.ContainsFunc(paths, liesInStore) {
		output = []string{"-o", "repaired/"}
	}
	if slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, "-") }) {
		output = append(output, "--")
	}
	return fix.Run(slices.Concat([]string{"archc", "repair", "--target", archdb.Names(targets)}, output, paths)...)
}

// liesInStore reports whether a path itself, and not only what it links to, is another tool's to keep.
func liesInStore(path string) bool {
	return new(store.Finder).OfFolder(files.Real(filepath.Dir(path))) != nil
}
