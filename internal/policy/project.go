package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

// Project is the top folder of a project.
type Project struct {
	Folder   string   `json:"folder"`
	Packages []string `json:"packages,omitempty"` // the names that its build files give it
}

// Names lists all that a project goes by: its packages and its folder.
func (p Project) Names() []string { return append(slices.Clone(p.Packages), filepath.Base(p.Folder)) }

// buildFile is a file that marks the top of a project.
type buildFile struct {
	name string
	// packageName finds the project's name in the file.
	packageName func() *regexp.Regexp
	// isInEveryFolder says that subfolders have such a file too, so that it marks a project only if it names one.
	isInEveryFolder bool
	// isProse says that the file only describes the project.
	isProse bool
}

var nameInTOML = text.Pattern(
	`(?m)^\[(?:project|package|tool\.poetry)\]\s*\n(?:[^\[\n].*\n|\n)*?name\s*=\s*["']([\w.-]+)["']`)

var buildFiles = []buildFile{
	{name: "PKG-INFO", isProse: true, packageName: text.Pattern(`(?m)^Name: *([\w.-]+)`)},
	{name: "pyproject.toml", packageName: nameInTOML},
	{name: "setup.py", packageName: text.Pattern(`\bsetup\((?:[^()]|\([^()]*\))*?\bname\s*=\s*["']([\w.-]+)["']`)},
	{name: "Cargo.toml", packageName: nameInTOML},
	{name: "CMakeLists.txt", packageName: text.Pattern(`(?im)^\s*project\s*\(\s*"?([\w.-]*)`), isInEveryFolder: true},
	{name: "meson.build", packageName: text.Pattern(`(?m)^project\s*\(\s*'([\w.-]*)`), isInEveryFolder: true},
	{name: "Makefile"},
}

// readBuildFile returns nothing for a file that cannot be read.
func readBuildFile(dir, name string) []byte {
	const maxSize = 1 << 22
	content, _ := files.ReadRegular(filepath.Join(dir, name), maxSize)
	return content
}

func has(dir, name string) bool { return files.Exists(filepath.Join(dir, name)) }

// projectIn reports whether a folder is the top of a project.
func projectIn(dir string) (project Project, isTop bool) {
	project.Folder = dir
	isTop = isCheckout(dir)
	for _, file := range buildFiles {
		if !has(dir, file.name) {
			continue
		}
		name, declaresOne := file.nameIn(dir)
		isTop = isTop || declaresOne || !file.isInEveryFolder
		if name != "" {
			project.Packages = append(project.Packages, name)
		}
	}
	if has(dir, "setup.py") {
		project.Packages = append(project.Packages, eggNames(dir)...)
	}
	return project, isTop
}

// nameIn reads the project that the build file in a folder declares. The name is empty if the build computes it.
func (f buildFile) nameIn(dir string) (name string, declaresOne bool) {
	if f.packageName == nil {
		return "", false
	}
	match := f.packageName().FindSubmatch(readBuildFile(dir, f.name))
	if len(match) == 0 {
		return "", false
	}
	return string(match[1]), true
}

// isCheckout reports whether a folder is the top of a git checkout. uv puts an empty .git into its cache, which is no
// checkout.
func isCheckout(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err != nil {
		return false
	}
	return info.IsDir() || info.Size() > 0
}

// eggNames reads the name that a setup.py computes from what setuptools has written beside it.
func eggNames(dir string) []string {
	var names []string
	for _, folder := range []string{dir, filepath.Join(dir, "src")} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if name, isEgg := strings.CutSuffix(entry.Name(), ".egg-info"); isEgg {
				names = append(names, name)
			}
		}
	}
	return names
}
