package plugins

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// makePlugin knows Make. Its variables are those that hand-written Makefiles tend to read.
var makePlugin = plugin{
	program:   "g?make",
	step:      makeStep,
	variables: Variables{Home: []string{"CUDAPATH"}, Compiler: []string{"NVCC"}, HostTools: []string{"CROSS_COMPILE"}},
	folder: func(dir string) (Folder, bool) {
		path := filepath.Join(dir, makefile)
		return Folder{Tool: "Make", HostTools: []string{path}}, files.Exists(path)
	},
	redo:    makeRedo,
	rebuild: makeRebuild,
}

const makefile = "Makefile"

func makeStep(c command) Step {
	operands := c.operands("-C", "--directory", "-f", "--file", "--makefile", "-I", "-W", "-o")
	s := goalsStep("make", c.abs(c.option("-C", "--directory")), operands)
	s.Recursive = true
	if c.has("-n", "-t", "--dry-run") {
		s.Makes = Nothing
	}
	return s
}

// makeRedo has make run every rule. It also serves a script that seems to run make, by a variable that every make
// reads.
func makeRedo(s Step, stale []string) (Redo, bool) {
	r := Redo{Env: "MAKEFLAGS=-B", IsDone: os.Getenv("MAKEFLAGS") == "-B"}
	if s.Tool == "make" {
		r.Args = remakeFlags(s.Folder, stale)
		r.IsDone = r.IsDone || command{args: s.Args}.has("-B", "--always-make")
		return r, true
	}
	var dirs []string
	for _, path := range stale {
		dirs = append(dirs, foldersWith(makefile, filepath.Dir(path))...)
	}
	// The variable cannot spare a file, so it does only where -B is the one flag needed.
	sparesNothing := func(dir string) bool { return len(remakeFlags(dir, stale)) == 1 }
	return r, s.Makes == Anything && len(dirs) > 0 && list.Every(list.Distinct(dirs), sparesNothing)
}

// generatedMakefile matches a Makefile whose opening comment says that a tool wrote it.
var generatedMakefile = text.Pattern(`(?i)\A(?:#.*\n|\s)*#.*generated`)

// makeRebuild looks for a hand-written Makefile that names the file, beside it or one folder up.
func makeRebuild(file string) []string {
	beside := filepath.Dir(file)
	for _, dir := range []string{beside, filepath.Dir(beside)} {
		content := ReadText(filepath.Join(dir, makefile))
		if strings.Contains(content, filepath.Base(file)) && !generatedMakefile().MatchString(content) {
			return slices.Concat([]string{"make"}, remakeFlags(dir, []string{file}), []string{"-C", dir})
		}
	}
	return nil
}

// remakeFlags returns the flags that make a folder's Makefile run every rule. They spare the files that it creates
// once and that people then edit, such as a config.mk.
func remakeFlags(dir string, stale []string) []string {
	flags := []string{"-B"}
	for _, name := range madeOnce(ReadText(filepath.Join(dir, makefile))) {
		if path := filepath.Join(dir, name); isEditable(path) && !slices.Contains(stale, path) {
			flags = append(flags, "--old-file="+name)
		}
	}
	return flags
}

var (
	makeRule    = text.Pattern(`(?m)^([\w./-]+) *:([^=:\n;#]*)(?:[;#].*)?$`)
	makeInclude = text.Pattern(`(?m)^[-s]?include +(.*)$`)
)

// madeOnce returns the files that a Makefile creates once: it has a rule for them, and either it includes them or no
// rule makes them depend on anything.
func madeOnce(content string) []string {
	var included, once, dependent []string
	for _, include := range makeInclude().FindAllStringSubmatch(content, -1) {
		included = append(included, strings.Fields(include[1])...)
	}
	for _, rule := range makeRule().FindAllStringSubmatch(content, -1) {
		name := rule[1]
		needs, _, _ := strings.Cut(rule[2], "|") // what follows only orders the rules
		if strings.TrimSpace(needs) == "" || slices.Contains(included, name) {
			once = append(once, name)
		} else {
			dependent = append(dependent, name)
		}
	}
	return slices.DeleteFunc(list.Distinct(once), isOneOf(dependent))
}

// isEditable reports whether people could have edited a file. An empty file only marks a rule as done.
func isEditable(path string) bool {
	content := ReadText(path)
	return content != "" && !strings.Contains(content, "\x00")
}
