package gate

import "archc/archdb"

// Cause is the likely reason why a build failed the gate. It is one of the types below.
type Cause interface{ isCause() }

type (
	// OutputsNotFound says that sources were compiled, and their kernels are in none of the outputs.
	OutputsNotFound struct{ Compiled int }
	// BuildsElsewhere says that a program ran the build where archc's variables do not reach.
	BuildsElsewhere struct{ Program string }
	// SwitchedOff says that a project's own option for CUDA is off in a file.
	SwitchedOff struct{ Name, Value, File string }
	// ForceCUDAOff says that the user set FORCE_CUDA=0.
	ForceCUDAOff struct{}
	// AsksForGPU says that a project builds its kernels only where it sees a GPU.
	AsksForGPU struct{ Project string }
	// Prebuilt says that a wheel was fetched and not built. Name is known only if it was installed.
	Prebuilt struct{ Name string }
	// AlreadyInstalled says that the installer had nothing to do.
	AlreadyInstalled struct{ Name string }
	// Stale says that a tool which goes by file times kept files from an earlier policy.
	Stale struct{ Files []string }
	// NotWritten says that a file is from before this run, and that the shim never saw its code.
	NotWritten struct{}
	// NotItsOwn says that the build does not make such a file even when it makes all that it can.
	NotItsOwn struct{}
	// OneImage says that a file is a cubin or PTX, which holds one architecture.
	OneImage struct{}
	// LeftOut says that the shim compiled the code in this run, and could not give it the target.
	LeftOut struct{}
	// BelowFloor says that a macro of the project's keeps its sources from older GPUs.
	BelowFloor struct{}
	// NotListed says that a project picks sources or macros by an option that lacks some targets.
	NotListed struct {
		Project, Option string
		Targets         []archdb.Target
	}
	// CompilesFailed says that nvcc was called, and that the build went on though it failed.
	CompilesFailed struct{}
	// LoadsThroughMirror says that the build wrote the path of a mirror into results that archc must not change.
	LoadsThroughMirror struct{ Files []string }
	// NeverCalled says that the build did not call nvcc, for no reason that archc can see.
	NeverCalled struct{}
	// OtherCompiler says that a build folder is fixed to an nvcc that is not the shim.
	OtherCompiler struct{ Path string }
	// PastTheShim says that failing code did not go through the shim, for no reason that archc can see.
	PastTheShim struct{ IsCaught bool } // any nvcc would have been caught
)

func (OutputsNotFound) isCause()    {}
func (BuildsElsewhere) isCause()    {}
func (SwitchedOff) isCause()        {}
func (ForceCUDAOff) isCause()       {}
func (AsksForGPU) isCause()         {}
func (Prebuilt) isCause()           {}
func (AlreadyInstalled) isCause()   {}
func (Stale) isCause()              {}
func (NeverCalled) isCause()        {}
func (OtherCompiler) isCause()      {}
func (PastTheShim) isCause()        {}
func (NotWritten) isCause()         {}
func (NotItsOwn) isCause()          {}
func (OneImage) isCause()           {}
func (LeftOut) isCause()            {}
func (BelowFloor) isCause()         {}
func (NotListed) isCause()          {}
func (CompilesFailed) isCause()     {}
func (LoadsThroughMirror) isCause() {}
