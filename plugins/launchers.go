package plugins

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// TakeLaunchers reports whether a command's steps may find archc's launchers on PATH in place of their compilers.
//
// When CMake is told a compiler by its name, and PATH now gives another file for that name, it deletes its cache with
// all of the user's options. So the answer is no unless each step can be read, and none could tell CMake a compiler.
func TakeLaunchers(steps []Step) bool {
	isNamedByVariable := namesHostCompiler().MatchString(strings.Join(os.Environ(), "\n"))
	return len(steps) > 0 && !isNamedByVariable && list.Every(steps, Step.takesLaunchers)
}

var (
	// namesHostCompiler does not match where CMake's own code only reads the variable.
	namesHostCompiler = text.Pattern(`(^|[^{])CMAKE_(C|CXX)_COMPILER\b|--preset\b`)
	runsCMake         = text.Pattern(`(?i)\bcmake\b`)
	isCompiler        = text.Pattern(`(^|-)(nvcc|gcc|cc|g\+\+|c\+\+|clang\+\+|s?ccache)(-[\d.]+)?$`)
)

func (s Step) takesLaunchers() bool {
	switch {
	case s.Tool == "cargo": // its cmake crate names the compilers
		return false
	case s.Tool == "" && s.Python == "":
		return len(s.Args) > 0 && isCompiler().MatchString(filepath.Base(s.Args[0]))
	}
	texts := slices.Concat(s.Args, list.Map(s.Local, Recipe))
	if s.Source != "" {
		texts = append(texts, Recipe(s.Source))
	}
	if slices.ContainsFunc(texts, namesHostCompiler().MatchString) {
		return false
	}
	folder := cmp.Or(s.Folder, s.Dir)
	if f, isCMakes := cmakeFolder(folder); isCMakes {
		return list.Every([]string{"CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"}, func(name string) bool {
			return f.Settings[name] == "" || filepath.IsAbs(f.Settings[name])
		})
	}
	return s.Tool != "make" || !runsCMake().MatchString(ReadText(filepath.Join(folder, makefile)))
}
