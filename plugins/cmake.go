package plugins

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// cmakePlugin knows CMake. The toolchain file that puts the shim into a CMake build is written in cmake_toolchain.go.
var cmakePlugin = plugin{
	program: "cmake",
	step:    cmakeStep,
	variables: Variables{
		Home:      []string{"CUDA_BIN_PATH"},
		ToolsHome: []string{"CUDAToolkit_ROOT"},
		Libraries: []string{"CMAKE_LIBRARY_PATH"},
		Compiler:  []string{"CUDACXX", "CUDA_NVCC_EXECUTABLE"},
		Jobs:      []string{"CMAKE_BUILD_PARALLEL_LEVEL"},
		// CUDAARCHS would replace a list that the project sets, wherever and however it does.
		Spared:    []string{"CUDAARCHS"},
		Kept:      []string{"CUDAARCHS"},
		HostTools: []string{"CUDAHOSTCXX", "CMAKE_ARGS", cmakeToolchainVariable},
	},
	folder: cmakeFolder,
	redo: func(s Step, _ []string) (Redo, bool) {
		redo := followsPolicyOrCleans("cmake", "--build", s.Folder, "--target", "clean")
		return redo, s.Tool == "cmake" && s.Makes == InFolder
	},
}

const (
	cmakeToolchainVariable = "CMAKE_TOOLCHAIN_FILE"
	cmakeCacheFile         = "CMakeCache.txt" // it marks a build folder
	maxCMakeFile           = 1 << 26
)

func cmakeStep(c command) Step {
	folder := c.option("--build", "--install")
	namesNoFolder := folder == "" || isOption(folder)
	switch {
	case c.has("--workflow", "-P", "-E"), c.has("--build") && namesNoFolder:
		return Step{} // a script or a preset says what happens, and where
	case folder != "":
		return goalsStep("cmake", c.abs(folder), cmakeGoals(c))
	}
	return cmakeConfigureStep(c)
}

// cmakeGoals returns the words after --target, which takes several.
func cmakeGoals(c command) []string {
	i := slices.IndexFunc(c.args, isOneOf([]string{"--target", "-t"}))
	if i < 0 {
		return strings.Fields(c.option("--target"))
	}
	goals := c.args[i+1:]
	if end := slices.IndexFunc(goals, isOption); end >= 0 {
		return goals[:end]
	}
	return goals
}

// cmakeConfigureStep reads a line whose last operand is a project, or a folder that is configured already.
func cmakeConfigureStep(c command) Step {
	var last string
	if operands := c.operands("-S", "-B", "-G", "-D", "--toolchain", "--preset"); len(operands) > 0 {
		last = operands[len(operands)-1]
	}
	s := Step{Tool: "cmake", Makes: Nothing, Folder: c.abs(c.option("-B")), Source: c.abs(cmp.Or(c.option("-S"), last))}
	if last != "" && files.Exists(filepath.Join(s.Source, cmakeCacheFile)) {
		s.Folder = s.Source
	}
	return s
}

func cmakeFolder(dir string) (Folder, bool) {
	marker := filepath.Join(dir, cmakeCacheFile)
	content, err := files.ReadRegular(marker, maxCMakeFile)
	if err != nil {
		return Folder{}, false
	}
	cache := parseCMakeCache(string(content))
	source := cache["CMAKE_HOME_DIRECTORY"]
	f := Folder{
		Tool:       "CMake",
		Source:     source,
		Marker:     marker,
		Standalone: true,
		Probes:     cmakeProbeFolders(dir),
		HostTools: []string{
			cache["CMAKE_CXX_COMPILER"], cache["CMAKE_CUDA_HOST_COMPILER"], cache["CMAKE_AR"],
			cache[cmakeToolchainVariable],
		},
		Afresh:        []string{"cmake", "-S", source, "-B", dir + "-archc"},
		Settings:      cache,
		Configure:     []string{"cmake", dir},
		Generated:     loadedToolchains(cache),
		InstallScript: "cmake_install.cmake",
	}
	f.Compiler, _ = list.Find([]string{cache["CMAKE_CUDA_COMPILER"], cache["CUDA_NVCC_EXECUTABLE"]}, filepath.IsAbs)
	if manifest, err := files.ReadRegular(filepath.Join(dir, "install_manifest.txt"), maxCMakeFile); err == nil {
		f.Installed = strings.Split(string(manifest), "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(cache)) {
		if isCUDASwitch(name) && slices.Contains(cmakeFalse, strings.ToUpper(cache[name])) {
			f.SwitchesOff = append(f.SwitchesOff, Switch{Name: name, Value: "OFF", TurnOn: f.Setting(name, "ON")})
		}
	}
	return f, true
}

// parseCMakeCache returns a build folder's variables, which are written NAME:TYPE=VALUE.
func parseCMakeCache(content string) map[string]string {
	cache := map[string]string{}
	for line := range strings.Lines(content) {
		isComment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
		typed, value, assigns := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		if assigns && !isComment {
			name, _, _ := strings.Cut(typed, ":")
			cache[name] = value
		}
	}
	return cache
}

// cmakeProbeFolders returns the folders that are named for CMake's version. NAME.dir holds a project's objects.
func cmakeProbeFolders(dir string) []string {
	var folders []string
	names, _ := fs.Glob(os.DirFS(dir), "CMakeFiles/[0-9]*.[0-9]*")
	for _, name := range names {
		if !strings.HasSuffix(name, ".dir") {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return folders
}

var (
	cudaSwitchName = text.Pattern(`(?i)^((\w+_)?CUDA|CUDA_ENABLED?)$`)
	cmakeFalse     = []string{"OFF", "0", "NO", "FALSE", "N"}
)

// isCUDASwitch reports whether a variable looks like a project's own switch for CUDA, such as WITH_CUDA or GGML_CUDA.
func isCUDASwitch(name string) bool {
	return cudaSwitchName().MatchString(name) && !strings.HasPrefix(name, "CMAKE_")
}
