package remedy

import (
	"cmp"
	"fmt"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Wish is what the other build has to be.
type Wish struct {
	Lack   Lack
	On     []archdb.Target // where it fails
	CUDA   archdb.CUDA     // that it has to be for, if that is the point
	Torch  python.Torch    // likewise
	Or     string          // starts the advice where something else would do too; it ends in "or "
	Advice string          // for a way that builds it
	Repair fix.Fix         // that would do in its place, if any

	Targets  []archdb.Target // all that a build is for
	Toolkit  nvcc.Toolkit    // that a build will have, if that is known
	NameNVCC bool            // a build would take another by itself
}

// Lack is what is wrong with the present build.
type Lack int

// The lacks.
const (
	NewerGPU   Lack = iota // it lacks a GPU that is newer than some which it has
	OlderGPU               // all that it has is newer than the GPU
	OtherCUDA              // it is for a CUDA that the driver, the GPU or PyTorch does not take
	DeviceCode             // it is a build for the CPU
	OtherTorch             // it was built against another PyTorch
	ThisSystem             // it needs libraries that this machine lacks
)

// String ends "install a build of it".
func (w Wish) String() string {
	gpus := cmp.Or(text.List(w.On), "your GPU")
	switch {
	case w.Lack == DeviceCode:
		return "with CUDA"
	case w.Lack == OtherTorch:
		return "for " + cmp.Or(w.Torch.String(), "your PyTorch")
	case w.Lack == ThisSystem:
		return "for this system"
	case w.Lack == OtherCUDA && w.On == nil:
		return "for CUDA " + w.CUDA.String()
	case w.CUDA != 0:
		return fmt.Sprintf("that supports %s, such as one for CUDA %s", gpus, w.CUDA)
	}
	return "that supports " + gpus
}

// orRepair puts a repair in the place of a fix that is not at hand: a build that may not exist, or that nobody here has made.
func (w Wish) orRepair(other fix.Fix) fix.Fix {
	if w.Repair.IsZero() {
		return other
	}
	if !other.Command.IsZero() {
		other.Advice += fmt.Sprintf(" (`%s`)", other.Command)
	}
	return fix.Fix{Advice: other.Advice + "; or, without a rebuild, " + w.Repair.Advice, Command: w.Repair.Command}
}

// For returns the wish behind a finding, on code with these images that a toolkit built. Either may be unknown.
func For(x verdict.Finding, holds []archdb.Code, builtWith archdb.CUDA, torch python.Torch, targets []archdb.Target) Wish {
	w := Wish{On: []archdb.Target{x.Target}, Torch: torch, Or: x.NewerDriver(), Advice: x.Remedy.Advice, Targets: targets}
	fitting := archdb.ToolkitFor(targets)
	if fitting == 0 {
		fitting = archdb.ToolkitFor(w.On)
	}
	if builtWith == 0 && holds == nil && archdb.NewestToolkit().Builds(x.Target.Arch) == archdb.No && x.Target.Arch.Known() {
		builtWith = archdb.NewestToolkit() // the likely reason to lack a GPU that CUDA has dropped
	}
	isNewer := func(c archdb.Code) bool { return c.Chip() > x.Target.Arch.Chip() }
	switch isUnbuilt := builtWith != 0 && builtWith.Builds(x.Target.Arch) == archdb.No; {
	case x.Reason == verdict.NoDeviceCode:
		w.Lack = DeviceCode
	case x.Reason == verdict.ToolkitClash:
		w.Lack, w.CUDA, w.On = OtherCUDA, torch.CUDA, nil
	case fitting == 0:
	case w.Or != "" || x.Reason == verdict.OldDriver, isUnbuilt && fitting.Major() != builtWith.Major():
		w.Lack, w.CUDA = OtherCUDA, fitting
	case isUnbuilt:
		w.CUDA = fitting
	case holds != nil && list.Every(holds, isNewer):
		w.Lack = OlderGPU
	}
	return w
}
