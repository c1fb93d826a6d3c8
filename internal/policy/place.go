package policy

// This file finds the project that a file belongs to, so that a policy's patterns apply where its author meant.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Place is a file and the projects around it.
type Place struct {
	Path     string    // absolute
	Root     string    // no pattern reaches this folder's own name, or those above it
	Projects []Project // the innermost first
}

// Project is the top folder of a project.
type Project struct {
	Folder   string   `json:"folder"`
	Packages []string `json:"packages,omitempty"` // the names that its build files give it
}

// Names lists all that a project goes by: its packages and its folder.
func (p Project) Names() []string { return append(slices.Clone(p.Packages), filepath.Base(p.Folder)) }

// PlaceOf locates a file that a command in workFolder names. The policy in policyFile, which may be "", speaks for the folder
// that it lies in, and for nothing above that.
//
// The root is the outermost project, as a part of one may have build files of its own. Without any, it is the folder
// that holds both the file and the command.
func PlaceOf(path, workFolder, policyFile string) Place {
	p := Place{Path: path}
	for _, dir := range files.Upward(filepath.Dir(path)) {
		if isShared(dir) {
			break
		}
		holdsPolicy := policyFile != "" && files.IsSame(dir, filepath.Dir(policyFile))
		if project, ok := projectIn(dir); ok || holdsPolicy {
			p.Projects, p.Root = append(p.Projects, project), dir
		}
		if holdsPolicy {
			break
		}
	}
	if p.Root == "" {
		p.Root = commonFolder(path, workFolder)
	}
	return p
}

// isShared reports whether a folder holds everybody's or all of the user's things, so that a stray Makefile or a
// repository of dotfiles does not make it a project.
func isShared(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Dir(dir) || slices.ContainsFunc([]string{home, os.TempDir(), "/tmp"}, func(shared string) bool {
		return files.IsSame(dir, shared)
	})
}

func commonFolder(path, workFolder string) string {
	common, _ := list.Find(files.Upward(workFolder), func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
	return common
}
