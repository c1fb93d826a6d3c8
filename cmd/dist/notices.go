package main

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	noticesFile = "THIRD-PARTY-NOTICES.txt"
	// likeGo is a module with the same licence as Go. Some distributions move Go's own copy out of its folder.
	likeGo = "golang.org/x/sys"
)

var isNotice = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)(\.txt|\.md)?$`)

// gatherNotices returns the licences of all that is linked into the program. It fails if a package has none.
func gatherNotices() ([]byte, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Version}}\t{{.Dir}}\t{{$.ImportPath}}\n{{end}}{{end}}"
	var listing []byte
	for _, p := range platforms {
		packages, err := p.goCommand("list", "-deps", "-f", format, "./cmd/archc").Output()
		if err != nil {
			return nil, fmt.Errorf("listing the dependencies: %w", err)
		}
		listing = append(listing, packages...)
	}
	paths := map[string]string{} // by heading
	for line := range strings.Lines(string(listing)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		module, version, root, pkg := fields[0], fields[1], fields[2], fields[3]
		names := noticesAbove(root, "."+strings.TrimPrefix(pkg, module))
		if len(names) == 0 {
			return nil, fmt.Errorf("%s has no licence file", pkg)
		}
		for _, name := range names {
			paths[module+" "+version+": "+name] = filepath.Join(root, name)
			if module == likeGo {
				paths["Go's runtime and standard library: "+name] = filepath.Join(root, name)
			}
		}
	}
	all := []byte("archc includes the following software, under these terms.\n")
	for _, heading := range slices.Sorted(maps.Keys(paths)) {
		terms, err := os.ReadFile(paths[heading])
		if err != nil {
			return nil, err
		}
		all = fmt.Appendf(all, "\n\n==== %s ====\n\n%s", heading, terms)
	}
	return all, nil
}

// noticesAbove lists the licence files in a package's folder and above it, by their paths from its module's root.
func noticesAbove(root, folder string) []string {
	var names []string
	for folder = path.Clean(folder); ; folder = path.Dir(folder) {
		entries, _ := os.ReadDir(filepath.Join(root, folder))
		for _, e := range entries {
			if isNotice.MatchString(e.Name()) {
				names = append(names, path.Join(folder, e.Name()))
			}
		}
		if folder == "." {
			return names
		}
	}
}
