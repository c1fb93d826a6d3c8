package compiler

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/record"
)

// hostChoice is the host compiler that archc chose, since the usual one does not work with the toolkit.
type hostChoice struct {
	compiler string   // "" if the usual one does
	unfit    []string // the paths by which a line may name the usual one
}

func hostChoiceOf(pins policy.Pins) hostChoice {
	if os.Getenv(record.UnpinnedVariable) != "" {
		pins = nil
	}
	value := func(name string) string { return cmp.Or(os.Getenv(name), pins[name]) }
	return hostChoice{value(record.HostVariable), filepath.SplitList(value(record.UnfitHostsVariable))}
}

// applyTo returns the arguments of a line with the chosen compiler. A line that names another than the usual one keeps
// that, and so does one that tells nvcc to take any. No line keeps a launcher, which has nothing to do for nvcc.
func (h hostChoice) applyTo(args []string, line *nvcc.Line) []string {
	switch {
	case line.Has(nvcc.AnyHostCompiler):
		h.compiler = ""
	case h.compiler != "" && !line.Has(nvcc.HostCompiler) && line.Has(nvcc.Input, nvcc.Library):
		return slices.Concat([]string{"-ccbin", h.compiler}, args)
	}
	named := line.Last(nvcc.HostCompiler)
	wanted := h.inPlaceOf(named)
	args = slices.Clone(args)
	for i, arg := range args {
		option, value, _ := strings.Cut(arg, "=")
		switch {
		case isHostOption(option) && value == named && named != "":
			args[i] = option + "=" + wanted
		case i > 0 && isHostOption(args[i-1]) && arg == named:
			args[i] = wanted
		}
	}
	return args
}

func isHostOption(word string) bool { return word == "-ccbin" || word == "--compiler-bindir" }

// inPlaceOf returns the compiler to use for one that a line names.
func (h hostChoice) inPlaceOf(named string) string {
	real := mirror.BehindLauncher(named)
	if h.compiler == "" {
		return real
	}
	path, _ := exec.LookPath(real)
	if files.IsDir(real) {
		path = filepath.Join(real, "gcc")
	}
	if slices.Contains(h.unfit, path) {
		return h.compiler
	}
	return real
}

// setPath takes the launchers off PATH, and lets nvcc find the chosen compiler's other programs, such as ar.
func (h hostChoice) setPath() {
	mirror.DropLaunchersFromPath()
	if h.compiler != "" {
		_ = os.Setenv("PATH", os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(h.compiler))
	}
}
