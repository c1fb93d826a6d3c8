package why

import (
	"slices"

	"archc/archdb"
	"archc/archdb/host"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/cmd/archc/internal/doctor"
	"archc/plugins/python"
)

// Evidence is the errors in a log, and this machine as far as it bears on them.
type Evidence struct {
	matches   []match
	machine   *doctor.Machine
	inTrace   []string // the distributions here that the log's trace passes through
	elsewhere bool     // the trace names packages, and none of them is here
}

// Gather examines as much of this machine as the log's errors call for. Unless the request's Python was chosen, the
// trace may choose another.
func Gather(l Log, req doctor.Request, pythonChosen bool) Evidence {
	e := Evidence{matches: l.matches()}
	if len(e.matches) == 0 {
		return e
	}
	req.OnlyTargets = list.Every(e.matches, func(m match) bool { return m.Look == nil })
	if !pythonChosen {
		req.Python = l.environment(req.Python)
	}
	if req.Python != nil && !req.OnlyTargets {
		req.Installed = python.Installed(req.Python.Sites...)
	}
	named := l.names(req.Installed)
	e.inTrace = text.Map(named, func(d *python.Distribution) string { return d.Name })
	e.elsewhere = len(named) == 0 && l.namesAnyPackage()
	for _, m := range e.matches {
		if arch, ok := archdb.ParseArch(m.groups[0]); m.GPU && ok && len(req.Policy.Targets) == 0 {
			if _, err := host.GPUs(); err != nil { // so the log's GPU is the only one known
				req.Policy.Targets = []archdb.Target{arch.Target()}
			}
		}
		if d := ownerOfOp(m, named); m.CPUOnly && d != nil {
			req.NeedCUDA = append(req.NeedCUDA, d.Name)
		}
	}
	e.machine = doctor.Examine(req)
	return e
}

// ownerOfOp picks the distribution that an op without a CUDA kernel belongs to, or nil.
func ownerOfOp(m match, named []*python.Distribution) *python.Distribution {
	for _, d := range slices.Backward(named) {
		if python.NormalName(d.Name) != "torch" && (m.groups[0] == "" || slices.Contains(d.Packages, m.groups[0])) {
			return d
		}
	}
	return nil
}
