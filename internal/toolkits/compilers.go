package toolkits

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/text"
)

// usualHost is how a build would have nvcc find its host compiler.
type usualHost struct {
	ccbin     string // that the build would give it, or ""
	isFixed   bool
	unchecked bool // the user's flags have -allow-unsupported-compiler
}

func usualHostOf(forTorch bool) usualHost {
	read := func(path string) ([]byte, error) { return files.ReadRegular(path, 1<<20) }
	flags, _ := nvcc.Parse(nil, nvcc.World{Dir: files.Abs("."), Getenv: os.Getenv, ReadFile: read})
	u := usualHost{ccbin: flags.Last(nvcc.HostCompiler), unchecked: flags.Has(nvcc.AnyHostCompiler)}
	if u.isFixed = u.ccbin != ""; !u.isFixed && forTorch { // PyTorch passes $CC on to nvcc
		words := strings.Fields(os.Getenv("CC"))
		if len(words) > 0 {
			u.ccbin = words[len(words)-1]
		}
		if !isOnPath(u.ccbin) { // it is a flag
			u.ccbin = list.FirstOr(words, "")
		}
	}
	return u
}

func (u usualHost) program() string {
	name := cmp.Or(u.ccbin, os.Getenv("NVCC_CCBIN"), "gcc")
	if files.IsDir(name) {
		return filepath.Join(name, "gcc")
	}
	return name
}

func (u usualHost) describe() UsualCompiler {
	hasCXX := os.Getenv("CXX") != "" || isOnPath("g++") || isOnPath("c++")
	return UsualCompiler{Name: u.program(), GCC: majorOfGCC(u.program()), HasCXX: hasCXX, IsFixed: u.isFixed}
}

// paths lists the ways in which a line may name the usual compiler, once it has been looked up on PATH.
func (u usualHost) paths() (paths []string) {
	names := []string{u.program(), strings.Replace(u.program(), "gcc", "g++", 1)}
	if u.program() == "gcc" {
		names = append(names, "cc", "c++")
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, path)
			if real := files.Real(path); gccsName().MatchString(filepath.Base(real)) { // and not a cache's
				paths = append(paths, real)
			}
		}
	}
	return list.Distinct(paths)
}

var (
	gccsName = text.Pattern(`(^|-)(gcc|g\+\+)(-[\d.]+)?$`)
	gnuMacro = text.Pattern(`(?m)^#define __GNUC__ (\d+)$`)
)

func isOnPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// majorOfGCC returns the version that a compiler's headers would see. It is zero for clang, which claims to be GCC 4.
func majorOfGCC(program string) int {
	macros, _ := host.Ask(program, "-dM", "-E", "-x", "c", os.DevNull)
	m := gnuMacro().FindStringSubmatch(macros)
	if len(m) == 0 || strings.Contains(macros, "__clang__") || strings.Contains(macros, "__NVCOMPILER") {
		return 0
	}
	major, _ := strconv.Atoi(m[1])
	return major
}

// otherCompilers lists the GCCs that distributions install beside their usual one, and those that were fetched.
func otherCompilers() (all []HostCompiler) {
	const oldest, newest = 5, 30
	for major := oldest; major <= newest; major++ {
		for _, pattern := range []string{"g++-%d", "g++%d", "/opt/rh/gcc-toolset-%d/root/usr/bin/g++"} {
			if cxx, err := exec.LookPath(fmt.Sprintf(pattern, major)); err == nil {
				cc := filepath.Join(filepath.Dir(cxx), strings.Replace(filepath.Base(cxx), "g++", "gcc", 1))
				all = append(all, HostCompiler{CC: files.Abs(cc), CXX: files.Abs(cxx), GCC: major})
			}
		}
	}
	for _, f := range fetch.All() {
		if f.Kind == fetch.GCC {
			all = append(all, fetchedCompiler(f))
		}
	}
	return slices.Clip(all)
}

func fetchedCompiler(f fetch.Fetched) HostCompiler {
	return HostCompiler{
		CC: filepath.Join(f.Programs(), "gcc"), CXX: filepath.Join(f.Programs(), "g++"), GCC: f.GCC, IsFetched: true,
	}
}
