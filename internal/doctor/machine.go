// Package doctor asks whether a machine's GPUs, driver, toolkits, compilers and software fit together.
// Examine gathers the evidence, and Problems is a pure function of it.
package doctor

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// Machine is the evidence. A log may give it too, as far as its facts go.
type Machine struct {
	CPU       archdb.CPU
	IsWindows bool
	GPUs      []archdb.Target
	NoGPU     error           // why there are none
	Targets   []archdb.Target // what it is judged for
	IsFromLog bool            // so what it lacks is only unknown
	IsNamed   bool            // those are another machine's

	DriverSaid  string   // how nvidia-smi failed, if the driver is broken
	WrongCUDA   *Libcuda // one on LD_LIBRARY_PATH that cannot work
	LibraryPath []string
	AreHidden   bool // CUDA_VISIBLE_DEVICES leaves programs none of the GPUs

	Toolkits  []toolkits.Toolkit // the first is the one that a build would take
	NoNVCC    error              // the policy names one that is not there
	EmptyHome string             // CUDA_HOME, if it has no nvcc
	Compilers []Compiler

	Programs []string // that were examined in place of Python
	Python   *python.Env
	Torch    python.Torch
	Packages []*Package // PyTorch first
	Loaded   int        // files whose loading was followed
	Unloaded int        // files for another system, for which it could not be

	Installer  []string        // the command that installs into Python, as it did PyTorch
	Conda      *remedy.Channel // installs into its conda environment, if it has one
	TorchConda *remedy.Channel // if PyTorch is conda's
	Companions []string        // what has to come from the same index as PyTorch
}

// Libcuda is the part of the driver that programs load.
type Libcuda struct {
	Path   string
	Driver archdb.Driver // that it belongs to; zero for the toolkit's stub
}

// Package is files that are installed, and mended, together.
type Package struct {
	Name, Version string
	Kind          PackageKind
	Files         []*verify.File // those with device code
	Loading       []LoadFault
	Holds         []archdb.Code // of an Extension
	Way           remedy.Origin // to another build; only if something is wrong with it
}

// PackageKind says how a package is mended.
type PackageKind int

// The kinds.
const (
	PyTorch   PackageKind = iota // with the libraries that it brings
	Prebuilt                     // a library that users install and do not build
	Extension                    // what can be built again
)

func (p *Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// Verdict is that of the package on the i-th target.
func (p *Package) Verdict(i int) verdict.Verdict { return verify.VerdictOf(p.Files, i) }

// JudgedFor lists the targets that its files have findings for. Without any, one stands in that is newer than every GPU,
// to find the problems that would occur on all.
func (m *Machine) JudgedFor() []archdb.Target {
	if len(m.Targets) == 0 {
		return []archdb.Target{archdb.Capability(999).Plain().Target()}
	}
	return m.Targets
}

// JudgedAny reports whether any device code was found.
func (m *Machine) JudgedAny() bool {
	return slices.ContainsFunc(m.Packages, func(p *Package) bool { return p.Files != nil })
}

// LoadFault is what the loader would miss in loading a file, or would take from the wrong place.
type LoadFault struct {
	File    string
	By      string // the library that has the need, if that is not File
	Library string // the name of the one that is needed
	Found   string // the path of that, unless it is missing
	Version string // that is missing there
	Symbol  string // likewise

	Damaged   string // the missing library, cut short or empty
	Hidden    string // a copy that would do, were Found not on LD_LIBRARY_PATH
	Elsewhere string // a copy of the missing library, where the loader does not look
	Instead   string // the name of another version of it that is installed
	Weight    Weight
}

// IsMissing reports whether a whole library is.
func (f LoadFault) IsMissing() bool { return f.Found == "" && f.Symbol == "" && f.Version == "" }

// Weight is how sure it is that a fault matters.
type Weight int

// The weights.
const (
	Fatal      Weight = iota
	AfterTorch        // it loads only in a program that has imported PyTorch
	Risky             // it loads, but not with its own copy of the library
	Doubtful          // the package may get round it, or never load the file; only an error can confirm it
)

// Compiler is one that a package runs while its program does.
type Compiler struct {
	Tool     Tool
	User     string // the distribution, if one is known to need it
	Path     string
	Version  archdb.CUDA       // zero if it could not be read
	From, To archdb.Capability // the GPUs that it is used for; zero for no bound
	Variable string            // that names another
}

// Tool is a kind of Compiler.
type Tool string

// The tools.
const (
	NVRTC Tool = "NVRTC"
	PTXAS Tool = "ptxas" // Triton's
	NVVM  Tool = "NVVM"  // Numba's; the driver compiles the PTX that it makes
)
