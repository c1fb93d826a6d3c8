// Package loader works out which libraries the dynamic loader of Linux would load for a file, and what it would then
// miss. It follows ld.so(8), and runs nothing that it reads.
package loader

import (
	"os"
	"strings"
	"sync"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/text"
)

// System is where a machine's loader looks. It may be used from several goroutines.
type System struct {
	libraryPath, preload []string
	cached               func() map[string][]string // what ldconfig has found, by name
	objects              sync.Map                   // a func() *object for each real path
}

// Here is this machine, with this process's variables.
func Here() *System {
	s := &System{cached: sync.OnceValue(askLdconfig)}
	if path := os.Getenv("LD_LIBRARY_PATH"); path != "" {
		s.libraryPath = strings.Split(strings.ReplaceAll(path, ";", ":"), ":")
	}
	s.preload = strings.Fields(strings.ReplaceAll(os.Getenv("LD_PRELOAD"), ":", " "))
	return s
}

var cachedLibrary = text.Pattern(`(?m)^\t(\S+) \(.*\) => (.+)$`)

func askLdconfig() map[string][]string {
	listed, _ := host.Ask("/sbin/ldconfig", "-p") // without it, the usual folders are all that there is
	paths := map[string][]string{}
	for _, m := range cachedLibrary().FindAllStringSubmatch(listed, -1) {
		paths[m[1]] = append(paths[m[1]], m[2])
	}
	return paths
}

// object reads a file once, however many links lead to it. It returns nil for a file that cannot be loaded.
func (s *System) object(path string) *object {
	if !files.Exists(path) {
		return nil
	}
	real := files.Real(path)
	stored, _ := s.objects.LoadOrStore(real, sync.OnceValue(func() *object { return readObject(real) }))
	read, _ := stored.(func() *object)
	return read()
}

// usualFolders are the folders that Debian's loader and Red Hat's search last.
func usualFolders() []string {
	multiarch := string(host.CPU()) + "-linux-gnu"
	return []string{"/lib/" + multiarch, "/usr/lib/" + multiarch, "/lib64", "/usr/lib64", "/lib", "/usr/lib"}
}

// LibraryPath lists the folders of LD_LIBRARY_PATH.
func (s *System) LibraryPath() []string { return s.libraryPath }
