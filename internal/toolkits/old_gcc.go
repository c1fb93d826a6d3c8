package toolkits

import (
	"fmt"

	"archc/archdb"
	"archc/compiler/nvcc"
)

// OldGCC says that a host compiler is too old for PyTorch's C++.
type OldGCC struct {
	Compiler nvcc.Host
	Release  archdb.TorchRelease
}

func (e OldGCC) Error() string {
	asked := e.Release.Compiler()
	return fmt.Sprintf("PyTorch %s needs the C++%d of GCC %d or newer, and %s is %s",
		e.Release, asked.CXX, asked.GCC, e.Compiler.Program, e.Compiler.Version)
}

// OldestGCC is the oldest major version of GCC that builds an extension for the PyTorch, or zero if any may.
func (n Needs) OldestGCC() int {
	if n.Torch == 0 {
		return 0
	}
	return n.Release.Compiler().GCC
}

// WithOldGCC reports whether a toolkit's host compiler is too old for the PyTorch. If so, it returns the toolkit with
// an OldGCC as its CompilerErr.
func (n Needs) WithOldGCC(k Toolkit) (Toolkit, bool) {
	isOld := k.CompilerErr == nil && k.Compiler.GCC != 0 && k.Compiler.GCC < n.OldestGCC()
	if isOld {
		k.CompilerErr = OldGCC{Compiler: k.Compiler, Release: n.Release}
	}
	return k, isOld
}
