package plugins

// This file is the plugin for CMake. It also writes the toolchain file that puts the shim into a CMake build.

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// cmakeSystem is the plugin.
var cmakeSystem System = cmakePlugin{}

type cmakePlugin struct{ Defaults }

const (
	architecturesVariable  = "CUDAARCHS"
	CMakeToolchainVariable = "CMAKE_TOOLCHAIN_FILE"
)

func (cmakePlugin) Recognise(c Command) (Step, bool) {
	if c.Program != "cmake" {
		return Step{}, false
	}
	folder := c.Option("--build", "--install")
	switch {
	case c.Has("--workflow", "-P", "-E") || c.Has("--build") && (folder == "" || strings.HasPrefix(folder, "-")):
		return Step{}, true // a script or a preset says what happens, and where
	case folder != "":
		return ForGoals(c.Program, c.Abs(folder), targets(c)), true
	}
	return configure(c), true
}

// targets returns the words after --target, which takes several.
func targets(c Command) []string {
	i := slices.IndexFunc(c.Args, func(arg string) bool { return arg == "--target" || arg == "-t" })
	if i < 0 {
		return strings.Fields(c.Option("--target"))
	}
	names := c.Args[i+1:]
	if end := slices.IndexFunc(names, func(arg string) bool { return strings.HasPrefix(arg, "-") }); end >= 0 {
		return names[:end]
	}
	return names
}

// configure reads a line whose last operand is a project, or a folder that is configured already.
func configure(c Command) Step {
	var last string
	if operands := c.Operands("-S", "-B", "-G", "-D", "--toolchain", "--preset"); operands != nil {
		last = operands[len(operands)-1]
	}
	s := Step{Tool: c.Program, Makes: Nothing, Folder: c.Abs(c.Option("-B")), Source: c.Abs(cmp.Or(c.Option("-S"), last))}
	if last != "" && files.Exists(filepath.Join(s.Source, CacheFile)) {
		s.Folder = s.Source
	}
	return s
}

// Variables spares CUDAARCHS, which would replace a list that the project sets, wherever and however it does.
func (cmakePlugin) Variables([]Step) Variables {
	return Variables{
		Home:      []string{"CUDA_BIN_PATH"},
		ToolsHome: []string{"CUDAToolkit_ROOT"},
		Compiler:  []string{"CUDACXX", "CUDA_NVCC_EXECUTABLE"},
		Jobs:      []string{"CMAKE_BUILD_PARALLEL_LEVEL"},
		Spared:    []string{architecturesVariable},
		Kept:      []string{architecturesVariable},
		HostTools: []string{"CUDAHOSTCXX", "CMAKE_ARGS", CMakeToolchainVariable},
	}
}

func (cmakePlugin) Redo(s Step, _ []string) (Redo, bool) {
	r := Redo{Before: [][]string{{"cmake", "--build", s.Folder, "--target", "clean"}}, FollowsPolicy: true}
	return r, s.Tool == "cmake" && s.Makes == InFolder
}

func (cmakePlugin) Folder(dir string) (Folder, bool) {
	cache := ReadCache(dir)
	if cache == nil {
		return Folder{}, false
	}
	f := Folder{
		Path: dir, Tool: "CMake", Marker: filepath.Join(dir, CacheFile), Standalone: true, Compiler: cache.Compiler(),
		HostTools: []string{cache["CMAKE_CXX_COMPILER"], cache["CMAKE_CUDA_HOST_COMPILER"], cache["CMAKE_AR"], cache[CMakeToolchainVariable]},
		Afresh:    []string{"cmake", "-S", cache["CMAKE_HOME_DIRECTORY"], "-B", dir + "-archc"},
		Source:    cache["CMAKE_HOME_DIRECTORY"], Settings: cache, Configure: []string{"cmake", dir},
		Generated: cache.toolchains(), InstallScript: "cmake_install.cmake",
	}
	if manifest, err := files.ReadRegular(filepath.Join(dir, "install_manifest.txt"), 1<<26); err == nil {
		f.Installed = strings.Split(string(manifest), "\n")
	}
	for _, name := range cache.SwitchesOff() {
		f.SwitchesOff = append(f.SwitchesOff, Switch{Name: name, Value: "OFF", TurnOn: f.Setting(name, "ON")})
	}
	versions, _ := fs.Glob(os.DirFS(dir), "CMakeFiles/[0-9]*.[0-9]*")
	for _, name := range list.Filter(versions, func(name string) bool { return !strings.HasSuffix(name, ".dir") }) {
		f.Probes = append(f.Probes, filepath.Join(dir, name))
	}
	return f, true
}
