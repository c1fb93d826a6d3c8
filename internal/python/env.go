// Package python reads Python environments, their distributions and their PyTorch, without running any of it.
package python

import (
	"bufio"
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
	path = files.Abs(throughPyenv(path))
	e := &Env{Interpreter: path}
	prefix, base := filepath.Dir(filepath.Dir(path)), filepath.Dir(filepath.Dir(files.Real(path)))
	venv := readKeys(filepath.Join(prefix, "pyvenv.cfg"), "=")
	e.IsUV = venv["uv"] != ""
	if len(venv) == 0 {
		prefix = base
	} else if venv["home"] != "" {
		base = filepath.Dir(venv["home"])
	}
	libs, _ := filepath.Glob(filepath.Join(escapeGlob(prefix), "lib", "python3.*"))
	clues := []string{venv["version"], venv["version_info"], filepath.Base(files.Real(path)), filepath.Base(list.FirstOr(libs, ""))}
	e.Version = versionIn().FindString(strings.Join(clues, " "))

	places := filepath.SplitList(os.Getenv("PYTHONPATH"))
	shared := len(venv) == 0 || strings.EqualFold(venv["include-system-site-packages"], "true")
	if len(venv) > 0 {
		places = append(places, e.sitesUnder(prefix)...)
	}
	if shared {
		if home, err := os.UserHomeDir(); err == nil && os.Getenv("PYTHONNOUSERSITE") == "" {
			places = append(places, e.sitesUnder(cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(home, ".local")))...)
		}
		places = append(places, e.sitesUnder(base)...)
		if files.Exists(filepath.Join(base, "conda-meta")) {
			e.Conda = base
		}
	}
	for _, site := range places {
		if files.IsDir(site) && !slices.ContainsFunc(e.Sites, func(s string) bool { return files.Real(s) == files.Real(site) }) {
			site = files.Abs(site)
			e.Sites = append(e.Sites, site)
		}
	}
	if len(e.Sites) == 0 {
		return nil, fix.Advise("give --python the interpreter itself, not a wrapper, or give the folder as a PATH").
			Errorf("no site-packages found for %s", path)
	}
	return e, nil
}

// OfSite returns the virtual or conda environment that a site is in, or nil.
func OfSite(site string) *Env {
	site = files.Abs(site)
	for _, dir := range files.Upward(site) {
		if !IsEnvironment(dir) && !files.Exists(filepath.Join(dir, "python.exe")) {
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
	prefix := filepath.Dir(filepath.Dir(e.Interpreter))
	own := list.Filter(e.Sites, func(site string) bool { return strings.HasPrefix(site, prefix+"/") })
	return list.FirstOr(own, list.FirstOr(e.Sites, ""))
}

// Has reports whether a distribution is installed.
func (e *Env) Has(name string) bool {
	return slices.ContainsFunc(e.Sites, func(site string) bool {
		entries, _ := os.ReadDir(site)
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			own, _, _ := strings.Cut(entry.Name(), "-")
			return strings.HasSuffix(entry.Name(), "-info") && NormalName(own) == NormalName(name)
		})
	})
}

func within(dir string, names ...string) []string {
	return list.Map(names, func(name string) string { return filepath.Join(dir, name) })
}

func (e *Env) sitesUnder(prefix string) []string {
	var sites []string
	for _, lib := range []string{"local/lib/python%s/dist-packages", "lib/python%s/site-packages", "lib/python%st/site-packages", "lib64/python%s/site-packages", "lib/python%.1s/dist-packages"} {
		sites = append(sites, filepath.Join(prefix, fmt.Sprintf(lib, e.Version)))
	}
	return sites
}

// throughPyenv returns the program that a pyenv shim would start.
func throughPyenv(path string) string {
	root := filepath.Dir(filepath.Dir(path))
	if filepath.Base(filepath.Dir(path)) != "shims" || !files.IsDir(filepath.Join(root, "versions")) {
		return path
	}
	versions := strings.ReplaceAll(os.Getenv("PYENV_VERSION"), ":", " ")
	cwd, _ := os.Getwd()
	for _, dir := range files.Upward(cwd) {
		versions = cmp.Or(versions, readSmall(filepath.Join(dir, ".python-version")))
	}
	for version := range strings.FieldsSeq(cmp.Or(versions, readSmall(filepath.Join(root, "version")))) {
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
	// Where the path is too long for that line, pip starts it through sh.
	beside := filepath.Join(filepath.Dir(files.Real(path)), "python")
	return beside, lines.Scan() && strings.HasPrefix(lines.Text(), "'''exec'") && files.Exists(beside)
}

var interpreterName = text.Pattern(`^python[\d.]*t?$`)

// IsInterpreter reports whether a program's name is Python's.
func IsInterpreter(program string) bool { return interpreterName().MatchString(filepath.Base(program)) }

// JITFolders lists where PyTorch's load() keeps what it built for this interpreter.
func (e *Env) JITFolders() []string {
	if dir := os.Getenv("TORCH_EXTENSIONS_DIR"); dir != "" {
		return slices.DeleteFunc([]string{dir}, func(d string) bool { return !files.IsDir(d) })
	}
	cache, _ := os.UserCacheDir()
	build := "*"
	if torch := e.Torch(); torch.CUDA != 0 {
		build = "cu" + strings.ReplaceAll(torch.CUDA.String(), ".", "")
	}
	threading := ""
	if slices.ContainsFunc(e.Sites, func(site string) bool { return strings.Contains(site, "python"+e.Version+"t") }) {
		threading = "t"
	}
	folders, _ := filepath.Glob(filepath.Join(escapeGlob(cache), "torch_extensions", "py"+strings.ReplaceAll(e.Version, ".", "")+threading+"_"+build))
	return folders
}

// Libraries lists the shared libraries that conda installs outside site-packages.
func (e *Env) Libraries() []string {
	if e.Conda == "" {
		return nil
	}
	var libraries []string
	lib := filepath.Join(e.Conda, "lib")
	if e.IsWindows {
		lib = filepath.Join(e.Conda, "Library", "bin")
	}
	entries, _ := os.ReadDir(lib)
	for _, entry := range entries {
		switch path := filepath.Join(lib, entry.Name()); {
		case entry.IsDir() && !strings.HasPrefix(entry.Name(), "python"): // plug-ins, such as OpenMM's
			libraries = append(libraries, Modules(path)...)
		case isLibrary(entry.Name()) && files.Exists(path):
			libraries = append(libraries, path)
		}
	}
	return libraries
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`*`, `[*]`, `?`, `[?]`, `[`, `[[]`).Replace(path)
}

// MaxMetadata bounds a file of a distribution's metadata; PyTorch's RECORD is under 2 MB.
const MaxMetadata = 64 << 20

func readSmall(path string) string {
	data, _ := files.ReadRegular(path, MaxMetadata)
	return string(data)
}

func readKeys(path, separator string) map[string]string {
	keys := map[string]string{}
	for line := range strings.Lines(readSmall(path)) {
		if key, value, ok := strings.Cut(line, separator); ok {
			keys[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return keys
}
