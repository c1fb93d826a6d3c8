package gate

import (
	"path/filepath"
	"strings"

	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/plugins/build"
)

// The explanations of a build without device code.

func (e Evidence) outputsNotFound() explanation {
	n := len(Compiled(e.Events))
	if n == 0 {
		return explanation{}
	}
	return explanation{OutputsNotFound{n}, fix.Fix{Command: e.Again([]string{"--verify", "PATH"})}}
}

func (e Evidence) buildsElsewhere() explanation {
	s, ok := list.Find(e.Steps, func(s build.Step) bool { return s.Elsewhere })
	if !ok {
		return explanation{}
	}
	return explanation{BuildsElsewhere{filepath.Base(s.Args[0])}, fix.Advise("run archc inside it: put `archc run --` right before the build's own command")}
}

func (e Evidence) switchedOff() explanation {
	f, ok := list.Find(e.Folders, func(f Folder) bool { return len(f.SwitchesOff) > 0 })
	if !ok {
		return explanation{}
	}
	off := f.SwitchesOff[0]
	return explanation{SwitchedOff{off.Name, f.Marker}, fix.Fix{Command: e.running(off.TurnOn).Then(e.Again(nil))}}
}

func (e Evidence) forceCUDAOff() explanation {
	if !e.ForceCUDAOff {
		return explanation{}
	}
	return explanation{ForceCUDAOff{}, fix.Fix{Command: fix.Shell("env -u FORCE_CUDA " + e.Again(nil).String())}}
}

var looksForGPU = text.Pattern(`cuda\.is_available\(\)|cuda\.device_count\(\)|nvidia-smi`)

func (e Evidence) asksForGPU() explanation {
	p, ok := list.Find(e.Projects, func(p Project) bool {
		return looksForGPU().MatchString(p.Recipe) && !strings.Contains(p.Recipe, "FORCE_CUDA")
	})
	if !ok {
		return explanation{}
	}
	return explanation{AsksForGPU{p.Path}, fix.Advise("build where one is, or add `%s` to that check", `or os.getenv("FORCE_CUDA") == "1"`)}
}

func neverCalled() explanation {
	return explanation{NeverCalled{}, fix.Advise("turn on the project's own switch for CUDA; if the output is elsewhere, name it with --verify PATH")}
}
