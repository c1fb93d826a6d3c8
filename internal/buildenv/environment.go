package buildenv

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archc/compiler"
	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/text"
	"archc/plugins"
	"archc/plugins/projects"
)

// Options say how to make an Environment.
type Options struct {
	Dir        string // of the mirror; empty for the usual place
	Torch      python.Torch
	FromSource bool           // projects must not download prebuilt wheels
	CatchNVCC  bool           // the shim also takes the place of an nvcc that is started by its full path
	Steps      []plugins.Step // of the build, as far as it is known
	Spared     []string       // lists of architectures to leave unset, whatever the steps show
}

// Environment is what a build needs.
type Environment struct {
	Mirror    mirror.Mirror
	Pins      policy.Pins
	Variables []projects.Variable // all but PATH
	OnPath    []string            // the folders to put first on PATH, the shim's the very first
	Warnings  []fix.Problem

	Fingerprint string // names the caches that other tools use under this policy
	Overlays    []projects.Overlay
}

// Path is PATH for the build.
func (e Environment) Path() string {
	return strings.Join(append(slices.Clone(e.OnPath), os.Getenv("PATH")), string(filepath.ListSeparator))
}

func (e *Environment) set(name, value string) {
	e.Variables = append(e.Variables, projects.Variable{Name: name, Value: value})
}

// setAll sets some variables, in the order of their names.
func (e *Environment) setAll(values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		e.set(name, values[name])
	}
}

// lists gathers what the projects' lists of architectures depend on.
func (b *Build) lists(torch python.Torch, seen projects.Seen) projects.Lists {
	l := projects.Lists{
		Policy: b.Policy, Toolkit: b.Toolkit, Torch: torch.Architectures(), Getenv: os.Getenv, Seen: seen,
	}
	if gpus, err := host.GPUs(); err == nil && !host.LeavesNoGPU() {
		l.GPUs = gpus
	}
	return l
}

// Environment makes the mirror and every variable.
func (b *Build) Environment(o Options) (Environment, error) {
	names := plugins.AllVariables()
	seen := projects.See(o.Steps, b.Policy.Prune)
	seen.Spared = slices.Concat(seen.Spared, o.Spared)
	lists, exports := b.lists(o.Torch, seen).Export()
	settings := b.pins()
	if os.Getenv(record.HostVariable) != "" && settings[record.HostVariable] == "" { // from an earlier `archc env`
		settings[record.HostVariable] = ""
	}
	settings[policy.KeyNVCC.Variable()] = b.Toolkit.NVCC
	e := Environment{Pins: maps.Clone(settings), Fingerprint: b.Fingerprint()}
	// Where a build folder keeps a list, the shim of a later build must still know that archc wrote it.
	isKept := func(x rewrite.Export) bool { return slices.Contains(names.Kept, x.Variable) }
	e.Pins[record.ExportsVariable] = list.Filter(exports, isKept).String()
	var err error
	if e.Mirror, err = mirror.Make(b.MirrorSpec(e.Pins), o.Dir); err != nil {
		return Environment{}, err
	}
	e.Warnings = append(b.checkTorchList(o.Torch), MirrorWarnings(e.Mirror)...)
	b.pointAtShim(&e, names)
	if err := b.placeCompilers(&e, o); err != nil {
		return Environment{}, err
	}
	e.setAll(settings)
	e.set(record.ExportsVariable, exports.String())
	e.Variables = slices.Concat(
		e.Variables, b.headersVariable(e.Mirror, o.Torch), b.librariesVariables(e.Mirror), lists)
	if o.FromSource {
		e.Fingerprint += "from source\n" // pip caches a wheel that a project downloaded as if the project had built it
		e.Variables = append(e.Variables, projects.FromSource(namedBy(o.Steps))...)
	}
	if o.CatchNVCC {
		e.Fingerprint += "catching nvcc\n" // what went past the shim before is cached too
		catching, err := e.Mirror.CatchVariables()
		if err != nil {
			return Environment{}, err
		}
		e.setAll(catching)
	}
	caches, overlays, err := projects.Caches(e.Fingerprint, o.Steps)
	e.Variables = append(e.Variables, caches...)
	e.Overlays = overlays
	return e, err
}

// pointAtShim sets the variables by which builds find nvcc and decide to use it.
func (b *Build) pointAtShim(e *Environment, names plugins.Variables) {
	e.OnPath = []string{filepath.Dir(e.Mirror.NVCC())}
	for _, name := range append([]string{"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"}, names.Home...) {
		e.set(name, string(e.Mirror))
	}
	for _, name := range names.ToolsHome {
		e.set(name, e.Mirror.WithoutLibraries())
	}
	for _, name := range names.Compiler {
		e.set(name, withShim(os.Getenv(name), e.Mirror.NVCC()))
	}
	if folder := e.Mirror.LinkFolder(); folder != "" {
		e.set("LIBRARY_PATH", strings.TrimSuffix(folder+":"+os.Getenv("LIBRARY_PATH"), ":"))
	}
	e.set(forceCUDA, cmp.Or(os.Getenv(forceCUDA), "1"))
	for _, name := range names.Jobs {
		e.set(name, cmp.Or(os.Getenv(name), strconv.Itoa(b.jobs())))
	}
	if log := os.Getenv(compiler.LogVariable); log != "" && !filepath.IsAbs(log) { // builds run in other folders
		e.set(compiler.LogVariable, files.Abs(log))
	}
}

// namedBy lists the packages that a build's commands name.
func namedBy(steps []plugins.Step) []string {
	var names []string
	for _, s := range steps {
		names = append(names, s.Named...)
	}
	return names
}

// withShim puts the shim in nvcc's place in a variable that names a compiler, and keeps a launcher or flags
// that the user put there. Another compiler stays as it is.
func withShim(value, shim string) string {
	named, isNVCC := nvcc.MentionIn(value)
	switch {
	case value == "":
		return shim
	case !isNVCC:
		return value
	case strings.TrimSpace(value[:named.Start]+value[named.End:]) == "": // a path alone needs no quotes
		return shim
	}
	return value[:named.Start] + text.Quote(shim) + value[named.End:]
}

// jobs is how many compiles a build tool should start at once. The budget holds back only the shim's steps,
// and a C++ source with PyTorch's headers takes about 1.5 GB beside them.
func (b *Build) jobs() int {
	const perJob = 1500e6
	capacity := compiler.Capacity(b.Policy)
	cpus := max(capacity.CPUs, compiler.RemoteCapacity(b.Policy).CPUs)
	return max(1, min(cpus, int(capacity.Memory/perJob)))
}
