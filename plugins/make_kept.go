package plugins

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

var (
	ruleLine    = text.Pattern(`(?m)^([\w./-]+) *:([^=:\n;#]*)(?:[;#].*)?$`)
	includeLine = text.Pattern(`(?m)^[-s]?include +(.*)$`)
)

// remakingAll returns the flags that make a folder's Makefile run every rule. They spare the files that it creates once
// and that people then edit, such as a config.mk: those that it includes, and those that depend on nothing.
func remakingAll(dir string, stale []string) []string {
	content, _ := files.ReadRegular(filepath.Join(dir, makefile), 1<<20)
	var included []string
	for _, m := range includeLine().FindAllStringSubmatch(string(content), -1) {
		included = append(included, strings.Fields(m[1])...)
	}
	var once, dependent []string
	for _, m := range ruleLine().FindAllStringSubmatch(string(content), -1) {
		if needs, _, _ := strings.Cut(m[2], "|"); strings.TrimSpace(needs) == "" || slices.Contains(included, m[1]) {
			once = append(once, m[1])
		} else {
			dependent = append(dependent, m[1])
		}
	}
	flags := []string{"-B"}
	for _, name := range list.Distinct(once) {
		if path := filepath.Join(dir, name); isText(path) && !slices.Contains(stale, path) && !slices.Contains(dependent, name) {
			flags = append(flags, "--old-file="+name)
		}
	}
	return flags
}

// isText reports whether a file is one that people could have edited. An empty one only marks a step as done.
func isText(path string) bool {
	content, err := files.ReadRegular(path, 1<<20)
	return err == nil && len(content) > 0 && !slices.Contains(content, 0)
}
