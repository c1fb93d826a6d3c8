package report

import (
	"fmt"
	"strings"

	"archc/archdb"
	"archc/archdb/text"
	"archc/plugins/home"
	"archc/plugins/project"
)

// Way is the answer of `archc env`, `archc home` and `archc cmake`.
type Way struct {
	Schema    int               `json:"schema"`
	Home      home.Mirror       `json:"home"`
	NVCC      string            `json:"nvcc"`
	Toolchain string            `json:"toolchain,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
}

// WayOf describes a mirror and the variables that go with it.
func WayOf(m home.Mirror, variables []project.Variable) Way {
	w := Way{Schema: Schema, Home: m, NVCC: m.NVCC(), Env: map[string]string{}}
	for _, v := range variables {
		w.Env[v.Name] = v.Value
	}
	return w
}

// Path writes a path for $(...), where it must stay as it is. Only a terminal gets it escaped.
func (p Printer) Path(path string) {
	if p.terminal {
		p.Line(path)
	} else {
		_, _ = fmt.Fprintln(p.w, path)
	}
}

// LocalTargets says that this machine's GPUs stand in for targets that nobody named.
func (p Printer) LocalTargets(targets []archdb.Target) {
	p.Message(fmt.Sprintf("no targets are named, so the result is for this machine only (%s); name others with --target", text.List(targets)))
}

// AlsoNeeded names the variables that CUDA_HOME alone does not give a build.
func (p Printer) AlsoNeeded(variables []project.Variable) {
	if len(variables) == 0 {
		return
	}
	p.Message("on this machine a PyTorch build may also need these, which `archc run` would set:")
	p.Message("export " + strings.Join(text.Map(variables, func(v project.Variable) string { return v.Name + "=" + text.Quote(v.Value) }), " "))
}
