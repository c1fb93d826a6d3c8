package loader

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
)

// Library is a file as one process has it.
type Library struct {
	Path          string // by which it was found; not cleaned, as ".." after a link leads elsewhere
	OnLibraryPath bool
	Hides         *Library // which would have been found, were this library not on LD_LIBRARY_PATH
	IsOwn         bool     // its user's run path leads to it

	*object
	name string   // that was asked for
	user *Library // the first to need it
}

// Real is the library's path with no links.
func (l *Library) Real() string { return l.real }

// Name is the name by which other files ask for the library.
func (l *Library) Name() string { return cmp.Or(l.soname, filepath.Base(l.Path)) }

// Defines reports whether the library has a symbol of this name.
func (l *Library) Defines(name string) bool { return len(l.symbols().defined[name]) > 0 }

// Offers reports whether the library has symbols of a version, such as GLIBCXX_3.4.32.
func (l *Library) Offers(version string) bool { return slices.Contains(l.symbols().offers, version) }

// Folder is the folder that the library was found in.
func (l *Library) Folder() string {
	return cmp.Or(l.Path[:max(0, strings.LastIndex(l.Path, "/"))], ".")
}

// find looks for a library that another needs, and returns nil if there is none. The order is: DT_RPATH,
// LD_LIBRARY_PATH, DT_RUNPATH, ldconfig's cache, the usual folders, and the program's Fallback.
func (p *Process) find(name string, user *Library) *Library {
	first := func(paths []string) *Library {
		for _, path := range paths {
			if o := p.system.object(path); o != nil && user.canLoad(o) {
				return &Library{Path: path, object: o, name: name, user: user}
			}
		}
		return nil
	}
	in := func(folders []string) *Library { return first(pathsIn(folders, name)) }
	if strings.Contains(name, "/") {
		return first(user.expand([]string{name}))
	}
	if found := in(user.inheritedPath()); found != nil {
		return found
	}
	later := in(user.runPath()) // what is found if LD_LIBRARY_PATH has nothing
	if later != nil {
		later.IsOwn = true
	} else {
		later = cmp.Or(first(p.system.cached()[name]), in(usualFolders()), in(p.Fallback))
	}
	found := in(p.program.expand(p.system.libraryPath))
	if found == nil {
		return later
	}
	found.OnLibraryPath = true
	if later != nil && later.object != found.object {
		found.Hides = later
	}
	return found
}

// damaged returns a file of that name on the user's paths which is no sound library, or "".
func (p *Process) damaged(name string, user *Library) string {
	folders := slices.Concat(user.inheritedPath(), p.program.expand(p.system.libraryPath), user.runPath())
	path, _ := list.Find(pathsIn(folders, name), func(path string) bool {
		return files.Exists(path) && p.system.object(path) == nil
	})
	return path
}

// pathsIn joins a name to each folder as the loader does: nothing is cleaned, and an empty folder is the current one.
func pathsIn(folders []string, name string) []string {
	return list.Map(folders, func(folder string) string { return cmp.Or(folder, ".") + "/" + name })
}

// runPath is the library's DT_RUNPATH. A script has none.
func (l *Library) runPath() []string {
	if l.object == nil {
		return nil
	}
	return l.expand(l.runpath)
}

// inheritedPath is the DT_RPATH of the library and of the files that led to it. A DT_RUNPATH turns a DT_RPATH off.
func (l *Library) inheritedPath() []string {
	if l.object != nil && len(l.runpath) > 0 {
		return nil
	}
	var folders []string
	for ; l != nil; l = l.user {
		if l.object != nil && len(l.runpath) == 0 {
			folders = append(folders, l.expand(l.rpath)...)
		}
	}
	return folders
}

// expand fills in the loader's own variables. $LIB depends on the distribution, so it stands for each of its values.
func (l *Library) expand(paths []string) []string {
	cpu := string(host.CPU())
	var all []string
	for _, path := range paths {
		for _, lib := range []string{"lib/" + cpu + "-linux-gnu", "lib64"} {
			variables := strings.NewReplacer(
				"$ORIGIN", l.Folder(), "${ORIGIN}", l.Folder(),
				"$PLATFORM", cpu, "${PLATFORM}", cpu,
				"$LIB", lib, "${LIB}", lib)
			all = append(all, variables.Replace(path))
		}
	}
	return slices.Compact(all)
}
