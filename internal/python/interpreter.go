package python

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

// throughPyenv returns the program that a pyenv shim would start.
func throughPyenv(path string) string {
	root := prefixOf(path)
	if filepath.Base(filepath.Dir(path)) != "shims" || !files.IsDir(filepath.Join(root, "versions")) {
		return path
	}
	versions := strings.ReplaceAll(os.Getenv("PYENV_VERSION"), ":", " ")
	cwd, _ := os.Getwd()
	for _, dir := range files.Upward(cwd) {
		versions = cmp.Or(versions, readIn(dir, ".python-version"))
	}
	for version := range strings.FieldsSeq(cmp.Or(versions, readIn(root, "version"))) {
		if program := filepath.Join(root, "versions", version, "bin", filepath.Base(path)); files.Exists(program) {
			return program
		}
	}
	return path
}

// OfScript returns the interpreter that runs a script such as pip.
func OfScript(script string) (string, bool) {
	path, err := exec.LookPath(script)
	if err != nil {
		return "", false
	}
	f, err := os.Open(throughPyenv(path))
	if err != nil {
		return "", false
	}
	defer func() { _ = f.Close() }()
	lines := bufio.NewScanner(f)
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "#!") {
		return "", false
	}
	words := strings.Fields(lines.Text()[2:])
	if i := slices.IndexFunc(words, IsInterpreter); i >= 0 {
		return words[i], true
	}
	// Where the path is too long for the first line, pip starts the interpreter through sh.
	beside := filepath.Join(filepath.Dir(files.Real(path)), "python")
	return beside, lines.Scan() && strings.HasPrefix(lines.Text(), "'''exec'") && files.Exists(beside)
}

var interpreterName = text.Pattern(`^python[\d.]*t?$`)

// IsInterpreter reports whether a program's name is Python's.
func IsInterpreter(program string) bool { return interpreterName().MatchString(filepath.Base(program)) }
