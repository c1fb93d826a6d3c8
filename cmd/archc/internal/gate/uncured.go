package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/rebuild"
	"archc/compiler/verify"
)

// The explanations of code that the shim would have cured, had it compiled that code.

func (e Evidence) otherCompiler() explanation {
	f, ok := list.Find(e.Folders, func(f Folder) bool { return f.Compiler != "" && !f.UsesShim })
	if !ok || len(e.Events) > 0 {
		return explanation{}
	}
	return explanation{OtherCompiler{f.Compiler}, fix.Fix{Advice: "configure a new folder through archc", Command: e.running(f.Afresh)}}
}

// staleFiles names the failing objects from before this run, and what was linked from them. It leaves out a failing
// library of which no object or source is known: the user may not be able to build that again.
func (e Evidence) staleFiles() explanation {
	stale := slices.Clone(e.StaleObjects)
	hasObjects := len(stale) > 0
	for _, f := range list.Filter(e.Verdicts.Files, NeedsCompiling) {
		path := f.Location.Path
		hasSources := slices.ContainsFunc(f.Findings, func(x verify.Finding) bool { return x.Sources != nil })
		isProgram := !strings.Contains(filepath.Base(path), ".")
		if f.Package == nil && !e.Written[path] && (hasObjects || hasSources || isProgram) {
			stale = append(stale, path)
		}
	}
	if hasObjects {
		stale = append(stale, e.kept()...)
	}
	return e.remove(Stale{Files: stale})
}

// staleModules explains a build in which setuptools found its extensions newer than their sources.
func (e Evidence) staleModules() explanation {
	return e.remove(Stale{BySetuptools: true, Files: list.Filter(e.kept(), func(path string) bool { return !e.Written[path] })})
}

func (e Evidence) kept() []string {
	var paths []string
	for _, p := range e.Projects {
		paths = append(paths, p.Kept...)
	}
	return paths
}

func (e Evidence) remove(stale Stale) explanation {
	if len(stale.Files) == 0 {
		return explanation{}
	}
	stale.Files = text.Map(list.Distinct(stale.Files), e.short)
	return explanation{stale, fix.Fix{Command: rebuild.Remove(stale.Files).Then(e.Again(nil))}}
}

func (e Evidence) nothingRebuilt() explanation {
	if len(e.Events) > 0 {
		return explanation{}
	}
	return firstOf(e.staleModules, e.prebuilt)
}

func pastTheShim() explanation {
	return explanation{PastTheShim{}, fix.Advise("have the build call `nvcc` from PATH or $CUDA_HOME/bin; build a prebuilt library through archc too, or skip it with --ignore GLOB")}
}
