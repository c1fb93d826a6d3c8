package plugins

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// requirementsOf lists the requirements on an installer's line, and in the files that the line names.
func requirementsOf(verb string, c command) []string {
	requirements := c.operands(pythonValued...)
	paths := c.options("-r", "--requirement", "--requirements")
	if verb == "sync" { // the operands of `uv pip sync` are files
		paths = append(paths, requirements...)
		requirements = nil
	}
	for _, word := range slices.Concat(c.options("--editable", "-e"), requirementsIn(list.Map(paths, c.abs))) {
		if !slices.Contains(requirements, word) {
			requirements = append(requirements, word)
		}
	}
	return requirements
}

// requirementsIn reads files of requirements, and the files that they name in turn.
func requirementsIn(paths []string) []string {
	const mostFiles = 100 // they may name each other
	var requirements []string
	for i := 0; i < min(len(paths), mostFiles); i++ {
		content := text.Decode([]byte(ReadText(paths[i])))
		for line := range strings.Lines(string(content)) {
			entry := command{args: strings.Fields(line), dir: filepath.Dir(paths[i])}
			if nested := entry.option("-r", "--requirement"); nested != "" && !strings.HasPrefix(entry.args[0], "#") {
				paths = append(paths, entry.abs(nested))
			}
			requirement, _ := entry.verb(pythonValued...)
			requirements = append(requirements, requirement)
		}
	}
	return requirements
}

// The patterns that find a distribution's name.
var (
	nameInRequirement = text.Pattern(`^([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@ ])`)
	nameInArchive     = text.Pattern(`^(.+?)-\d.*\.(?:whl|zip|tar\.\w+)$`)
	nameInRecipe      = text.Pattern(`(?m)(?:^|[(,])\s*(?:name|PACKAGE_NAME)\s*=\s*["']([\w.-]+)["']`)
)

// addRequirement notes a requirement's name in a step, and its path if it is local.
func (s *Step) addRequirement(c command, requirement string) {
	path, _, _ := strings.Cut(requirement, "[")
	name := captured(nameInArchive, filepath.Base(path))
	if strings.ContainsAny(path, "./") && files.Exists(c.abs(path)) {
		s.addProject(c.abs(path))
		name = cmp.Or(captured(nameInRecipe, Recipe(c.abs(path))), name)
	} else {
		name = cmp.Or(captured(nameInRequirement, requirement), name, nameInURL(requirement))
	}
	if name != "" {
		s.Named = append(s.Named, python.NormalName(name))
	}
}

// nameInURL finds the name in a requirement such as git+https://host/owner/name.git@tag.
func nameInURL(requirement string) string {
	if !strings.Contains(requirement, "://") {
		return ""
	}
	repository, _, _ := strings.Cut(filepath.Base(requirement), "@")
	return strings.TrimSuffix(repository, ".git")
}

// addProject notes a local project in a step, with the folders that its back end may build in.
func (s *Step) addProject(path string) {
	s.Local = append(s.Local, path)
	s.Nested = append(s.Nested, filepath.Join(path, "build"), filepath.Join(path, "_skbuild"))
}
