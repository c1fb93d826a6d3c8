package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/plugins"
)

// The explanations of a build without device code.

func (e Evidence) outputsNotFound() Explanation {
	n := len(Compiled(e.Events))
	if n == 0 {
		return Explanation{}
	}
	return Explanation{OutputsNotFound{n}, fix.Fix{Command: e.Again([]string{"--verify", "PATH"})}}
}

func (e Evidence) compilesFailed() Explanation {
	if !slices.ContainsFunc(e.Events, func(event record.Event) bool { return event.Failed }) {
		return Explanation{}
	}
	return Explanation{CompilesFailed{}, fix.Advise("mend those failures; if the build hides them, turn on its verbose output")}
}

func (e Evidence) buildsElsewhere() Explanation {
	s, ok := list.Find(e.Steps, func(s plugins.Step) bool { return s.Elsewhere })
	if !ok {
		return Explanation{}
	}
	return Explanation{BuildsElsewhere{filepath.Base(s.Args[0])}, fix.Advise("run archc inside it: put `archc run --` right before the build's own command")}
}

func (e Evidence) switchedOff() Explanation {
	f, ok := list.Find(e.Folders, func(f Folder) bool { return len(f.SwitchesOff) > 0 })
	if !ok {
		return Explanation{}
	}
	off := f.SwitchesOff[0]
	return Explanation{SwitchedOff{off.Name, off.Value, f.Marker}, fix.Fix{Command: e.running(off.TurnOn).Then(e.Again(nil))}}
}

func (e Evidence) forceCUDAOff() Explanation {
	if !e.ForceCUDAOff {
		return Explanation{}
	}
	return Explanation{ForceCUDAOff{}, fix.Fix{Command: fix.Shell("env -u FORCE_CUDA " + e.Again(nil).String())}}
}

var looksForGPU = text.Pattern(`cuda\.is_available\(\)|cuda\.device_count\(\)|nvidia-smi`)

func (e Evidence) asksForGPU() Explanation {
	p, ok := list.Find(e.Projects, func(p Project) bool {
		return looksForGPU().MatchString(p.Recipe) && !strings.Contains(p.Recipe, "FORCE_CUDA")
	})
	if !ok {
		return Explanation{}
	}
	return Explanation{AsksForGPU{p.Path}, fix.Advise("build where one is, or add `%s` to that check", `or os.getenv("FORCE_CUDA") == "1"`)}
}

// staleModules explains a build in which setuptools found its extensions newer than their sources.
func (e Evidence) staleModules() Explanation {
	var kept []string
	for _, p := range e.Projects {
		kept = append(kept, list.Map(p.Kept, e.short)...)
	}
	if kept == nil {
		return Explanation{}
	}
	return Explanation{Stale{Files: list.Distinct(kept)}, fix.Fix{Command: remedy.Remove(list.Distinct(kept)).Then(e.Again(nil))}}
}

func neverCalled() Explanation {
	return Explanation{NeverCalled{}, fix.Advise("turn on the project's own switch for CUDA; if the output is elsewhere, name it with --verify PATH")}
}
