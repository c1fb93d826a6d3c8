package run

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/compiler"
	"archc/compiler/mirror"
	"archc/internal/edit"
	"archc/internal/files"
	"archc/internal/list"
	"archc/plugins"
)

// freeFromMirrors changes the run paths that the host's linker has written through a mirror, in what this run made. It
// returns the files that still have one.
func (b *Build) freeFromMirrors(ctx context.Context, shelves ...*shelf) (stillBound []string) {
	copies, installed := newShelf(), b.installedFiles()
	isNewProduct := func(path string) bool { return formOf(path) == product && b.isNew(path) }
	copies.read(list.Filter(slices.Concat(installed, b.keptByPython()), isNewProduct))
	isInStore := func(dir string) bool { return mirror.MentionedIn(dir) != nil }
	installers := sync.OnceValue(b.installScripts)
	var seen []string
	for _, s := range append(shelves, copies) {
		for _, path := range slices.Sorted(maps.Keys(s.byPath)) {
			bound := list.Filter(s.of(path).runPath, isInStore)
			if len(bound) == 0 || slices.Contains(seen, path) {
				continue
			}
			seen = append(seen, path)
			isExpected := !slices.Contains(installed, files.Real(path)) &&
				strings.Contains(installers(), filepath.Base(path)+`"`) && strings.Contains(installers(), bound[0])
			if isExpected || !b.isNew(path) || !redirectRunPaths(ctx, path, isInStore) {
				stillBound = append(stillBound, path)
			}
		}
	}
	return stillBound
}

// installedFiles lists what the build folders have installed, which the gate may not judge.
func (b *Build) installedFiles() []string {
	var paths []string
	for _, f := range plugins.Folders(b.folders()...) {
		paths = append(paths, list.Map(f.Installed, files.Real)...)
	}
	return paths
}

// keptByPython lists the files that a Python build leaves in its project, and would use again.
func (b *Build) keptByPython() []string {
	var paths []string
	for _, s := range b.steps {
		for _, project := range list.Filter(s.Local, files.IsDir) {
			paths = append(paths, filesUnder(filepath.Join(project, "build"))...)
		}
	}
	return paths
}

// redirectRunPaths reports whether a file or wheel is free of mirrors afterwards.
func redirectRunPaths(ctx context.Context, path string, isInStore func(string) bool) bool {
	isFree := true
	_, err := edit.Rewrite(ctx, path, func(_ string, file *io.SectionReader) ([]edit.Splice, error) {
		splices, runPaths := edit.ChangeRunPaths(file, compiler.WithoutMirrors)
		isFree = isFree && !slices.ContainsFunc(runPaths, isInStore)
		return splices, nil
	})
	return err == nil && isFree && formOf(path) != archive
}

// installScripts returns the text of the scripts that change a file's run path as they install it. They fail on a file
// that has another than the one that it was linked with.
func (b *Build) installScripts() string {
	var all strings.Builder
	for _, f := range plugins.Folders(b.folders()...) {
		if f.InstallScript == "" {
			continue
		}
		for _, path := range filesUnder(f.Path) {
			if filepath.Base(path) == f.InstallScript {
				script, _ := files.ReadRegular(path, 1<<26)
				all.Write(script)
			}
		}
	}
	return all.String()
}
