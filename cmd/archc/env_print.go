package main

import (
	"archc/archdb"
	"archc/compiler/mirror"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/plugins/projects"
)

// mirrorAnswer is the answer of `archc env`, `archc home` and `archc cmake`.
type mirrorAnswer struct {
	Schema    int               `json:"schema"`
	Home      mirror.Mirror     `json:"home"`
	NVCC      string            `json:"nvcc"`
	Toolchain string            `json:"toolchain,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
}

// mirrorAnswerOf describes a mirror and the variables that go with it.
func mirrorAnswerOf(m mirror.Mirror, variables []projects.Variable) mirrorAnswer {
	env := map[string]string{}
	for _, v := range variables {
		env[v.Name] = v.Value
	}
	return mirrorAnswer{Schema: ui.Schema, Home: m, NVCC: m.NVCC(), Env: env}
}

// printLocalTargets says that the targets are this machine's GPUs, as nobody named any.
func printLocalTargets(p ui.Printer, targets []archdb.Target) {
	p.Message("no targets are named, so the result is for this machine only (" + text.List(targets) +
		"); name others with --target")
}

// printAlsoNeeded names the variables that CUDA_HOME alone does not give a build.
func printAlsoNeeded(p ui.Printer, variables []projects.Variable) {
	if len(variables) == 0 {
		return
	}
	p.Message("on this machine a build may also need these, which `archc run` would set:")
	line := "export"
	for _, v := range variables {
		line += " " + v.Name + "=" + text.Quote(v.Value)
	}
	p.Message(line)
}
