package gate

import (
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/internal/verdict"
	"archc/internal/verify"
	"archc/plugins"
)

// uncured explains a file whose code the shim would have cured, had it compiled that code now. allStale is
// e.stale, which is the same for every file.
func (e Evidence) uncured(f *verify.File, allStale func() Explanation) Explanation {
	known := e.Failing[f.Location.Path]
	sources := e.sourcesOf(f)
	isCompiledNow := sources != nil && e.hasCompiled(sources)
	if x := e.belowTheList(sources); x.Cause != nil {
		return x
	}
	switch {
	case known.IsOneImage:
		return e.oneImage(known)
	case isCompiledNow && known.IsWritten && known.StaleParts == nil:
		return e.compiledSo(f)
	}
	stale := func() Explanation {
		if known.StaleParts == nil && (sources == nil || known.IsWritten) {
			return Explanation{}
		}
		return allStale()
	}
	prebuilt := func() Explanation {
		if len(e.Events) > 0 && sources != nil {
			return Explanation{}
		}
		return e.prebuilt()
	}
	if x := firstOf(e.otherCompiler, stale, prebuilt); x.Cause != nil {
		return x
	}
	if !known.IsWritten {
		return e.notWritten(f)
	}
	return e.pastTheShim()
}

// hasCompiled reports whether the shim compiled every one of some sources in this run.
func (e Evidence) hasCompiled(sources []string) bool {
	compiled := Compiled(e.Events)
	return list.Every(sources, func(source string) bool { return slices.Contains(compiled, source) })
}

// sourcesOf lists the sources of a file's failing code, as far as the shim has compiled them.
func (e Evidence) sourcesOf(f *verify.File) []string {
	var sources []string
	for _, x := range list.Filter(f.Findings, isCurable) {
		sources = append(sources, list.Filter(x.Sources, func(source string) bool {
			return slices.ContainsFunc(e.Entries, func(entry record.Entry) bool { return entry.Source == source })
		})...)
	}
	return sources
}

func (e Evidence) otherCompiler() Explanation {
	f, ok := list.Find(e.Folders, func(f Folder) bool { return f.Compiler != "" && !f.UsesShim })
	if !ok || len(e.Events) > 0 || e.CatchNVCC {
		return Explanation{}
	}
	advice := "clean it and add --catch-nvcc from now on; or configure a new folder through archc"
	return Explanation{OtherCompiler{f.Compiler}, fix.Fix{Advice: advice, Command: e.running(f.Afresh)}}
}

// stale names all that the build kept from an earlier policy, so that one fix serves every file.
func (e Evidence) stale() Explanation {
	var kept []string
	for _, f := range list.Filter(e.Verdicts.Files, NeedsCompiling) {
		known := e.Failing[f.Location.Path]
		kept = append(kept, known.StaleParts...)
		if !known.IsWritten && f.Package == nil && (known.StaleParts != nil || e.sourcesOf(f) != nil) {
			kept = append(kept, f.Location.Path)
		}
	}
	if kept == nil {
		return Explanation{}
	}
	cause := Stale{Files: list.Map(list.Distinct(kept), e.short)}
	if command, _ := e.redo(nil); !command.IsZero() {
		return Explanation{cause, fix.Fix{Command: command}}
	}
	if e.Redo != nil {
		return Explanation{}
	}
	return Explanation{cause, fix.Advise("clean the build with its own tool, and run this again; archc knows no command that is sure to")}
}

// notWritten explains an older file of which nothing says who made it.
func (e Evidence) notWritten(f *verify.File) Explanation {
	command, followsPolicy := e.redo(nil)
	wasClean := followsPolicy && e.Entries != nil && e.hasCompiled(list.Map(e.Entries, func(entry record.Entry) string { return entry.Source }))
	if !command.IsZero() && !wasClean {
		return Explanation{NotWritten{}, fix.Fix{Command: command}}
	}
	skip := []string{"--ignore", policy.PatternFor(f.Location.Path, e.Dir)}
	if e.Redo != nil {
		return Explanation{NotItsOwn{}, fix.Fix{Advice: "get a copy that has these targets; or, if they never load it, skip it", Command: e.Again(skip)}}
	}
	return Explanation{NotWritten{}, fix.Advise("clean the build with its own tool, and run this again")}
}

var catching = []string{"--catch-nvcc"}

func (e Evidence) pastTheShim() Explanation {
	if e.CatchNVCC {
		return Explanation{PastTheShim{IsCaught: true}, fix.Advise("build that code through archc too, or skip it with --ignore GLOB")}
	}
	command, _ := e.redo(catching)
	if e.Redo == nil && !slices.ContainsFunc(e.Steps, func(s plugins.Step) bool { return s.Makes == plugins.Installs || s.Makes == plugins.NewFiles }) {
		return Explanation{PastTheShim{}, fix.Fix{Advice: "clean the build if it keeps its files, then", Command: command}}
	}
	return Explanation{PastTheShim{}, fix.Fix{Command: command}}
}

// oneImage explains a cubin or PTX file, to which no architecture can be added.
func (e Evidence) oneImage(known Failing) Explanation {
	if command, _ := e.redo(nil); !known.IsWritten && !command.IsZero() && slices.ContainsFunc(e.Redo, func(r Redo) bool { return r.TakesTargets }) {
		return Explanation{OneImage{}, fix.Fix{Command: command}}
	}
	return Explanation{OneImage{}, fix.Advise("on its nvcc line, write -ptx with the oldest target's -arch, or -fatbin, which takes every target; " +
		"if the program picks among several such files, skip them with --ignore GLOB")}
}

// compiledSo explains code that the shim has just compiled, so that doing that again would change nothing.
func (e Evidence) compiledSo(f *verify.File) Explanation {
	x, _ := list.Find(f.Findings, isCurable)
	isShims := slices.ContainsFunc(e.Events, func(event record.Event) bool { return slices.Contains(event.Outputs, f.Location.Path) })
	switch x.Reason {
	case verdict.LostKernels, verdict.NotLinked:
		if !isShims && !slices.ContainsFunc(e.Events, func(event record.Event) bool { return len(event.Sources) == 0 && !event.Loose }) {
			return e.pastTheShim() // the device link did
		}
	case verdict.NoImage, verdict.PTXOnly, verdict.Unsettled:
	default:
		return Explanation{} // its own advice holds
	}
	return Explanation{LeftOut{}, fix.Advise("follow the shim's warning about it; if that GPU never calls it, exempt its source with a [[rule]]")}
}

// belowTheList explains sources that a project's own list keeps from an older target, by a macro.
func (e Evidence) belowTheList(sources []string) Explanation {
	hasFloor := slices.ContainsFunc(e.Entries, func(entry record.Entry) bool {
		return slices.Contains(sources, entry.Source) && slices.Contains(e.Unserved, entry.Source)
	})
	if !hasFloor {
		return Explanation{}
	}
	if f, ok := list.Find(e.Folders, func(f Folder) bool { return f.Options != nil }); ok {
		return e.notListed(f, f.Options[0])
	}
	return Explanation{BelowFloor{}, fix.Advise("add the targets to the project's own list of architectures")}
}
