package plugins

import (
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/python"
	"archc/internal/text"
)

var (
	requirementName = text.Pattern(`^([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@ ])`)
	archiveName     = text.Pattern(`^(.+?)-\d.*\.(?:whl|zip|tar\.\w+)$`)
	declaredName    = text.Pattern(`(?m)(?:^|[(,])\s*(?:name|PACKAGE_NAME)\s*=\s*["']([\w.-]+)["']`)
)

// Require notes a requirement's name in a step, and its path if it is local.
func Require(s *Step, c Command, word string) {
	path, _, _ := strings.Cut(word, "[")
	name := ""
	if m := archiveName().FindStringSubmatch(filepath.Base(path)); m != nil {
		name = m[1]
	}
	switch m := requirementName().FindStringSubmatch(word); {
	case word == "":
	case strings.ContainsAny(path, "./") && files.Exists(c.Abs(path)):
		AddProject(s, c.Abs(path))
		if m := declaredName().FindStringSubmatch(Recipe(c.Abs(path))); m != nil {
			name = m[1]
		}
	case m != nil:
		name = m[1]
	case name == "" && strings.Contains(word, "://"): // git+https://host/owner/name.git@tag
		base, _, _ := strings.Cut(filepath.Base(word), "@")
		name = strings.TrimSuffix(base, ".git")
	}
	if name != "" {
		s.Named = append(s.Named, python.NormalName(name))
	}
}

// AddProject notes a local project in a step, with the folders that its back end may build in.
func AddProject(s *Step, path string) {
	s.Local = append(s.Local, path)
	s.Nested = append(s.Nested, filepath.Join(path, "build"), filepath.Join(path, "_skbuild"))
}
