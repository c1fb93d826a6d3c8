package toolkits

import (
	"fmt"
	"strings"

	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/policy"
	"archc/internal/ui"
)

// Choice is the toolkit and the host compiler for a build.
type Choice struct {
	Toolkit  nvcc.Toolkit
	Compiler HostCompiler
	Unfit    []string // the paths of the usual compiler, if Compiler takes its place

	// IsForAll says that Compiler is for the build's other sources too, as the usual one is missing or too old.
	IsForAll bool

	IsOtherToolkit bool // than the build would take

	// Why is empty if these are what the build would take anyway.
	Why string
}

// String says in one line what is used, and why.
func (c Choice) String() string {
	with := ""
	if c.Compiler.CXX != "" {
		with = fmt.Sprintf(" with GCC %d (%s)", c.Compiler.GCC, placeOf(c.Compiler.CXX))
	}
	return fmt.Sprintf("using %s (%s)%s, as %s", c.Toolkit, placeOf(c.Toolkit.NVCC), with, c.Why)
}

func placeOf(program string) string {
	if fetch.Holds(program) {
		return "fetched"
	}
	return ui.ShortPath(program)
}

// choiceOf completes the decision to use a pair.
func (n Needs) choiceOf(s Step, m Machine) Choice {
	c := Choice{Toolkit: s.Toolkit, Compiler: s.Compiler}
	var reasons []string
	if c.IsOtherToolkit = s.Toolkit.NVCC != m.Own.NVCC; c.IsOtherToolkit {
		reasons = append(reasons, n.againstOwn(m))
	}
	if s.Compiler.CXX != "" {
		reasons = append(reasons, n.againstUsual(s.Toolkit, m))
		c.IsForAll = !m.Usual.HasCXX || n.isTooOld(m.Usual)
	}
	c.Why = strings.Join(reasons, ", and ")
	if m.Own.NVCC == "" && !m.Usual.HasCXX {
		c.Why = "the build would find no nvcc and no C++ compiler"
	}
	return c
}

// againstOwn says why the build cannot have the toolkit that it would take.
func (n Needs) againstOwn(m Machine) string {
	own := fmt.Sprintf("%s (%s)", m.Own, ui.ShortPath(m.Own.NVCC))
	if m.Mode == policy.ToolkitManaged && !m.IsNamed {
		return fmt.Sprintf("%s is %q", policy.KeyToolkit, m.Mode)
	}
	if m.BadHome != "" {
		return fmt.Sprintf("CUDA_HOME (%s) has no nvcc that works", ui.ShortPath(m.BadHome))
	}
	if m.Own.NVCC == "" {
		return "the build would find no nvcc"
	}
	switch flaw, _ := n.FlawOf(m.Own); {
	case flaw.OtherTorch != 0:
		return fmt.Sprintf("%s does not go with the PyTorch for CUDA %s", own, flaw.OtherTorch)
	case flaw.Unreachable != nil:
		return flaw.Unreachable.Error()
	}
	for _, c := range n.compilersFor(m.Own, m) {
		if errors := m.Trials[Pair{m.Own.NVCC, c.CXX}]; errors != "" && !blamesCompiler(errors) {
			return fmt.Sprintf("%s cannot compile a few plain lines (%s)", own, firstOf(errors))
		}
	}
	return n.againstUsual(m.Own, m)
}

// againstUsual says why a toolkit cannot have the usual host compiler.
func (n Needs) againstUsual(k nvcc.Toolkit, m Machine) string {
	usual, newest := m.Usual, k.Version.Info().GCC
	switch {
	case !usual.HasCXX:
		return "the build would find no C++ compiler"
	case n.isTooOld(usual):
		return fmt.Sprintf("%s is GCC %d and PyTorch %s needs GCC %d", usual.Name, usual.GCC, n.Release, n.OldestGCC())
	case usual.GCC > newest && newest != 0:
		return fmt.Sprintf("%s is GCC %d and %s takes GCC up to %d", usual.Name, usual.GCC, k, newest)
	}
	return fmt.Sprintf("%s cannot compile a few plain lines with %s (%s)", k, usual.Name,
		firstOf(m.Trials[Pair{NVCC: k.NVCC}]))
}

func firstOf(errors string) string {
	first, _, _ := strings.Cut(errors, "\n")
	return ui.Clip(strings.Join(strings.Fields(first), " "), false)
}
