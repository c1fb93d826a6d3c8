package compiler

import (
	"errors"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/fatbin"
	"archc/compiler/nvcc"
	"archc/compiler/record"
	"archc/compiler/rewrite"
)

// check reads what nvcc wrote, fails if an image that the plan promised is missing, and records each
// container. An output that cannot be read (assembly, the host's LTO, a pipe) is left for verify to judge.
func (s *Shim) check(plan *rewrite.Plan) error {
	line := plan.Line
	if !line.Writes() || line.Has(nvcc.CUDAOutput) || len(line.Sources()) == 0 && plan.Promised() == nil {
		return nil
	}
	linked := map[fatbin.Hash]bool{} // containers that were only copied from the inputs
	if !line.Compiles() && len(line.Sources()) > 0 {
		for _, in := range s.inputsOf(line) {
			linked[in.hash] = true
		}
	}
	for i, path := range line.Outputs() {
		sources := line.Sources()
		if line.Compiles() {
			sources = sources[i : i+1]
		}
		var found []archdb.Code
		var entries []record.Entry
		readable := false
		eachFile(path, func(_ []string, f *fatbin.File) {
			readable = readable || !errors.Is(f.Damage, fatbin.ErrHostLTO)
			for _, c := range f.Containers {
				found = append(found, c.Codes()...)
				if len(sources) == 0 || c.DeviceLinked || line.Has(nvcc.DeviceLink) {
					continue
				}
				if hash, err := c.Hash(); err == nil && !linked[hash] {
					entries = append(entries, record.Entry{Hash: hash, JIT: plan.JIT, Hollow: hollowOnAdded(c, plan)})
				}
			}
		})
		missing := slices.DeleteFunc(plan.Promised(), func(c archdb.Code) bool { return slices.Contains(found, c) })
		if readable && len(missing) > 0 {
			return fix.Advise("see that %s is the real nvcc, and that nothing it calls changes the architectures", text.Printable(s.Toolkit.NVCC)).
				Errorf("nvcc succeeded, but %s lacks %s, so it is deleted", text.Printable(path), text.List(missing))
		}
		s.remember(entries, text.Map(sources, line.Abs), rewrite.Implied(line))
	}
	return nil
}

// remember records the containers of sources, which come out in the order that they went in.
func (s *Shim) remember(entries []record.Entry, sources []string, implied policy.Rules) {
	if len(entries) != len(sources) {
		return
	}
	for i, e := range entries {
		e.Source, e.Rules = sources[i], append(s.Policy.Rules.For(sources[i]), implied...)
		if len(e.Hollow) > 0 && !e.Rules.AllowHollow() {
			s.warnOfHollow(e)
		}
		if err := record.Put(e); err != nil && (e.Rules != nil || e.Hollow != nil) {
			s.warn(fix.Message{Text: fmt.Sprintf("`archc run` will not know of the rules or hollow kernels of %s: %v", text.Printable(e.Source), err)})
		}
	}
}

// hollowOnAdded returns the kernels that have no body on an architecture that archc added.
func hollowOnAdded(c *fatbin.Container, plan *rewrite.Plan) []fatbin.Hollow {
	added := nvcc.Images(plan.Gencodes(rewrite.Added))
	if len(added) == 0 {
		return nil
	}
	var hollow []fatbin.Hollow
	for _, h := range c.Hollow() {
		h.On = list.Filter(h.On, func(code archdb.Code) bool { return slices.Contains(added, code) })
		if len(h.On) > 0 {
			hollow = append(hollow, h)
		}
	}
	return hollow
}

func (s *Shim) warnOfHollow(e record.Entry) {
	var on []archdb.Code
	for _, h := range e.Hollow {
		on = append(on, h.On...)
	}
	kernels := text.Map(e.Hollow, func(h fatbin.Hollow) string { return fatbin.Demangle(h.Kernel) })
	rule := policy.Rule{Match: policy.PatternFor(e.Source, isProject), AllowHollow: true}
	s.warn(fix.Message{
		Text: fmt.Sprintf("%s has hollow kernels on %s, which archc added; they would load and do nothing: %s",
			text.Printable(e.Source), text.List(archdb.SortedCodes(on)), text.Printable(text.Few(kernels, 3))),
		Fix: fix.Fix{Advice: "give them a body there; or, if those GPUs never call them, add to " + s.policyFile(), Rule: rule},
	})
}
