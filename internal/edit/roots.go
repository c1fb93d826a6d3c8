package edit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/python"
	"archc/internal/store"
)

// root is something that the user named. Nothing outside the roots is edited.
type root struct {
	name      string // as it was typed
	place     string // see placeOf
	isDir     bool
	output    string // as it is shown; empty if the root's files are replaced
	written   string // the place of the output
	isWritten bool
}

func (r root) holds(place string) bool { _, isInside := inside(r.place, place); return isInside }

// isLink reports whether the root is only another name for a file.
func (r root) isLink() bool { return !r.isDir && entryOf(r.name) != r.place }

// copyOf returns where one of the root's paths lies in the output.
func (r root) copyOf(place string) string {
	name, _ := inside(r.place, place)
	return filepath.Join(r.written, name)
}

// wouldAlter reports whether editing the root's files in a store would alter that store, or a whole copy of it.
func (r root) wouldAlter(s *store.Store) bool {
	return r.output == "" || r.holds(s.Top) && s.Top != r.place
}

// rootsOf returns one for each of the survey's arguments, and fails if an output would destroy anything.
func (k *disk) rootsOf(req Request) ([]root, error) {
	var roots []root
	for _, path := range req.Paths {
		r := root{name: path, place: k.placeOf(path), isDir: files.IsDir(path), output: req.Output}
		isInto := len(req.Paths) > 1 || !r.isDir && (files.IsDir(req.Output) || strings.HasSuffix(req.Output, "/"))
		if abs, _ := filepath.Abs(path); req.Output != "" && isInto {
			r.output = filepath.Join(req.Output, filepath.Base(abs))
		}
		if r.output != "" {
			r.written = k.placeOf(r.output)
		}
		roots = append(roots, r)
	}
	for i, r := range roots {
		if r.output == "" {
			continue
		}
		if err := k.checkOutput(r, roots, roots[:i]); err != nil {
			return nil, err
		}
	}
	if req.Python != nil {
		roots = append(roots, root{name: req.Python.Interpreter, place: prefixOf(req.Python), isDir: true})
	}
	return roots, nil
}

func (k *disk) checkOutput(r root, all, earlier []root) error {
	info, _ := os.Stat(r.written)
	entries, _ := os.ReadDir(r.written)
	switch {
	case slices.ContainsFunc(all, func(in root) bool { return in.place == r.written }):
		return fix.Advise("pass --in-place to replace it, or name another output").Errorf("the output %s is an input", r.output)
	case slices.ContainsFunc(all, func(in root) bool { return in.holds(r.written) }):
		return fix.Advise("name an output outside that folder").Errorf("the output %s lies inside an input", r.output)
	case slices.ContainsFunc(earlier, func(other root) bool { return other.output == r.output }):
		return fix.Advise("edit them one at a time").Errorf("two inputs would both be written to %s", r.output)
	case info == nil:
		return nil
	case r.isDir && (!info.IsDir() || len(entries) > 0):
		return fix.Advise("name a new or an empty folder").Errorf("the output %s is there already", r.output)
	case r.isDir:
		return nil
	case !info.Mode().IsRegular():
		return fix.Advise("name a file; --dry-run writes nothing").Errorf("the output %s is not a regular file", r.output)
	}
	if s := k.stores.OfFile(r.written); s != nil {
		return fix.Advise("name another output").Errorf("the output %s would replace a file in %s", r.output, s.Kind)
	}
	return nil
}

// prefixOf is an environment's own folder. A virtual one may also load its base's packages, which are others' too.
func prefixOf(env *python.Env) string {
	if prefix := filepath.Dir(filepath.Dir(env.Interpreter)); files.Exists(filepath.Join(prefix, "pyvenv.cfg")) {
		return resolved(prefix)
	}
	return filepath.Dir(filepath.Dir(resolved(env.Interpreter)))
}
