// Package why names the cause of an error in a log. Its signatures are data; where the error may lie in something
// on this machine, the doctor looks.
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/host"
	"archc/archdb/text"
	"archc/cmd/archc/internal/doctor"
	"archc/cmd/archc/internal/setup"
	"archc/compiler/verify"
	"archc/plugins/python"
)

// Error is one that a log shows.
type Error struct {
	Name     string           `json:"name"`
	Code     int              `json:"code,omitempty"`
	Cause    string           `json:"cause"`
	Problems []doctor.Problem `json:"problems,omitempty"` // on this machine; their fixes take the place of this one
	Note     string           `json:"note,omitempty"`
	Fix      string           `json:"fix"`
	Command  string           `json:"command,omitempty"`
}

// Explain lists the known errors in a log. Unless the request's Python was chosen, the trace may choose another.
func Explain(l Log, req doctor.Request, pythonChosen bool) []Error {
	matches := l.matches()
	if len(matches) == 0 {
		return nil
	}
	if !pythonChosen {
		req.Python = l.environment(req.Python)
	}
	var named []*python.Distribution
	if req.Python != nil {
		named = l.names(python.Installed(req.Python.Sites...))
	}
	for _, m := range matches {
		if arch, ok := archdb.ParseArch(m.groups[0]); m.GPU && ok && len(req.Policy.Targets) == 0 {
			if _, err := host.GPUs(); err != nil {
				req.Policy.Targets = []archdb.Target{arch.Target()}
			}
		}
		if d := cpuOnly(m, named); m.CPUOnly && d != nil {
			req.NeedCUDA = append(req.NeedCUDA, d.Name)
		}
	}
	if !slices.ContainsFunc(matches, func(m match) bool { return m.Look != nil }) {
		req.Python = nil // only the targets are wanted
	}
	machine := doctor.Examine(req)
	s := scene{Machine: machine, problems: machine.Problems(false, false), named: named, elsewhere: len(named) == 0 && l.namesAnyPackage()}
	var errors []Error
	for _, m := range matches {
		errors = append(errors, s.explain(m))
	}
	return errors
}

// cpuOnly picks the distribution that an op without a CUDA kernel belongs to, or nil.
func cpuOnly(m match, named []*python.Distribution) *python.Distribution {
	for _, d := range slices.Backward(named) {
		if python.NormalName(d.Name) != "torch" && (m.groups[0] == "" || slices.Contains(d.Packages, m.groups[0])) {
			return d
		}
	}
	return nil
}

// scene is this machine, as far as it bears on a log.
type scene struct {
	*doctor.Machine
	problems  []doctor.Problem
	named     []*python.Distribution
	elsewhere bool // the trace names packages, and none of them is here
}

func (s scene) explain(m match) Error {
	fill := s.filler(m)
	e := Error{Name: m.Name, Code: m.Code, Cause: fill.Replace(m.Cause), Fix: fill.Replace(m.Fix), Command: fill.Replace(m.Command)}
	if m.oldCode {
		e.Note = fmt.Sprintf("that is what error %d meant before CUDA 10.1", m.OldCode)
	}
	if e.Fix == "" {
		e.Fix, e.Command = "find the file at fault and its fix, in the environment that failed", "archc doctor"
	}
	if m.Look == nil || s.elsewhere && !slices.Contains(m.Look, doctor.InToolkit) && !slices.Contains(m.Look, doctor.InCompiler) {
		return e
	}
	if e.Problems = s.culprits(m); e.Problems != nil {
		e.Fix, e.Command = e.Problems[0].Fix, e.Problems[0].Command
		return e
	}
	if here := s.checked(); here != nil && slices.Contains(m.Look, doctor.InPackage) {
		if len(s.Targets) == 0 {
			e.Fix, e.Command = "no GPU is visible here, so name the one that failed; `archc gpus` lists the names", "archc doctor --target GPU"
		} else {
			e.Note = fmt.Sprintf("on this machine nothing is wrong with %s for %s, so the log is from another, or the code was compiled at run time",
				strings.Join(here, ", "), text.List(s.Targets))
		}
	}
	return e
}

func (s scene) isNamed(name string) bool {
	return slices.ContainsFunc(s.named, func(d *python.Distribution) bool { return d.Name == name })
}

// checked lists the packages in the trace that have device code.
func (s scene) checked() (names []string) {
	for _, p := range s.Packages {
		if s.isNamed(p.Name) {
			names = append(names, p.String())
		}
	}
	return names
}

// culprits picks the problems that would explain an error. Packages in the trace come before all others, which
// are suspects too, as a launch may fail long after it was made.
func (s scene) culprits(m match) []doctor.Problem {
	found := slices.DeleteFunc(slices.Clone(s.problems), func(p doctor.Problem) bool {
		noCode := slices.ContainsFunc(p.Faults, func(f doctor.Fault) bool { return f.Reason == verify.NoDeviceCode })
		jitOnly := p.Warning && p.Faults != nil
		return !slices.Contains(m.Look, p.Kind) || p.Kind == doctor.InPackage && noCode != m.CPUOnly || jitOnly && !m.JIT
	})
	inTrace := func(p doctor.Problem) bool { return p.Kind == doctor.InPackage && s.isNamed(p.Package) }
	if slices.ContainsFunc(found, inTrace) {
		found = slices.DeleteFunc(found, func(p doctor.Problem) bool { return p.Kind == doctor.InPackage && !inTrace(p) })
	}
	if len(found) == 0 {
		return nil
	}
	// A build needs its toolkit and compiler first.
	if i := slices.IndexFunc(found, func(p doctor.Problem) bool { return p.Kind == doctor.InPackage && p.Command != "" }); i >= 0 {
		found = slices.Insert(found, i, slices.DeleteFunc(slices.Clone(s.problems), func(p doctor.Problem) bool {
			return p.Warning || p.Kind != doctor.InToolkit && p.Kind != doctor.InCompiler
		})...)
	}
	return found
}

func (s scene) filler(m match) *strings.Replacer {
	toolkits, install := "", ""
	if arch, ok := archdb.ParseArch(m.groups[0]); ok {
		toolkits = arch.Target().Toolkits()
	}
	if v, ok := archdb.ParseCUDA(m.groups[1]); ok && setup.OnConda(v) {
		install = setup.InstallToolkit(v)
	}
	return strings.NewReplacer("{1}", m.groups[0], "{2}", m.groups[1], "{toolkits}", cmp.Or(toolkits, "another toolkit"), "{install}", install,
		"{gcc}", doctor.UseGCC(m.groups[0]), "{run}", text.Command("archc", "run", "--target", cmp.Or(archdb.Names(s.Targets), "GPU")))
}
