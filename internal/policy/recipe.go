package policy

import (
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// BuiltFrom returns the folders whose build files may say how the file is built: from its own project outwards, up to
// the first Python package or crate, which drives the CMake and Make projects within it.
func (p Place) BuiltFrom() []string {
	var folders []string
	for _, project := range p.Projects {
		folders = append(folders, project.Folder)
		isThere := func(name string) bool { return has(project.Folder, name) }
		if slices.ContainsFunc([]string{"setup.py", "pyproject.toml", "Cargo.toml"}, isThere) {
			break
		}
	}
	return folders
}

var importedModule = text.Pattern(`(?m)^\s*(?:from|import) +([A-Za-z_][\w.]*)`)

// Recipe returns the text of the files that say how the project in a folder builds, with the project's modules that its
// setup.py imports.
func Recipe(folder string) string {
	read := func(name string) string { return string(readBuildFile(folder, name)) }
	names := []string{"build.rs", ".cargo/config.toml"}
	for _, file := range buildFiles {
		if !file.isProse {
			names = append(names, file.name)
		}
	}
	for _, imported := range importedModule().FindAllStringSubmatch(read("setup.py"), -1) {
		names = append(names, strings.ReplaceAll(imported[1], ".", "/")+".py")
	}
	return strings.Join(list.Map(names, read), "\n")
}
