package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Place is a file and the projects around it, which is what a rule is matched against.
type Place struct {
	Path     string    // absolute
	Root     string    // no pattern reaches this folder's own name, or the folders above it
	Projects []Project // the innermost first
}

// Locate finds the projects around a file that a command in workFolder names. The policy's file speaks for the folder
// that it lies in, and for nothing above that folder.
//
// The root is the outermost project, as a part of a project may have build files of its own. Without any project, it is
// the folder that holds both the file and the command.
func (p *Policy) Locate(path, workFolder string) Place {
	place := Place{Path: path}
	for _, dir := range files.Upward(filepath.Dir(path)) {
		if isShared(dir) {
			break
		}
		isLast := p.liesIn(dir)
		if project, isTop := projectIn(dir); isTop || isLast {
			place.Projects = append(place.Projects, project)
			place.Root = dir
		}
		if isLast {
			break
		}
	}
	if place.Root == "" {
		place.Root = commonFolder(path, workFolder)
	}
	return place
}

// Around finds the projects around a folder.
func (p *Policy) Around(folder string) Place {
	return p.Locate(filepath.Join(folder, FileName), folder)
}

// Root returns the folder at which patterns stop for the files of the project around a folder.
func (p *Policy) Root(workFolder string) string { return p.Around(workFolder).Root }

// liesIn reports whether the policy has a file, which is in this very folder.
func (p *Policy) liesIn(dir string) bool {
	return p.File != "" && files.IsSame(dir, filepath.Dir(p.File))
}

// isShared reports whether a folder holds everybody's or all of the user's things, so that a stray Makefile or a
// repository of dotfiles does not make it a project.
func isShared(dir string) bool {
	home, _ := os.UserHomeDir()
	isDir := func(shared string) bool { return files.IsSame(dir, shared) }
	return dir == filepath.Dir(dir) || slices.ContainsFunc([]string{home, os.TempDir(), "/tmp"}, isDir)
}

// commonFolder returns the innermost folder that holds path, and is folder or above it; or "" if only "/" does.
func commonFolder(path, folder string) string {
	holdsPath := func(dir string) bool { return strings.HasPrefix(path, filepath.ToSlash(dir)+"/") }
	common, _ := list.Find(files.Upward(folder), holdsPath)
	return filepath.ToSlash(common)
}
