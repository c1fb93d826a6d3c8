package why

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/toolkits"
)

// Evidence is the errors and facts in a log, and this machine as far as it bears on them.
type Evidence struct {
	matches []errlog.Match
	facts   errlog.Facts
	trace   errlog.Trace
	targets []archdb.Target // on which the log's errors are taken to have happened

	machine   *doctor.Machine // nil if the log is from another, or nothing here would explain it
	inTrace   []string        // the distributions here that the trace passes through
	isChosen  bool            // its Python was named, and the log describes no other
	elsewhere bool            // the trace names packages, and none of them is here
}

// Gather examines as much of this machine as the log's errors call for, if the log may be from here. Unless the request's
// Python was chosen, the trace may choose another, or a program.
func Gather(l errlog.Log, req doctor.Request, pythonChosen bool) Evidence {
	e := Evidence{matches: errlog.In(l)}
	if len(e.matches) == 0 {
		return e
	}
	e.facts, e.trace = l.Facts(), l.Trace()
	e.isChosen = pythonChosen && e.facts.Read == nil
	isFound := pythonChosen || e.follow(&req)
	gpus, _ := host.GPUs()
	if req.Named {
		gpus = req.Policy.Targets
	}
	here := setting{gpus, req.Python.Torch(), 0}
	if e.facts.NVCC != 0 {
		here.nvcc = toolkits.Default(req.Policy.NVCC).Version
	}
	if e.targets = e.facts.GPUs; req.Named || e.targets == nil && !pythonChosen && e.facts.Read != nil {
		e.targets = archdb.WithDriver(req.Policy.Targets, e.facts.Driver)
	}
	if !pythonChosen && !here.mayHaveMade(e.facts, isFound) {
		return e
	}
	if gpus == nil && len(req.Policy.Targets) == 0 {
		req.Policy.Targets = e.targets
	}
	e.examine(l, req)
	return e
}

// follow points a request at the environment or the program in the trace, and reports whether that is on this machine.
func (e *Evidence) follow(req *doctor.Request) bool {
	if !e.trace.IsProgram {
		env := environmentOf(e.trace.Sites, req.Python)
		req.Python = cmp.Or(env, req.Python)
		return env != nil
	}
	req.Python = nil
	found, _ := exec.LookPath(e.trace.Program)
	path, err := filepath.Abs(found)
	if err != nil || found == "" {
		return false
	}
	req.Programs = []string{path}
	return true
}

func (e *Evidence) examine(l errlog.Log, req doctor.Request) {
	req.OnlyTargets = list.Every(e.matches, func(m errlog.Match) bool { return m.Look == nil })
	if req.Python != nil && !req.OnlyTargets {
		req.Installed = python.Installed(req.Python.Sites...)
	}
	named := distributionsIn(l, e.trace, req.Installed)
	e.inTrace = list.Map(named, func(d *python.Distribution) string { return d.Name })
	e.elsewhere = len(named) == 0 && l.LastIndex("-packages/") > 0
	for _, m := range e.matches {
		if d := ownerOfOp(m, named); m.Shows == errlog.NoDeviceCode && d != nil {
			req.NeedCUDA = append(req.NeedCUDA, d.Name)
		}
	}
	e.machine = doctor.Examine(req)
	if req.Named || !e.elsewhere && e.machine.Targets != nil {
		e.targets = e.machine.Targets
	}
}

// ownerOfOp picks the distribution that an op without a CUDA kernel belongs to, or nil.
func ownerOfOp(m errlog.Match, named []*python.Distribution) *python.Distribution {
	for _, d := range slices.Backward(named) {
		if python.NormalName(d.Name) != "torch" && (m.Groups[0] == "" || slices.Contains(d.Packages, m.Groups[0])) {
			return d
		}
	}
	return nil
}
