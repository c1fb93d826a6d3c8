package project

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/plugins/python"
)

// pipValued are the options of pip and uv whose value is not a requirement.
var pipValued = []string{
	"-r", "--requirement", "-c", "--constraint", "-t", "--target", "--prefix", "--root", "-w", "--wheel-dir", "-d", "--dest",
	"-i", "--index-url", "--extra-index-url", "--index", "-f", "--find-links", "-C", "--config-settings", "--config-setting",
	"--no-binary", "--only-binary", "-p", "--python", "--cache-dir", "--log", "--src", "--upgrade-strategy", "--progress-bar",
	"--root-user-action", "--trusted-host", "--reinstall-package", "--no-build-isolation-package", "--link-mode", "--group",
	"--extra", "-o", "--outdir", "--out-dir", "--directory", "--project", "--platform", "--python-version", "--timeout", "--retries",
}

func (s *Step) readPip(tool Tool, args []string) {
	s.Tool, s.Isolated = tool, !hasAny(args, "--no-build-isolation")
	s.Python = cmp.Or(option(args, "--python", "-p"), s.Python)
	words := append(operands(args, pipValued...), "")
	switch words[0] {
	case "install", "sync":
		s.Installs = true
		if site := option(args, "--target", "-t"); site != "" {
			s.Site = s.abs(site)
		} else if prefix := option(args, "--prefix", "--root"); prefix != "" {
			s.Installs, s.New = false, []string{s.abs(prefix)}
		}
	case "wheel", "download":
		s.New = []string{s.abs(option(args, "-w", "--wheel-dir", "-d", "--dest"))}
	default:
		s.NoOutput = true
		return
	}
	if editable := option(args, "--editable", "-e"); editable != "" && !slices.Contains(words, editable) {
		words = append(words, editable)
	}
	if file := option(args, "-r", "--requirement"); file != "" {
		data, _ := files.ReadRegular(s.abs(file), 1<<20)
		for line := range strings.Lines(string(text.Decode(data))) {
			words = append(words, append(operands(strings.Fields(line), pipValued...), "")[0])
		}
	}
	for _, word := range words[1:] {
		s.require(word)
	}
}

var (
	requirementName = text.Pattern(`^([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@ ])`)
	archiveName     = text.Pattern(`^(.+?)-\d.*\.(?:whl|zip|tar\.\w+)$`)
	declaredName    = text.Pattern(`(?m)(?:^|[(,])\s*(?:name|PACKAGE_NAME)\s*=\s*["']([\w.-]+)["']`)
)

// require notes a requirement's name, and its path if it is local.
func (s *Step) require(word string) {
	path, _, _ := strings.Cut(word, "[")
	name := ""
	if m := archiveName().FindStringSubmatch(filepath.Base(path)); m != nil {
		name = m[1]
	}
	switch m := requirementName().FindStringSubmatch(word); {
	case word == "":
	case strings.ContainsAny(path, "./") && files.Exists(s.abs(path)):
		s.Local = append(s.Local, s.abs(path))
		if m := declaredName().FindStringSubmatch(Recipe(s.abs(path))); m != nil {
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

const maxRecipe = 1 << 22

var recipeFiles = []string{"pyproject.toml", "setup.py", "CMakeLists.txt"}

// Recipe returns the text that says how a local project or script builds.
func Recipe(path string) string {
	var all strings.Builder
	for _, name := range recipeFiles {
		data, _ := files.ReadRegular(filepath.Join(path, name), maxRecipe)
		all.Write(data)
	}
	if filepath.Ext(path) == ".py" {
		data, _ := files.ReadRegular(path, maxRecipe)
		all.Write(data)
	}
	if strings.HasSuffix(path, ".tar.gz") {
		readSdistRecipe(&all, path)
	}
	return all.String()
}

func readSdistRecipe(to io.Writer, path string) {
	const maxRead = 1 << 28
	packed, _ := files.ReadRegular(path, maxRead)
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return
	}
	archive := tar.NewReader(io.LimitReader(stream, maxRead))
	for h, err := archive.Next(); err == nil; h, err = archive.Next() {
		if _, name, _ := strings.Cut(h.Name, "/"); slices.Contains(recipeFiles, name) {
			_, _ = io.CopyN(to, archive, maxRecipe)
		}
	}
}

func (s *Step) readUV(args []string) {
	if s.Python == "" {
		s.Python = s.uvPython(hasAny(args, "--system"))
	}
	switch i := slices.IndexFunc(args, func(a string) bool { return slices.Contains([]string{"pip", "build", "sync", "add", "run"}, a) }); {
	case i < 0:
		s.Tool, s.NoOutput = UV, true
	case args[i] == "pip":
		s.readPip(UV, slices.Delete(slices.Clone(args), i, i+1))
	case args[i] == "build":
		s.readBuilder(UV, args[i+1:])
	case args[i] == "run":
		s.Tool = Script
	default:
		s.Tool, s.Installs, s.Isolated = UV, true, !hasAny(args, "--no-build-isolation")
		s.Python = s.abs(cmp.Or(os.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv") + "/bin/python")
		s.require(".")
	}
}

// uvPython chooses the environment as uv does.
func (s *Step) uvPython(system bool) string {
	if system {
		return ""
	}
	candidates := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, dir := range files.Upward(s.Dir) {
		candidates = append(candidates, filepath.Join(dir, ".venv"))
	}
	for _, env := range candidates {
		if env != "" && python.IsEnvironment(env) {
			return cmp.Or(os.Getenv("UV_PYTHON"), filepath.Join(env, "bin", "python"))
		}
	}
	return os.Getenv("UV_PYTHON")
}

func (s *Step) readBuilder(tool Tool, args []string) {
	source := s.abs(append(operands(args, pipValued...), ".")[0])
	s.Tool, s.Isolated = tool, !hasAny(args, "--no-isolation", "-n", "--no-build-isolation")
	s.NoOutput = hasAny(args, "--sdist", "-s") && !hasAny(args, "--wheel", "-w")
	s.New = []string{s.abs(cmp.Or(option(args, "-o", "--outdir", "--out-dir"), filepath.Join(source, "dist")))}
	s.require(source)
}
