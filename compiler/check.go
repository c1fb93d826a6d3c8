package compiler

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

// accept keeps what the plan made if it passes the check, and else deletes it.
func (a attempt) accept(before fileStates) outcome {
	a.event.Added = archdb.SortedCodes(append(a.event.Added, nvcc.Images(added(a.plan))...))
	err := a.check()
	if stopped, ok := a.interrupted(); ok { // the output is whole, but not checked
		process.Sweep(grace)
		before.removeChanged()
		return stopped
	}
	if err != nil {
		before.removeChanged()
		return refused(err)
	}
	if err := keepUsualNames(a.plan); err != nil {
		return broken(fmt.Errorf("cannot write what --keep leaves: %w", err))
	}
	return outcome{}
}

// check reads what nvcc wrote, fails if an image that the plan promised is missing, and records each container.
func (a attempt) check() error {
	line := a.plan.Line
	sources := line.Sources()
	isHostLink := len(sources) == 0 && len(a.plan.Promised()) == 0
	if !line.Writes() || line.Has(nvcc.CUDAOutput) || isHostLink {
		return nil
	}
	copied := a.copiedContainers(line)
	for i, path := range line.Outputs() {
		itsSources := sources
		if line.Compiles() {
			itsSources = sources[i : i+1]
		}
		if err := a.checkOutput(path, itsSources, copied); err != nil {
			return err
		}
	}
	return nil
}

// checkOutput checks one file. An output that cannot be read (assembly, the host's LTO, a pipe) is left for verify.
func (a attempt) checkOutput(path string, sources []string, copied map[fatbin.Hash]bool) error {
	var compiled []examined
	isReadable := false
	missing := a.plan.Promised()
	eachFile(path, func(_ []string, f *fatbin.File) {
		isReadable = isReadable || !errors.Is(f.Damage, fatbin.ErrHostLTO)
		for _, c := range f.Containers {
			codes := c.Codes()
			missing = slices.DeleteFunc(missing, func(code archdb.Code) bool { return slices.Contains(codes, code) })
		}
		if len(sources) > 0 && !a.plan.Line.Has(nvcc.DeviceLink) {
			compiled = append(compiled, examine(f, copied)...)
		}
	})
	if isReadable && len(missing) > 0 {
		const advice = "see that %s is the real nvcc, and that nothing it calls changes the architectures"
		return fix.Advise(advice, text.Printable(a.Toolkit.NVCC)).
			Errorf("nvcc succeeded, but %s lacks %s, so it is deleted", text.Printable(path), text.List(missing))
	}
	if len(compiled) != len(sources) {
		return nil
	}
	var entries []record.Entry
	for i, source := range sources { // containers come out in the order that their sources went in
		entries = append(entries, a.entry(source, compiled[i]))
	}
	a.remember(a.plan.Line, path, entries)
	return nil
}

// remember tells `archc run` of the entries of a file that a line writes or links, and stores them.
func (c call) remember(line *nvcc.Line, path string, entries []record.Entry) {
	c.event.Entries = append(c.event.Entries, entries...)
	for _, e := range entries {
		c.warnOfGaps(e)
		_ = record.Put(e) // it is only a copy
	}
	if !slices.ContainsFunc(entries, record.Entry.ChangesVerdicts) {
		return
	}
	if err := record.Keep(c.recordFolder(line, path), path, entries); err != nil {
		const format = "a later `archc run` may not know of the rules or hollow kernels in %s: %v"
		c.warn(message(format, text.Printable(path), err))
	}
}

// recordFolder is where later links and gates will look for a file's record.
func (c call) recordFolder(line *nvcc.Line, path string) string {
	if folder, ok := mirror.BuildFolder(line.Dir); ok {
		return folder
	}
	if line.Compiles() && !line.Has(nvcc.Fatbin) && slices.Contains(c.asked.Outputs(), path) {
		return filepath.Dir(path)
	}
	return line.Dir // the folder of a library or a fatbin may be packed up whole
}
