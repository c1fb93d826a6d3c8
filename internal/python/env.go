// Package python reads Python environments, their distributions and their PyTorch, without running any of it.
package python

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Env is an interpreter and where it finds packages.
type Env struct {
	Interpreter string
	Version     string   // 3.13
	Sites       []string // in the order that they are searched
	Conda       string   // the prefix, if conda made it
	IsUV        bool     // uv made it
	IsWindows   bool
}

var versionIn = text.Pattern(`(\d\.\d+)`)

// Find reads the environment of an interpreter, given by name, by path, or by its environment's folder.
func Find(interpreter string) (*Env, error) {
	if env := onWindows(interpreter); env != nil {
		return env, nil
	}
	if files.IsDir(interpreter) {
		programs := within(interpreter, "bin/python", "bin/python3")
		interpreter = list.FirstOr(list.Filter(programs, files.Exists), programs[0])
	}
	path, err := exec.LookPath(interpreter)
	if err != nil {
		return nil, fix.Advise("give --python the path that `python -c 'import sys; print(sys.executable)'` prints").
			Errorf("no Python interpreter: %w", err)
	}
	e := onUnix(files.Abs(throughPyenv(path)))
	if len(e.Sites) == 0 {
		return nil, fix.Advise("give --python the interpreter itself, not a wrapper, or give the folder as a PATH").
			Errorf("no site-packages found for %s", e.Interpreter)
	}
	return e, nil
}

// onUnix reads the environment of an interpreter that lies in its prefix's bin. The sites are in Python's order:
// PYTHONPATH, the virtual environment's, the user's, and those of the installation that it is based on.
func onUnix(interpreter string) *Env {
	program := files.Real(interpreter)
	prefix, base := prefixOf(interpreter), prefixOf(program)
	venv := readVenv(prefix)
	isVirtual := len(venv) > 0
	if !isVirtual {
		prefix = base
	} else if venv["home"] != "" {
		base = filepath.Dir(venv["home"])
	}
	lib := list.FirstOr(glob(prefix, "lib/python3.*"), "")
	e := venv.env(interpreter, filepath.Base(program)+" "+filepath.Base(lib))

	e.addSites(filepath.SplitList(os.Getenv("PYTHONPATH")))
	if isVirtual {
		e.addSites(e.sitesUnder(prefix))
		if !venv.seesSystem() {
			return e
		}
	}
	if home, err := os.UserHomeDir(); err == nil && os.Getenv("PYTHONNOUSERSITE") == "" {
		e.addSites(e.sitesUnder(cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(home, ".local"))))
	}
	e.addSites(e.sitesUnder(base))
	if hasAny(base, "conda-meta") {
		e.Conda = base
	}
	return e
}

// prefixOf returns the folder above a program's own.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

// addSites adds the folders that exist, each once.
func (e *Env) addSites(folders []string) {
	for _, folder := range list.Filter(folders, files.IsDir) {
		if !slices.Contains(list.Map(e.Sites, files.Real), files.Real(folder)) {
			e.Sites = append(e.Sites, files.Abs(folder))
		}
	}
}

// sitesUnder lists where the builds of Python that are in use keep packages under a prefix.
func (e *Env) sitesUnder(prefix string) []string {
	layouts := []string{
		"local/lib/python%s/dist-packages", "lib/python%s/site-packages", "lib/python%st/site-packages",
		"lib64/python%s/site-packages", "lib/python%.1s/dist-packages",
	}
	return within(prefix, list.Map(layouts, func(layout string) string { return fmt.Sprintf(layout, e.Version) })...)
}

// venvConfig holds the keys of a pyvenv.cfg. It is empty outside a virtual environment.
type venvConfig map[string]string

func readVenv(prefix string) venvConfig {
	keys := venvConfig{}
	for line := range strings.Lines(readIn(prefix, "pyvenv.cfg")) {
		if key, value, ok := strings.Cut(line, "="); ok {
			keys[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return keys
}

func (v venvConfig) seesSystem() bool {
	return strings.EqualFold(v["include-system-site-packages"], "true")
}

// env returns an environment without sites. If the keys lack Python's version, it is looked for in some files' names.
func (v venvConfig) env(interpreter, names string) *Env {
	version := versionIn().FindString(v["version"] + " " + v["version_info"] + " " + names)
	return &Env{Interpreter: interpreter, Version: version, IsUV: v["uv"] != ""}
}

// IsEnvironment reports whether a folder is a virtual or conda environment.
func IsEnvironment(dir string) bool { return hasAny(dir, "pyvenv.cfg", "conda-meta") }

// OfSite returns the virtual or conda environment that a site is in, or nil.
func OfSite(site string) *Env {
	site = files.Abs(site)
	for _, dir := range files.Upward(site) {
		if !IsEnvironment(dir) && !hasAny(dir, "python.exe") {
			continue
		}
		if env, err := Find(dir); err == nil && slices.Contains(env.Sites, site) {
			return env
		}
	}
	return nil
}

// Home is the site that packages are installed into: the first in the interpreter's own folder.
func (e *Env) Home() string {
	own := list.Filter(e.Sites, func(site string) bool { return strings.HasPrefix(site, prefixOf(e.Interpreter)+"/") })
	return list.FirstOr(own, list.FirstOr(e.Sites, ""))
}

// Has reports whether a distribution is installed.
func (e *Env) Has(name string) bool {
	isItsMetadata := func(folder string) bool {
		own, _, _ := strings.Cut(filepath.Base(folder), "-")
		return NormalName(own) == NormalName(name)
	}
	return slices.ContainsFunc(e.Sites, func(site string) bool {
		return slices.ContainsFunc(glob(site, "*-info"), isItsMetadata)
	})
}
