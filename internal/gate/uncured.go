package gate

import (
	"cmp"
	"slices"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/internal/text"
	"archc/internal/verdict"
	"archc/internal/verify"
	"archc/plugins"
)

// uncured explains a file whose code the shim would have cured, had it compiled that code now. stale is e.stale, which
// is the same for every file.
func (e Evidence) uncured(f *verify.File, stale func() *fix.Problem) *fix.Problem {
	known, sources := e.Failing[f.Location.Path], e.sourcesOf(f)
	isRecorded := len(sources) > 0
	isCompiledNow := isRecorded && list.Every(sources, func(source string) bool {
		return slices.Contains(known.Compiled, source)
	})
	isStale := isRecorded && (!known.IsWritten || !isCompiledNow)
	mayBeStale := len(known.StaleParts) > 0 || isStale
	mayBePrebuilt := len(e.Events) == 0 || !isRecorded
	switch {
	case slices.ContainsFunc(sources, func(source string) bool { return slices.Contains(e.Unserved, source) }):
		return e.belowFloor()
	case known.LinksTo != "":
		return e.notItsOwn(f, "it is a link to "+e.short(known.LinksTo)+", which this build did not compile")
	case known.IsOneImage:
		return e.oneImage(known)
	case isCompiledNow && !mayBeStale:
		return e.compiledSo(f)
	case f.IsFromClang && !isRecorded:
		return compiledByClang(f)
	case e.otherCompiler() != nil:
		return e.otherCompiler()
	case mayBeStale && stale() != nil:
		return stale()
	case mayBePrebuilt && e.prebuilt() != nil:
		return e.prebuilt()
	case !known.IsWritten:
		return cmp.Or(e.installedBefore(f), e.notWritten(f))
	}
	// Another nvcc makes the same bytes, so that the record knows them does not show who has made them now.
	return cmp.Or(e.buildsElsewhere(), e.pastTheShim())
}

// sourcesOf lists the recorded sources of a file's failing code.
func (e Evidence) sourcesOf(f *verify.File) (sources []string) {
	for _, x := range list.Filter(f.Findings, isCurable) {
		sources = append(sources, x.Sources...)
	}
	recorded := e.Failing[f.Location.Path].Recorded
	return list.Filter(sources, func(source string) bool { return slices.Contains(recorded, source) })
}

// compiledByClang has the file's own fix, which names clang's option.
func compiledByClang(f *verify.File) *fix.Problem {
	x, _ := list.Find(f.Findings, isCurable)
	return cause(ByClang, x.Fix, "clang compiled that code, and archc can add targets only to what nvcc compiles")
}

// installedBefore explains a file of a distribution that an installer found in place, and left.
func (e Evidence) installedBefore(f *verify.File) *fix.Problem {
	last := e.Steps[len(e.Steps)-1]
	if f.Distribution == nil || last.Makes != plugins.Installs || !last.Syncs {
		return nil
	}
	name := f.Distribution.Name
	again := fix.Advise("give uv --reinstall-package %s, and run this again", name)
	if e.endsIn(last) {
		again = byRunning(e.Again(nil, "--reinstall-package", name))
	}
	return cause(AlreadyInstalled, again, "%s was installed already, so it was not built again", name)
}

func (e Evidence) otherCompiler() *fix.Problem {
	f, found := list.Find(e.Folders, func(f Folder) bool { return f.Compiler != "" && !f.UsesShim })
	if !found || len(e.Events) > 0 || e.CatchNVCC {
		return nil
	}
	afresh := fix.Fix{
		Advice:  "clean it and add --catch-nvcc from now on; or configure a new folder through archc",
		Command: e.running(f.Afresh),
	}
	return cause(OtherCompiler, afresh, "this folder was configured with %s, which is not the shim", f.Compiler)
}

// stale names all that the build kept from an earlier policy, so that one fix serves every file.
func (e Evidence) stale() *fix.Problem {
	var kept []string
	for _, f := range list.Filter(e.Verdicts.Files, NeedsCompiling) {
		known := e.Failing[f.Location.Path]
		kept = append(kept, known.StaleParts...)
		isOfThisBuild := len(known.StaleParts) > 0 || len(e.sourcesOf(f)) > 0
		if isOfThisBuild && !known.IsWritten && f.Distribution == nil {
			kept = append(kept, f.Location.Path)
		}
	}
	switch again := e.redo(nil); {
	case len(kept) == 0:
		return nil
	case !again.IsZero():
		return e.keptStale(kept, byRunning(again))
	case len(e.Redo) > 0: // the build has just been made anew
		return nil
	}
	return e.keptStale(kept, fix.Advise("clean the build with its own tool, and run this again; "+
		"archc knows no command that is sure to"))
}

func (e Evidence) keptStale(paths []string, f fix.Fix) *fix.Problem {
	return cause(Stale, f, "the build looks only at file times, and kept these stale files: %s",
		text.Few(e.shortAll(paths), 8))
}

// notWritten explains an older file of which nothing says who made it.
func (e Evidence) notWritten(f *verify.File) *fix.Problem {
	const notWritten = "this run did not write it, so it is left from an earlier build; " +
		"or it is prebuilt, and --ignore GLOB skips it"
	followsPolicy := slices.ContainsFunc(e.Redo, func(r Redo) bool { return r.FollowsPolicy })
	wasClean := followsPolicy && e.IsAllCompiled
	switch again := e.redo(nil); {
	case !again.IsZero() && !wasClean:
		return cause(NotWritten, byRunning(again), notWritten)
	case len(e.Redo) == 0:
		return cause(NotWritten, fix.Advise("clean the build with its own tool, and run this again"), notWritten)
	}
	return e.notItsOwn(f,
		"this build did not compile this file. It is probably prebuilt, or left from an earlier build")
}

func (e Evidence) notItsOwn(f *verify.File, why string) *fix.Problem {
	skip := fix.Fix{
		Advice:  "get a copy that has these targets; or, if they never load it, skip it",
		Command: e.Again([]string{"--ignore", policy.PatternFor(f.Location.Path, e.Dir)}),
	}
	return cause(NotItsOwn, skip, "%s", why)
}

// pastTheShim says only what was seen, since any of several things may be the reason.
func (e Evidence) pastTheShim() *fix.Problem {
	if e.CatchNVCC {
		inside := fix.Advise("if the build sets up an environment of its own, put `archc run --` inside that; " +
			"or skip the file with --ignore GLOB")
		return cause(PastTheShim, inside, "that code did not go through the shim. It may be prebuilt, "+
			"or be from a cache, another compiler, or a part of the build that cleared its environment")
	}
	catch := byRunning(e.redo(catching))
	if len(e.Redo) == 0 && !slices.ContainsFunc(e.Steps, MakesPackages) {
		catch.Advice = "clean the build if it keeps its files, then"
	}
	return cause(PastTheShim, catch, "that code did not go through the shim: "+
		"the build calls nvcc by a path of its own, or the code is prebuilt or came from a cache")
}

// MakesPackages reports whether a step's results are wheels or installed distributions.
func MakesPackages(s plugins.Step) bool {
	return s.Makes == plugins.Installs || s.Makes == plugins.NewFiles
}

// oneImage explains a cubin or PTX file, to which no architecture can be added.
func (e Evidence) oneImage(known Failing) *fix.Problem {
	again := byRunning(e.redo(nil))
	takesTargets := slices.ContainsFunc(e.Redo, func(r Redo) bool { return r.TakesTargets })
	if known.IsWritten || again.IsZero() || !takesTargets {
		again = fix.Advise("on its nvcc line, write -ptx with the oldest target's -arch, or -fatbin, " +
			"which takes every target; if the program picks among several such files, skip them with --ignore GLOB")
	}
	return cause(OneImage, again, "a cubin or PTX file holds one architecture, so the shim cannot add any to it")
}

// compiledSo explains code that the shim has just compiled, so that doing that again would change nothing.
func (e Evidence) compiledSo(f *verify.File) *fix.Problem {
	mayHaveLinked := func(event record.Event) bool {
		isLink := len(event.Sources) == 0 && !event.Loose
		return isLink || slices.Contains(event.Outputs, f.Location.Path)
	}
	switch x, _ := list.Find(f.Findings, isCurable); x.Reason {
	case verdict.LostKernels, verdict.NotLinked:
		if !slices.ContainsFunc(e.Events, mayHaveLinked) {
			return e.pastTheShim() // the device link did
		}
	case verdict.NoImage, verdict.PTXOnly, verdict.Unsettled:
	default:
		return nil // its own fix holds
	}
	exempt := fix.Advise("follow the shim's warning about it; if that GPU never calls it, " +
		"exempt its source with a [[rule]]")
	return cause(LeftOut, exempt, "the shim built it in this run, and could not give it that target")
}

// belowFloor explains sources that a project's own list keeps from an older target, by a macro.
func (e Evidence) belowFloor() *fix.Problem {
	if f, found := list.Find(e.Folders, func(f Folder) bool { return len(f.Options) > 0 }); found {
		return e.notListed(f, f.Options[0])
	}
	return cause(BelowFloor, fix.Advise("add the targets to the project's own list of architectures"),
		"a macro of the project's keeps these sources from GPUs older than its own list")
}
