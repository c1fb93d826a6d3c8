// Package doctor is `archc doctor`. It asks whether a machine's GPUs, driver, toolkits, compilers and software fit
// together, in three stages:
//
//   - Examine reads this machine, and returns a Machine. No other stage reads anything.
//   - DriverProblems and the methods of Setup each find one kind of Problem. They are pure, so `archc why` also calls
//     them with what a log states. Machine.Problems calls them all.
//   - DiagnosisOf makes the answer, which is printed as text, Markdown or JSON.
package doctor

import (
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
)

// Setup is what software is judged for, and what its fixes have to work with. A field is zero where it is not known.
type Setup struct {
	Targets  []archdb.Target
	CPU      archdb.CPU
	Torch    python.Torch
	Toolkits []toolkits.Toolkit // a build would take the first

	Installer  []string        // the command that installs into Python, with the tool that installed PyTorch
	TorchConda *remedy.Channel // set if conda installed PyTorch
	Companions []string        // the TorchCompanions that are installed

	// No log states the rest.
	standard    verdict.Standard
	env         *python.Env
	conda       remedy.Channel // installs into Python's conda environment
	programs    []string       // the paths that the user named
	isWindows   bool
	libraryPath []string // the folders of LD_LIBRARY_PATH
	emptyHome   string   // CUDA_HOME, if it has no nvcc
	nvccErr     error    // why the nvcc that the policy names cannot be used
	workDir     string   // with a slash at its end
	isNVCCNamed bool     // by the policy, so that archc takes no other
	isOffline   bool     // the policy lets archc fetch nothing

	// nextTorch is the build of PyTorch that an earlier fix installs. TorchProblems sets it.
	nextTorch *archdb.TorchBuild
}

// TorchCompanions are the packages that have to come from the same index as PyTorch.
var TorchCompanions = []string{"torchvision", "torchaudio"}

// Machine is all that Examine found.
type Machine struct {
	Setup
	Packages []*Package // PyTorch first

	compilers []Compiler
	loading   Loading

	isForOthers  bool            // the targets are another machine's GPUs
	gpus         []archdb.Target // this machine's own
	gpusErr      error           // why there are no GPUs
	areHidden    bool            // CUDA_VISIBLE_DEVICES leaves programs none of the GPUs
	driverSaid   string          // how nvidia-smi failed, if the driver is broken
	wrongLibcuda *libcuda        // on LD_LIBRARY_PATH, and unable to work
}

// libcuda is the part of the driver that programs load.
type libcuda struct {
	path   string
	driver archdb.Driver // zero for the toolkit's stub
}

// Package is some files that are installed, and replaced, together.
type Package struct {
	Name, Version string
	Kind          PackageKind
	Files         []remedy.File // each has a finding for every target in JudgedFor
	LoadFaults    []LoadFault
	Origin        remedy.Origin // nil unless a fault may take another build

	// IsUnsure says that a log cannot tell whether the code that failed is the package's own, or an extension's.
	IsUnsure bool
}

// PackageKind says how a package is replaced.
type PackageKind int

// The kinds.
const (
	PyTorch   PackageKind = iota // with the libraries that it brings
	Prebuilt                     // a library that users install and do not build
	Extension                    // what can be built again
)

func (p *Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// HasFiles reports whether any of the package's files was judged for its device code.
func (p *Package) HasFiles() bool { return len(p.Files) > 0 }

// verdictOn is the verdict of the whole package on the i-th target.
func (p *Package) verdictOn(i int) verdict.Verdict {
	return verdict.Together(list.Map(p.Files, func(f remedy.File) verdict.Verdict { return f.Findings[i].Verdict }))
}

// JudgedFor returns the targets that files get findings for. Without any, it returns a target that is newer than every
// GPU, which still shows the faults that do not depend on the GPU.
func JudgedFor(targets []archdb.Target) []archdb.Target {
	if len(targets) == 0 {
		return []archdb.Target{archdb.Capability(999).Plain().Target()}
	}
	return targets
}

// LoadFault is what the loader would miss in loading a file, or would take from the wrong place.
type LoadFault struct {
	File    string
	By      string // the library that has the need, if File does not have it itself
	Library string // the name of the library that is needed
	Found   string // the path of Library, unless it is missing
	Version string // a symbol version that Found lacks
	Symbol  string // a symbol that no library has

	Damaged   string // a file of the missing library's name, cut short or empty
	Hidden    string // a copy of Library that would do, were Found not on LD_LIBRARY_PATH
	Elsewhere string // a copy of the missing library, where the loader does not look
	Instead   string // the name of an installed version of the missing library, which is not the needed version
	Weight    Weight
}

// isMissing reports whether a whole library is missing.
func (f LoadFault) isMissing() bool { return f.Found == "" && f.Symbol == "" && f.Version == "" }

// Weight is how much a load fault matters.
type Weight int

// The weights.
const (
	Fatal      Weight = iota
	AfterTorch        // the file loads only in a program that has imported PyTorch
	Risky             // the file loads, but not with its own copy of the library
	Doubtful          // the package may get round the fault, or never load the file; only an error can confirm it
)

// Compiler is a tool with which a package compiles kernels at run time.
type Compiler struct {
	Tool    Tool        `json:"tool"`
	User    string      `json:"package,omitempty"` // the distribution that runs it, if that is known
	Path    string      `json:"path"`
	Version archdb.CUDA `json:"version,omitempty"` // zero if it could not be read

	from, to archdb.Capability // the GPUs that it is used for; zero for no bound
	variable string            // with which the user can name another compiler
}

// Tool is a kind of Compiler.
type Tool string

// The tools.
const (
	NVRTC Tool = "NVRTC"
	PTXAS Tool = "ptxas" // Triton's
	NVVM  Tool = "NVVM"  // Numba's; the driver compiles the PTX that it makes
)
