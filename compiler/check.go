package compiler

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/record"
	"archc/internal/text"
)

// check reads what nvcc wrote, fails if an image that the plan promised is missing, and records each
// container. An output that cannot be read (assembly, the host's LTO, a pipe) is left for verify to judge.
func (s *Shim) check(ctx context.Context, plan *rewrite.Plan, scratch string) error {
	line := plan.Line
	if !line.Writes() || line.Has(nvcc.CUDAOutput) || len(line.Sources()) == 0 && plan.Promised() == nil {
		return nil
	}
	copied := map[fatbin.Hash]bool{} // containers that came from the inputs
	if !line.Compiles() && len(line.Sources()) > 0 {
		for _, in := range s.inputsOf(line) {
			copied[in.hash] = true
		}
	}
	for i, path := range line.Outputs() {
		sources := line.Sources()
		if line.Compiles() {
			sources = sources[i : i+1]
		}
		var found []archdb.Code
		readable := false
		var own []examined
		eachFile(path, func(_ []string, f *fatbin.File) {
			readable = readable || !errors.Is(f.Damage, fatbin.ErrHostLTO)
			for _, c := range f.Containers {
				found = append(found, c.Codes()...)
				if len(sources) == 0 || c.DeviceLinked || line.Has(nvcc.DeviceLink) {
					continue
				}
				if hash, err := c.Hash(); err == nil && !copied[hash] {
					own = append(own, examined{hash, c.Hollow(), c.HollowEverywhere(), f.Missing(c), c.Trapping()})
					c.Forget()
				}
			}
		})
		missing := slices.DeleteFunc(plan.Promised(), func(c archdb.Code) bool { return slices.Contains(found, c) })
		if readable && len(missing) > 0 {
			return fix.Advise("see that %s is the real nvcc, and that nothing it calls changes the architectures", text.Printable(s.Toolkit.NVCC)).
				Errorf("nvcc succeeded, but %s lacks %s, so it is deleted", text.Printable(path), text.List(missing))
		}
		if len(own) != len(sources) {
			continue
		}
		var entries []record.Entry
		for j, source := range sources { // containers come out in the order that their sources went in
			entries = append(entries, trial{s, plan, scratch}.entry(ctx, source, own[j]))
		}
		s.remember(line, path, entries)
	}
	return nil
}

// remember tells `archc run` of an output's entries and stores them.
func (s *Shim) remember(line *nvcc.Line, output string, entries []record.Entry) {
	s.event.Entries = append(s.event.Entries, entries...)
	for _, e := range entries {
		s.warnOfGaps(e)
		_ = record.Put(e) // it is only a copy
	}
	if !slices.ContainsFunc(entries, record.Entry.ChangesVerdicts) {
		return
	}
	if err := record.Keep(s.recordFolder(line, output), output, entries); err != nil {
		s.warn(fix.Message{Text: fmt.Sprintf("a later `archc run` may not know of the rules or hollow kernels in %s: %v", text.Printable(output), err)})
	}
}

// recordFolder is where later links and gates will look for an output's record.
func (s *Shim) recordFolder(line *nvcc.Line, output string) string {
	if folder, ok := BuildFolder(line.Dir); ok {
		return folder
	}
	if line.Compiles() && !line.Has(nvcc.Fatbin) && slices.Contains(s.event.Outputs, output) {
		return filepath.Dir(output)
	}
	return line.Dir // the folder of a library or a fatbin may be packed up whole
}
