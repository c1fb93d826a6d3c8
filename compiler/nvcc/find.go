package nvcc

import (
	"debug/buildinfo"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
)

const (
	// calledVariable lists the nvccs that shims above this process have started. One of them may be a
	// wrapper that calls a shim again, which then acts as plain nvcc and looks further.
	calledVariable = "ARCHC_CALLED"

	nameToolkit = `name the toolkit's nvcc with ARCHC_NVCC=/usr/local/cuda/bin/nvcc, or with nvcc = "..." in archc.toml`
)

// ErrNoToolkit says that the search found no nvcc.
var ErrNoToolkit = errors.New("no CUDA toolkit found: no real nvcc is under CUDA_HOME or CUDA_PATH, on PATH or in /usr/local/cuda")

func called() []string { return filepath.SplitList(os.Getenv(calledVariable)) }

// Nested reports whether a shim above this process has already dealt with the line.
func Nested() bool { return len(called()) > 0 }

// Environ is the environment in which to start the nvcc at path.
func Environ(path string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, calledVariable+"=") })
	return append(env, calledVariable+"="+strings.Join(append(called(), path), string(filepath.ListSeparator)))
}

// Order is where the search for nvcc starts.
type Order int

// The orders.
const (
	HomeFirst Order = iota // as PyTorch looks
	PathFirst              // as the shell would have, for a shim that stands on PATH
)

// Find returns the real nvcc: the one named, if any, else the first that the search meets. It is never a shim.
func Find(named string, order Order) (string, error) {
	if named != "" && !slices.Contains(called(), named) {
		places := onPath(named)
		if strings.Contains(named, "/") {
			places = []string{named, filepath.Join(named, "bin", "nvcc"), filepath.Join(named, "nvcc")}
		}
		if found := realAmong(places); len(found) > 0 {
			return found[0], nil
		}
		return "", fix.Advise(nameToolkit).Errorf("no real nvcc is at %s: it is missing, cannot be run, or is archc's own shim", named)
	}
	for _, place := range candidates(order) {
		if path, ok := real(place); ok {
			return path, nil
		}
	}
	if found := InWheels(sitesOnPath()...); len(found) > 0 {
		return found[0], nil
	}
	return "", fix.Advise("install one (conda install -c conda-forge cuda-nvcc), or %s", nameToolkit).Errorf("%w", ErrNoToolkit)
}

// Installed lists every real nvcc in the usual places, the one that a build would take first.
func Installed() []string {
	places := candidates(HomeFirst)
	for _, pattern := range []string{"/usr/local/cuda-*/bin/nvcc", "/opt/cuda*/bin/nvcc", "/opt/nvidia/hpc_sdk/*/*/cuda/*/bin/nvcc"} {
		matches, _ := filepath.Glob(pattern)
		places = append(places, matches...)
	}
	if home, err := os.UserHomeDir(); err == nil {
		list, _ := files.ReadRegular(filepath.Join(home, ".conda", "environments.txt"), 1<<20)
		for prefix := range strings.Lines(string(list)) {
			places = append(places, filepath.Join(strings.TrimSpace(prefix), "bin", "nvcc"))
		}
	}
	return realAmong(places)
}

// InWheels lists each nvcc that NVIDIA's wheels have put into some of Python's sites.
func InWheels(sites ...string) []string {
	var places []string
	for _, site := range sites {
		names, _ := fs.Glob(os.DirFS(site), "nvidia/cu*/bin/nvcc")
		places = append(places, list.Map(names, func(name string) string { return filepath.Join(site, name) })...)
	}
	return realAmong(places)
}

// sitesOnPath lists those of the first Python on PATH.
func sitesOnPath() []string {
	program, _ := list.Find(slices.Concat(onPath("python"), onPath("python3")), files.Exists)
	if program == "" {
		return nil
	}
	prefix := filepath.Dir(filepath.Dir(program))
	names, _ := fs.Glob(os.DirFS(prefix), "lib/python3*/*-packages")
	return list.Map(names, func(name string) string { return filepath.Join(prefix, name) })
}

func realAmong(places []string) []string {
	var found []string
	for _, place := range places {
		if path, ok := real(place); ok && !slices.ContainsFunc(found, func(f string) bool { return files.Real(f) == files.Real(path) }) {
			found = append(found, path)
		}
	}
	return found
}

func candidates(order Order) []string {
	under := func(variables ...string) (paths []string) {
		for _, v := range variables {
			if root := os.Getenv(v); root != "" {
				paths = append(paths, filepath.Join(root, "bin", "nvcc"))
			}
		}
		return paths
	}
	homes := under("CUDA_HOME", "CUDA_PATH")
	if named, ok := MentionIn(os.Getenv("CUDACXX")); ok && filepath.IsAbs(named.Path) {
		homes = append(homes, named.Path)
	}
	first, second := homes, onPath("nvcc")
	if order == PathFirst {
		first, second = second, first
	}
	return slices.Concat(first, second, under("CUDAToolkit_ROOT", "CONDA_PREFIX"), []string{"/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"})
}

func onPath(name string) []string {
	var paths []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// real returns the path by which to start the nvcc at a place, or that a mirror there stands for.
func real(place string) (string, bool) {
	path := files.Abs(place)
	if _, err := exec.LookPath(path); err != nil {
		return "", false
	}
	if pins, _ := policy.PinsBeside(files.Real(path)); pins[policy.KeyNVCC.Variable()] != "" {
		path = pins[policy.KeyNVCC.Variable()]
		if _, err := exec.LookPath(path); err != nil {
			return "", false
		}
	}
	// nvcc looks for its profile beside the name that it was called by, without following links.
	hasProfile := func(p string) bool { return files.Exists(filepath.Join(filepath.Dir(p), "nvcc.profile")) }
	resolved := files.Real(path)
	if !hasProfile(path) && hasProfile(resolved) {
		path = resolved
	}
	// A compiler cache's link named nvcc would look along PATH, and find the shim.
	isCache := slices.Contains([]string{"ccache", "sccache", "distcc", "icecc"}, filepath.Base(resolved))
	return path, !isCache && !slices.Contains(called(), path) && !isArchc(path)
}

func isArchc(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Main.Path == "archc"
}
