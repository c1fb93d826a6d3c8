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
	name  string // as it was typed
	place string // see placeOf
	isDir bool

	output      string // as it is shown; empty if the root's files are replaced
	outputPlace string
	isWritten   bool // the output is there by now
}

func (r *root) holds(place string) bool { return filepath.IsLocal(nameIn(r.place, place)) }

func anyHolds(roots []*root, place string) bool {
	return slices.ContainsFunc(roots, func(r *root) bool { return r.holds(place) })
}

// isLink reports whether the root is only another name for a file.
func (r *root) isLink() bool { return !r.isDir && entryOf(r.name) != r.place }

// copyOf returns where one of the root's places lies in the output.
func (r *root) copyOf(place string) string {
	return filepath.Join(r.outputPlace, nameIn(r.place, place))
}

// wouldAlter reports whether editing the root's files in a store would alter that store, or a whole copy of it.
func (r *root) wouldAlter(s *store.Store) bool {
	copiesStore := r.holds(s.Top) && s.Top != r.place
	return r.output == "" || copiesStore
}

// findRoots returns a root for each of the scan's arguments, and fails if an output would destroy anything.
func (e *editor) findRoots() (roots []*root, err error) {
	for _, path := range e.Paths {
		roots = append(roots, &root{name: path, place: e.placeOf(path), isDir: files.IsDir(path)})
	}
	if e.Output != "" {
		for _, r := range roots {
			r.output = e.outputOf(r)
			r.outputPlace = e.placeOf(r.output)
			if err := e.checkOutput(r, roots); err != nil {
				return nil, err
			}
		}
	}
	if e.Python != nil {
		roots = append(roots, &root{name: e.Python.Interpreter, place: prefixOf(e.Python), isDir: true})
	}
	return roots, nil
}

// outputOf puts several roots, or a file for which a folder is named, into that folder under their own names.
func (e *editor) outputOf(r *root) string {
	namesFolder := files.IsDir(e.Output) || strings.HasSuffix(e.Output, "/")
	isFileIntoFolder := namesFolder && !r.isDir
	if len(e.Paths) > 1 || isFileIntoFolder {
		abs, _ := filepath.Abs(r.name)
		return filepath.Join(e.Output, filepath.Base(abs))
	}
	return e.Output
}

func (e *editor) checkOutput(r *root, all []*root) error {
	bad := func(why, advice string) error {
		return fix.Advise("%s", advice).Errorf("the output %s %s", r.output, why)
	}
	info, _ := os.Stat(r.outputPlace)
	switch {
	case slices.ContainsFunc(all, func(in *root) bool { return in.place == r.outputPlace }):
		return bad("is an input", "pass --in-place to replace it, or name another output")
	case anyHolds(all, r.outputPlace):
		return bad("lies inside an input", "name an output outside that folder")
	case slices.ContainsFunc(all, func(other *root) bool { return other != r && other.output == r.output }):
		return fix.Advise("edit them one at a time").Errorf("two inputs would both be written to %s", r.output)
	case info == nil:
	case r.isDir:
		if entries, _ := os.ReadDir(r.outputPlace); !info.IsDir() || len(entries) > 0 {
			return bad("is there already", "name a new or an empty folder")
		}
	case !info.Mode().IsRegular():
		return bad("is not a regular file", "name a file; --dry-run writes nothing")
	default:
		if s := e.stores.OfFile(r.outputPlace); s != nil {
			return bad("would replace a file in "+s.Kind, "name another output")
		}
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
