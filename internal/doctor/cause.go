package doctor

import (
	"archc/archdb"
	"archc/internal/toolkits"
)

// Cause is what is wrong. It is one of the types below.
type Cause interface{ isCause() }

type (
	// DriverMismatch says that a target's GPU does not work with its driver.
	DriverMismatch struct{ Target archdb.Target }
	// BrokenDriver says that nvidia-smi fails, and why if its words are known.
	BrokenDriver struct{ Said, Why string }
	// HiddenGPUs says that CUDA_VISIBLE_DEVICES hides them all.
	HiddenGPUs struct{}
	// WrongLibcuda says that programs would load one that does not go with the driver.
	WrongLibcuda struct {
		Libcuda
		Kernel archdb.Driver
	}
	// DoesNotLoad says that the loader would fail on a package's files, or give them other libraries than their own.
	DoesNotLoad struct {
		Package string // with its version
		Faults  []LoadFault
	}
	// CompilerFails says that a compiler which runs later makes nothing that some targets load.
	CompilerFails struct {
		Compiler Compiler
		On       []archdb.Target
		Need     archdb.Need // of the driver; zero if it does not build for the GPU at all
	}
	// TorchWithoutCUDA says that PyTorch is a build for the CPU.
	TorchWithoutCUDA struct{ Version string }
	// PackageFails says that a package's files have faults on some targets.
	PackageFails struct {
		Package string // with its version
		Degree  Degree
		On      []archdb.Target
	}
	// BadNVCC says that the nvcc which the policy names cannot be used.
	BadNVCC struct{ Err error }
	// EmptyHome says that CUDA_HOME, where PyTorch's builds look, has no nvcc.
	EmptyHome struct{ Path string }
	// NoToolkit says that none is installed.
	NoToolkit struct{}
	// NoFittingToolkit says that each one has a flaw; this is that of the first.
	NoFittingToolkit struct {
		First toolkits.Toolkit
		Flaw  toolkits.Flaw
	}
	// WrongDefault says that a build would not take the best toolkit. If the one that it takes has no flaw, that
	// lacks a host compiler or a target's own SASS.
	WrongDefault struct {
		Taken toolkits.Toolkit
		Flaw  toolkits.Flaw
	}
	// BadCompiler says that the best toolkit has no host compiler that it takes, or fails a trial compile.
	BadCompiler struct {
		Toolkit toolkits.Toolkit
		Why     string // the trial failed, if its errors are known
	}
)

func (DriverMismatch) isCause()   {}
func (BrokenDriver) isCause()     {}
func (HiddenGPUs) isCause()       {}
func (EmptyHome) isCause()        {}
func (WrongLibcuda) isCause()     {}
func (DoesNotLoad) isCause()      {}
func (CompilerFails) isCause()    {}
func (TorchWithoutCUDA) isCause() {}
func (PackageFails) isCause()     {}
func (BadNVCC) isCause()          {}
func (NoToolkit) isCause()        {}
func (NoFittingToolkit) isCause() {}
func (WrongDefault) isCause()     {}
func (BadCompiler) isCause()      {}

// Degree is how badly a package fails.
type Degree int

// The degrees.
const (
	LacksSASS    Degree = iota // it runs, through PTX or by choosing other kernels
	LacksKernels               // it runs, but for some features that need a newer GPU or NVRTC
	FailsInPart
	MayNotRun
	WillNotRun
)
