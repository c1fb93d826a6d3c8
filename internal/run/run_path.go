package run

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/compiler/mirror"
	"archc/internal/edit"
	"archc/internal/fetch"
	"archc/internal/files"
	"archc/internal/list"
	"archc/plugins"
)

// freeFromMirrors changes the run paths that the host's linker has written through a mirror, in what this run made. It
// returns the files that still have one.
func (b *Build) freeFromMirrors(ctx context.Context, inv *inventory) (stillBound []string) {
	installed := b.installedFiles()
	inv.read(list.Filter(slices.Concat(installed, b.keptByPython()), b.isNewProduct), false)
	scripts := sync.OnceValue(b.installScripts)
	for _, path := range inv.paths() {
		var bound []string
		for _, binary := range inv.contentsOf(path) {
			bound = append(bound, list.Filter(binary.RunPath, isArchcs)...)
		}
		if len(bound) == 0 {
			continue
		}
		awaitsInstall := !slices.Contains(installed, files.Real(path)) &&
			strings.Contains(scripts(), filepath.Base(path)+`"`) && strings.Contains(scripts(), bound[0])
		if awaitsInstall || !b.isNew(path) || !redirectRunPaths(ctx, path) {
			stillBound = append(stillBound, path)
		}
	}
	return stillBound
}

// isArchcs reports whether a run path leads through a mirror, or into a toolkit that archc has fetched.
func isArchcs(runPath string) bool {
	return len(mirror.MentionedIn(runPath)) > 0 || slices.ContainsFunc(strings.Split(runPath, ":"), isFetched)
}

func isFetched(folder string) bool { return filepath.IsAbs(folder) && fetch.Holds(folder) }

// withoutArchcs returns a run path that needs nothing of archc's.
func withoutArchcs(runPath string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(mirror.DirectRunPath(runPath), ":"), isFetched), ":")
}

// installedFiles lists what the build folders have installed, which the gate may not judge.
func (b *Build) installedFiles() (paths []string) {
	for _, f := range plugins.Folders(b.folders()...) {
		paths = append(paths, list.Map(f.Installed, files.Real)...)
	}
	return paths
}

// keptByPython lists the files that a Python build leaves in its project, and would use again.
func (b *Build) keptByPython() []string {
	return filesUnder(list.Map(b.localProjects(), func(project string) string {
		return filepath.Join(project, "build")
	})...)
}

// redirectRunPaths reports whether a file or wheel is free of mirrors afterwards.
func redirectRunPaths(ctx context.Context, path string) bool {
	isFree := true
	_, err := edit.Rewrite(ctx, path, func(_ string, file *io.SectionReader) ([]edit.Splice, error) {
		splices, runPaths := edit.ChangeRunPaths(file, withoutArchcs)
		isFree = isFree && !slices.ContainsFunc(runPaths, isArchcs)
		return splices, nil
	})
	return err == nil && isFree && formOf(path) != archive
}

// installScripts returns the text of the scripts that change a file's run path as they install it. They fail on a file
// whose run path is not the one that it was linked with.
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
