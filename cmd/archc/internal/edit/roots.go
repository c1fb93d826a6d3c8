package edit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/cmd/archc/internal/patch"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/verify"
	"archc/plugins/python"
)

// root is something that the user named. Nothing outside the roots is edited.
type root struct {
	real      string // its path, with links resolved
	isDir     bool
	output    string // empty if its files are replaced
	isWritten bool   // the output is there
}

// rootsOf returns one for each of the survey's arguments, and fails if an output would destroy anything.
func rootsOf(req Request) ([]root, error) {
	var roots []root
	for _, path := range req.Paths {
		r := root{real: files.Real(path), isDir: files.IsDir(path), output: req.Output}
		isInto := len(req.Paths) > 1 || !r.isDir && (files.IsDir(req.Output) || strings.HasSuffix(req.Output, "/"))
		if abs, _ := filepath.Abs(path); req.Output != "" && isInto {
			r.output = filepath.Join(req.Output, filepath.Base(abs))
		}
		roots = append(roots, r)
	}
	for i, r := range roots {
		if r.output == "" {
			continue
		}
		if err := r.checkOutput(roots, roots[:i]); err != nil {
			return nil, err
		}
	}
	if req.Python != nil {
		roots = append(roots, root{real: prefixOf(req.Python), isDir: true})
	}
	return roots, nil
}

func (r root) checkOutput(all, earlier []root) error {
	out := realOfNew(r.output)
	info, _ := os.Stat(out)
	entries, _ := os.ReadDir(out)
	switch {
	case slices.ContainsFunc(all, func(in root) bool { return in.real == out }):
		return fix.Advise("pass --in-place to replace it, or name another output").Errorf("the output %s is an input", r.output)
	case slices.ContainsFunc(all, func(in root) bool { _, isInside := in.inside(out); return isInside }):
		return fix.Advise("name an output outside that folder").Errorf("the output %s lies inside an input", r.output)
	case slices.ContainsFunc(earlier, func(other root) bool { return other.output == r.output }):
		return fix.Advise("edit them one at a time").Errorf("two inputs would both be written to %s", r.output)
	case info == nil:
		return nil
	case r.isDir && (!info.IsDir() || len(entries) > 0):
		return fix.Advise("name a new or an empty folder").Errorf("the output %s is there already", r.output)
	case !r.isDir && !info.Mode().IsRegular():
		return fix.Advise("name a file; --dry-run writes nothing").Errorf("the output %s is not a regular file", r.output)
	}
	return nil
}

// realOfNew resolves the links in a path whose end need not be there yet.
func realOfNew(path string) string {
	abs, _ := filepath.Abs(path)
	known, _ := list.Find(files.Upward(abs), files.Exists)
	return filepath.Join(files.Real(known), strings.TrimPrefix(abs, known))
}

// inside returns a real path's name within the root.
func (r root) inside(path string) (string, bool) {
	name, err := filepath.Rel(r.real, path)
	return name, err == nil && filepath.IsLocal(name)
}

// prefixOf is an environment's own folder. A virtual one may also load its base's packages, which are others' too.
func prefixOf(env *python.Env) string {
	if prefix := filepath.Dir(filepath.Dir(env.Interpreter)); files.Exists(filepath.Join(prefix, "pyvenv.cfg")) {
		return files.Real(prefix)
	}
	return filepath.Dir(filepath.Dir(files.Real(env.Interpreter)))
}

// job is a file on disk to edit: a binary, or an archive of some.
type job struct {
	root   *root
	real   string
	judged []*survey.File
}

// jobsFor groups the files that the command concerns, and refuses those that lie outside the roots.
func (e *editor) jobsFor(r *survey.Report, roots []root) []job {
	var jobs []job
	numbers := map[string]int{}
	for _, f := range list.Filter(r.Files, e.concerns) {
		j := job{real: files.Real(f.Location.Path)}
		i := slices.IndexFunc(roots, func(r root) bool { _, isInside := r.inside(j.real); return isInside })
		if i < 0 {
			outside := patch.Refuse(patch.Outside, fix.Advise("to edit it too, name its own path"), "it lies outside what was named, where others may use it too")
			e.Changes = append(e.Changes, Change{Location: f.Location, Refusals: []patch.Refusal{outside}})
			continue
		}
		if _, known := numbers[j.real]; !known {
			j.root = &roots[i]
			numbers[j.real], jobs = len(jobs), append(jobs, j)
		}
		if own := &jobs[numbers[j.real]]; own.judged == nil || own.judged[0].Location.Path == f.Location.Path {
			own.judged = append(own.judged, f)
		}
	}
	return jobs
}

// concerns leaves out of a repair the files that are served as they are.
func (e *editor) concerns(f *survey.File) bool {
	fallsShort := func(x verify.Finding) bool { return x.Verdict.Compare(verify.Exempt) > 0 && x.Reason != verify.RunTime }
	return !f.IsStandIn && (e.Command == patch.Slimming || slices.ContainsFunc(f.Findings, fallsShort))
}
