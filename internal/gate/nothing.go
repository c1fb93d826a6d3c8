package gate

import (
	"slices"
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/plugins"
)

// This file has the causes of a build without device code.

func (e Evidence) outputsNotFound() *fix.Problem {
	n := len(Compiled(e.Events))
	if n == 0 {
		return nil
	}
	return cause(OutputsNotFound, byRunning(e.Again([]string{"--verify", "PATH"})),
		"%s compiled, but no kernel was found in what archc took for the outputs", text.Count(n, "CUDA source"))
}

func (e Evidence) compilesFailed() *fix.Problem {
	if !slices.ContainsFunc(e.Events, func(event record.Event) bool { return event.Failed }) {
		return nil
	}
	return cause(CompilesFailed, fix.Advise("mend those failures; if the build hides them, turn on its verbose output"),
		"nvcc failed, and the build went on without it")
}

// buildsElsewhere explains a command that hands the build to an environment without the shim. It does not apply if the
// shim was reached after all.
func (e Evidence) buildsElsewhere() *fix.Problem {
	s, found := list.Find(e.Steps, func(s plugins.Step) bool { return s.Elsewhere != nil })
	if !found || len(e.Events) > 0 {
		return nil
	}
	return cause(BuildsElsewhere, fix.Advise("run archc inside it: %s", s.Elsewhere.HowToEnter),
		"%s %s", s.Elsewhere.Name, s.Elsewhere.Does)
}

func (e Evidence) switchedOff() *fix.Problem {
	f, found := list.Find(e.Folders, func(f Folder) bool { return len(f.SwitchesOff) > 0 })
	if !found {
		return nil
	}
	off := f.SwitchesOff[0]
	turnOn := e.running(off.TurnOn).Then(e.Again(nil))
	return cause(SwitchedOff, byRunning(turnOn), "%s=%s in %s", off.Name, off.Value, e.short(f.Marker))
}

func (e Evidence) forceCUDAOff() *fix.Problem {
	if !e.ForceCUDAOff {
		return nil
	}
	return cause(ForceCUDAOff, byRunning(fix.Shell("env -u FORCE_CUDA "+e.Again(nil).String())), "FORCE_CUDA=0 is set")
}

var looksForGPU = text.Pattern(`cuda\.is_available\(\)|cuda\.device_count\(\)|nvidia-smi`)

func (e Evidence) asksForGPU() *fix.Problem {
	p, found := list.Find(e.Projects, func(p Project) bool {
		return looksForGPU().MatchString(p.Recipe) && !strings.Contains(p.Recipe, "FORCE_CUDA")
	})
	if !found {
		return nil
	}
	const readIt = `or os.getenv("FORCE_CUDA") == "1"`
	return cause(AsksForGPU, fix.Advise("build where one is, or add `%s` to that check", readIt),
		"the setup.py of %s asks only whether a GPU is visible", strings.TrimPrefix(p.Path, e.Dir+"/"))
}

// staleModules explains a build in which setuptools found its extensions newer than their sources.
func (e Evidence) staleModules() *fix.Problem {
	var kept []string
	for _, p := range e.Projects {
		kept = append(kept, p.Kept...)
	}
	if len(kept) == 0 {
		return nil
	}
	return e.keptStale(kept, byRunning(remedy.Remove(e.shortAll(kept)).Then(e.Again(nil))))
}
