package main

import (
	"fmt"
	"strings"

	"archc/archdb"
	"archc/compiler/mirror"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/plugins/projects"
)

// Way is the answer of `archc env`, `archc home` and `archc cmake`.
type Way struct {
	Schema    int               `json:"schema"`
	Home      mirror.Mirror     `json:"home"`
	NVCC      string            `json:"nvcc"`
	Toolchain string            `json:"toolchain,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
}

// WayOf describes a mirror and the variables that go with it.
func WayOf(m mirror.Mirror, variables []projects.Variable) Way {
	w := Way{Schema: ui.Schema, Home: m, NVCC: m.NVCC(), Env: map[string]string{}}
	for _, v := range variables {
		w.Env[v.Name] = v.Value
	}
	return w
}

// printLocalTargets says that this machine's GPUs stand in for targets that nobody named.
func printLocalTargets(p ui.Printer, targets []archdb.Target) {
	p.Message(fmt.Sprintf("no targets are named, so the result is for this machine only (%s); name others with --target", text.List(targets)))
}

// printAlsoNeeded names the variables that CUDA_HOME alone does not give a build.
func printAlsoNeeded(p ui.Printer, variables []projects.Variable) {
	if len(variables) == 0 {
		return
	}
	p.Message("on this machine a PyTorch build may also need these, which `archc run` would set:")
	p.Message("export " + strings.Join(list.Map(variables, func(v projects.Variable) string { return v.Name + "=" + text.Quote(v.Value) }), " "))
}
