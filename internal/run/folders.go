package run

import (
	"path/filepath"
	"slices"

	"archc/compiler/mirror"
	"archc/internal/list"
	"archc/plugins"
)

// workedIn lists the build folders in which the shim ran.
func (b *Build) workedIn() []string {
	var folders []string
	for _, e := range b.events {
		if folder, ok := mirror.BuildFolder(e.Dir); ok {
			folders = append(folders, folder)
		}
	}
	return list.Distinct(folders)
}

// ownFolders lists the build folders that the command names. A step may build in a subfolder of one, but a folder
// that it is about to configure is not part of any above it.
func (b *Build) ownFolders() []string {
	var folders []string
	for _, s := range b.steps {
		if s.Folder == "" {
			continue
		}
		folder, found := mirror.BuildFolder(s.Folder)
		isAboveNewFolder := folder != s.Folder && s.Makes == plugins.Nothing
		if found && !isAboveNewFolder {
			folders = append(folders, folder)
		}
	}
	return folders
}

// folders lists all that the command is known to build in, with those of sub-builds and of Python's back ends.
func (b *Build) folders() []string {
	roots := b.ownFolders()
	folders := slices.Concat(roots, b.memory.Folders)
	for _, s := range b.steps {
		roots = append(roots, s.Nested...)
	}
	for _, path := range filesUnder(roots...) {
		if filepath.Base(path) == mirror.StampFile {
			folders = append(folders, filepath.Dir(path))
		}
	}
	return list.Distinct(folders)
}

// pinFolders lets later builds, without `archc run`, keep this run's policy in a folder that is fixed to a mirror.
func (b *Build) pinFolders() {
	for _, f := range plugins.Folders(slices.Concat(b.ownFolders(), b.workedIn())...) {
		if _, ok := mirror.Of(f.Compiler); ok {
			_ = mirror.PinFolder(f.Path, f.Compiler, b.env.Pins) // else they keep the policy that they had
		}
	}
}
