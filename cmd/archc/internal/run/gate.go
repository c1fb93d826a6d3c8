package run

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/fatbin"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/verify"
	"archc/plugins/project"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// outputName stands for everything that a build made.
const outputName = "the build's output"

// gate judges what the build made, and where that fails, says why.
func (b *Build) gate(s *Summary) error {
	var named []string
	for _, pattern := range b.Verify { // the shell cannot expand a pattern for files that the build has yet to make
		matches, _ := filepath.Glob(pattern)
		if matches == nil || files.Exists(pattern) {
			matches = []string{pattern}
		}
		named = append(named, matches...)
	}
	b.Verify = named
	for _, path := range b.Verify {
		if err := scan.Check(path); err != nil {
			return fmt.Errorf("cannot verify what --verify names: %s\nfix: name a file or folder that the build makes", text.Printable(err.Error()))
		}
	}
	o := b.find()
	var r *survey.Report
	var entries []record.Entry
	for _, paths := range o.files {
		if r, entries = b.judge(paths, o.installed); b.holdsCode(r, o.installed) || len(b.Verify) > 0 {
			s.Report, s.outputs = r, onDisk(r.Files)
			break
		}
	}
	builds := slices.ContainsFunc(b.steps, func(s project.Step) bool { return !s.NoOutput })
	switch {
	case s.Report == nil && (!builds || o.configured != nil && len(b.events)+len(o.files[product])+len(o.files[object]) == 0):
		s.Configured = true
	case s.Report == nil:
		r, _ = b.judge(nil, nil)
		s.Report, s.Status = r, process.Status{Code: 1}
		b.explainNothing(r, o)
	case !r.OK:
		s.Status = process.Status{Code: 1}
		b.explainFailures(r, o)
	}
	if b.Record != "" {
		if err := record.Save(b.Record, entries); err != nil {
			return fmt.Errorf("cannot save the record: %w\nfix: give --record a path that you can write to", err)
		}
	}
	return nil
}

// judge returns the verdicts on the paths and on those that --verify names, and their containers' entries.
func (b *Build) judge(paths []string, installed []*python.Distribution) (*survey.Report, []record.Entry) {
	req := survey.Request{
		Arguments: survey.Paths(text.Map(b.Verify, files.Real)...), Policy: b.setup.Policy, Named: b.Named, Planned: true,
		Record: b.lookup, Rebuild: b.again(nil), Installed: installed, Torch: b.torch(),
	}
	req.Arguments = append(req.Arguments, survey.Argument{Name: outputName, Paths: paths, Optional: len(b.Verify) > 0})
	var mu sync.Mutex
	var entries []record.Entry
	if b.Record != "" {
		req.Observe = func(it scan.Item) {
			for _, c := range it.File.Containers {
				hash, _ := c.Hash()
				if e, ok := b.lookup(hash); ok {
					mu.Lock()
					entries = append(entries, e)
					mu.Unlock()
				}
			}
		}
	}
	r := survey.Run(req)
	slices.SortFunc(entries, func(a, b record.Entry) int { return cmp.Compare(a.Hash, b.Hash) })
	return r, slices.CompactFunc(entries, func(a, b record.Entry) bool { return a.Hash == b.Hash })
}

// lookup reads the record under today's rules: an object that an old rule exempted is stale, not exempt.
func (b *Build) lookup(hash fatbin.Hash) (record.Entry, bool) {
	e, ok := record.Cached(hash)
	if ok {
		implied := slices.DeleteFunc(e.Rules, func(r policy.Rule) bool { return !r.Implied })
		e.Rules = append(b.setup.Policy.Rules.For(e.Source), implied...)
	}
	return e, ok
}

// holdsCode reports whether the build made device code. What came only with its dependencies does not count.
func (b *Build) holdsCode(r *survey.Report, installed []*python.Distribution) bool {
	anyRequested := slices.ContainsFunc(installed, func(d *python.Distribution) bool { return d.Requested })
	return slices.ContainsFunc(r.Files, func(f *survey.File) bool {
		reason := f.Findings[0].Reason
		dependency := anyRequested && f.Package != nil && !f.Package.Requested && len(b.events) == 0
		return reason != verify.NoDeviceCode && !dependency && f.Path != outputName
	})
}

func onDisk(judged []*survey.File) []string {
	return distinct(text.Map(judged, func(f *survey.File) string {
		path, _, _ := strings.Cut(f.Path, "!")
		return path
	}))
}

// torch is the PyTorch that the outputs will meet. A wheel that was built in isolation is for the one that it
// asked for, which may be another.
func (b *Build) torch() python.Torch {
	if slices.ContainsFunc(b.steps, func(s project.Step) bool { return s.Python != "" && (s.Installs || !s.Isolated) }) {
		return b.python().Torch()
	}
	return python.Torch{}
}
