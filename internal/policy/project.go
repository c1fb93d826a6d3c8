package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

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

var nameInTOML = text.Pattern(`(?m)^\[(?:project|package|tool\.poetry)\]\s*\n(?:[^\[\n].*\n|\n)*?name\s*=\s*["']([\w.-]+)["']`)

var buildFiles = []buildFile{
	{name: "PKG-INFO", isProse: true, packageName: text.Pattern(`(?m)^Name: *([\w.-]+)`)},
	{name: "pyproject.toml", packageName: nameInTOML},
	{name: "setup.py", packageName: text.Pattern(`\bsetup\((?:[^()]|\([^()]*\))*?\bname\s*=\s*["']([\w.-]+)["']`)},
	{name: "Cargo.toml", packageName: nameInTOML},
	{name: "CMakeLists.txt", packageName: text.Pattern(`(?im)^\s*project\s*\(\s*"?([\w.-]*)`), isInEveryFolder: true},
	{name: "meson.build", packageName: text.Pattern(`(?m)^project\s*\(\s*'([\w.-]*)`), isInEveryFolder: true},
	{name: "Makefile"},
}

const maxBuildFile = 1 << 22

// projectIn reports whether a folder is the top of a project.
func projectIn(dir string) (Project, bool) {
	project, isTop := Project{Folder: dir}, isCheckout(dir)
	for _, file := range buildFiles {
		path := filepath.Join(dir, file.name)
		if !files.Exists(path) {
			continue
		}
		name, declaresOne := file.nameIn(path)
		isTop = isTop || declaresOne || !file.isInEveryFolder
		if name != "" {
			project.Packages = append(project.Packages, name)
		}
	}
	if files.Exists(filepath.Join(dir, "setup.py")) {
		project.Packages = append(project.Packages, eggNames(dir)...)
	}
	return project, isTop
}

func (f buildFile) nameIn(path string) (name string, found bool) {
	if f.packageName == nil {
		return "", false
	}
	content, _ := files.ReadRegular(path, maxBuildFile)
	match := f.packageName().FindSubmatch(content)
	if match == nil {
		return "", false
	}
	return string(match[1]), true
}

// isCheckout reports whether a folder is the top of a git checkout. uv puts an empty .git into its cache, which is none.
func isCheckout(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (info.IsDir() || info.Size() > 0)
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
