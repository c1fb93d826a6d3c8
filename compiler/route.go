package compiler

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
)

// execution is an attempt whose route has been chosen.
type execution struct {
	attempt
	route   rewrite.Route
	graph   *pipeline.Graph // nvcc's steps, on the pipeline's route
	threads int             // as many as nvcc could use, on the other routes
	out     output
}

// result is how an execution went. The exported fields also come back from a miss of ccache, as JSON.
type result struct {
	outcome
	Threaded     bool       // nvcc had several threads, which changes its status
	FailedOnHost bool       // the error was in the host's pass, which is much the same for any architecture
	Lost         []lostWork // the compile was given up, as it would lose this work

	// These are for the journal's event.
	Steps []record.Step
	Whole string
	Fast  record.Fast
}

// chooseRoute decides how to run the plan. For the pipeline, it asks nvcc for its steps.
func (a attempt) chooseRoute() execution {
	line := a.plan.Line
	e := execution{attempt: a, threads: usefulThreads(a.plan, a.Toolkit), out: terminal}
	e.route = rewrite.ChooseRoute(rewrite.RouteFacts{
		Line: line, HasTargets: true, Pipeline: a.Policy.Pipeline, NeedsPipeline: a.needsPipeline,
		HostLink:    a.plan.Unchanged != "" && len(line.Sources()) == 0,
		Cacheable:   a.launcher.Takes(line) && a.Policy.Fast != policy.FastCheck, // a hit would check nothing
		SpecialFile: hasSpecialFile(line), Wrapper: a.Toolkit.IsWrapped(),
	})
	if e.route.Way != rewrite.WayPipeline {
		return e
	}
	var printed bytes.Buffer
	dryRun := line.Without(nvcc.Threads, nvcc.Verbose, nvcc.Time).With("--dryrun")
	if a.runNVCC(dryRun, output{stdout: &printed, stderr: &printed}, a.scratch).failed() {
		e.route = rewrite.RouteFor(rewrite.ReasonRefused)
		return e
	}
	var err error
	if e.graph, err = a.readSteps(printed.String()); err != nil {
		e.route = rewrite.RouteFor(rewrite.ReasonUnknownPlan)
		e.route.Why = err.Error()
	}
	return e
}

// run runs the plan once, by its route.
func (e execution) run() result {
	line := e.plan.Line
	switch {
	case e.route.Way == rewrite.WayPipeline:
		return e.runSteps()
	case e.route.Way == rewrite.WayCache && e.launcher.HandsBackMisses():
		return e.runCcache()
	case line.Writes() && e.route.Reason != rewrite.ReasonRefused:
		if lost := e.compareFirst(); len(lost) > 0 {
			return result{outcome: refused(nil), Lost: lost}
		}
	}
	// These lines stay outside the budget, as they may take any time.
	if e.route.Way == rewrite.WayPlain || e.route.Reason == rewrite.ReasonRunsProgram || usesPipe(line) {
		return result{outcome: e.runNVCC(line, e.out, "")}
	}
	return e.runWhole()
}

// temporaryPrefix starts the name of each of nvcc's temporary files.
const temporaryPrefix = "tmpxft_"

// readSteps makes a graph of what a dry run printed, with the temporary files in the scratch folder.
func (a attempt) readSteps(printed string) (*pipeline.Graph, error) {
	inScratch := a.scratch + "/" + temporaryPrefix
	printed = strings.ReplaceAll(printed, a.tempFolder(a.scratch)+"/"+temporaryPrefix, inScratch)
	// nvcc's process id follows the prefix. The names end up in the object, so they should be the same in every run.
	const noID = "00000000"
	if _, rest, _ := strings.Cut(printed, inScratch); len(rest) >= len(noID) && !a.Toolkit.NeedsUniqueTemporaries() {
		printed = strings.ReplaceAll(printed, temporaryPrefix+rest[:len(noID)], temporaryPrefix+noID)
	}
	graph, err := pipeline.Parse(printed)
	if err == nil && !a.plan.Line.Has(nvcc.Keep) && !graph.Within(a.scratch) {
		return nil, errors.New("it puts its temporary files elsewhere")
	}
	return graph, err
}

// hasSpecialFile reports whether the pipeline would treat a file otherwise than nvcc: it reads each source several
// times at once, and renaming an output into place would replace a link or a device.
func hasSpecialFile(line *nvcc.Line) bool {
	canRenameOnto := func(path string) bool {
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return false
		}
		return files.IsDir(filepath.Dir(path)) && files.Writable(filepath.Dir(path))
	}
	return !hasRegularSources(line) || !list.Every(slices.Concat(line.Outputs(), line.DependencyFiles()), canRenameOnto)
}

func hasRegularSources(line *nvcc.Line) bool {
	return list.Every(list.Map(line.Sources(), line.Abs), isRegular)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// usesPipe reports whether one of a line's files is a pipe, a socket or a device, so that nvcc may wait for another
// program, and can read the file only once.
func usesPipe(line *nvcc.Line) bool {
	paths := slices.Concat(list.Map(line.Sources(), line.Abs), line.Outputs())
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.Mode().IsRegular() && !info.IsDir()
	})
}
