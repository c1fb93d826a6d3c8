package remedy

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Wanted is what another build has to be.
type Wanted struct {
	Lack   Lack
	On     []archdb.Target // where the present build fails
	CUDA   archdb.CUDA     // the version that it has to be for, if that is the point
	Torch  python.Torch    // the PyTorch that it has to be for, if that is the point
	Advice string          // for an origin that builds it

	// What would do in the place of another build, if anything.
	NewerDriver string
	AllowJIT    bool
	LibrariesOf int // the major of a CUDA to install
	Repair      fix.Fix

	Targets  []archdb.Target // all that a build is for
	Toolkit  nvcc.Toolkit    // the one that a build will have, if that is known
	NameNVCC bool            // a build would take another toolkit by itself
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
func (w Wanted) String() string {
	gpus := cmp.Or(text.List(w.On), "your GPU")
	switch {
	case w.Lack == DeviceCode:
		return "with CUDA"
	case w.Lack == OtherTorch:
		return "for " + cmp.Or(w.Torch.String(), "your PyTorch")
	case w.Lack == ThisSystem:
		return "for this system"
	case w.Lack == OtherCUDA && len(w.On) == 0:
		return "for CUDA " + w.CUDA.String()
	case w.CUDA != 0:
		return fmt.Sprintf("that supports %s, such as one for CUDA %s", gpus, w.CUDA)
	}
	return "that supports " + gpus
}

// mayBePublished reports whether the build differs in what makers publish several wheels for. Those all have the same
// GPUs, and need the same system.
func (w Wanted) mayBePublished() bool {
	return w.Lack == OtherTorch || w.Lack == DeviceCode || w.Lack == OtherCUDA && len(w.On) == 0
}

// Otherwise starts a fix with what would do in the place of another build. It is empty, or ends in "or ".
func (w Wanted) Otherwise() string {
	switch {
	case w.AllowJIT:
		return "if a slow first start will do, pass --allow-jit; or "
	case w.LibrariesOf != 0:
		return fmt.Sprintf("install CUDA %d's libraries; or ", w.LibrariesOf)
	}
	return verdict.OrNewerDriver(w.NewerDriver)
}

// orRepair puts a repair in the place of a fix that is not at hand: a build that may not exist, or that nobody here has
// made.
func (w Wanted) orRepair(other fix.Fix) fix.Fix {
	if w.Repair.IsZero() {
		return other
	}
	if !other.Command.IsZero() {
		other.Advice += fmt.Sprintf(" (`%s`)", other.Command)
	}
	return fix.Fix{Advice: other.Advice + "; or, without a rebuild, " + w.Repair.Advice, Command: w.Repair.Command}
}

// Wants returns the build that would mend one of the file's findings. It names each target on which any of the files
// that are replaced with it lacks the same.
func (f File) Wants(x verdict.Finding, together []File, targets []archdb.Target) Wanted {
	w := f.wantsAlone(x, targets)
	lacksTheSame := func(other File, t archdb.Target) bool {
		y := other.findingOn(t)
		if !other.NeedsAnotherBuild(y) {
			return false
		}
		v := other.wantsAlone(y, targets)
		return v.Lack == w.Lack && v.NewerDriver == w.NewerDriver && v.AllowJIT == w.AllowJIT
	}
	if len(w.On) > 0 {
		w.On = list.Filter(targets, func(t archdb.Target) bool {
			return slices.ContainsFunc(together, func(other File) bool { return lacksTheSame(other, t) })
		})
	}
	w.Repair = repairOf(together, w.On, targets)
	return w
}

func (f File) wantsAlone(x verdict.Finding, targets []archdb.Target) Wanted {
	w := Wanted{
		On: []archdb.Target{x.Target}, Torch: f.Torch, Advice: x.Fix.Advice, Targets: targets,
		NewerDriver: x.NewerDriver(), AllowJIT: x.Verdict == verdict.JIT,
	}
	fitting := cmp.Or(archdb.ToolkitFor(targets), archdb.ToolkitFor(w.On))
	builtWith := f.likelyToolkit(x.Target)
	cannotBuild := builtWith != 0 && builtWith.Builds(x.Target.Arch) == archdb.No
	isNewer := func(c archdb.Code) bool { return c.Chip() > x.Target.Arch.Chip() }
	switch {
	case x.Reason == verdict.NoDeviceCode:
		w.Lack = DeviceCode
	case x.Reason == verdict.ToolkitClash:
		w.Lack, w.CUDA, w.On = OtherCUDA, f.Torch.CUDA, nil
	case fitting == 0:
	case w.NewerDriver != "", x.Reason == verdict.OldDriver, cannotBuild && fitting.Major() != builtWith.Major():
		w.Lack, w.CUDA = OtherCUDA, fitting
	case cannotBuild:
		w.CUDA = fitting
	case len(f.Holds) > 0 && list.Every(f.Holds, isNewer):
		w.Lack = OlderGPU
	}
	return w
}

// likelyToolkit returns the toolkit that built the file, or zero. Where nothing is known of a file that lacks a GPU
// which CUDA has dropped, the newest toolkit is the likely reason.
func (f File) likelyToolkit(t archdb.Target) archdb.CUDA {
	isDropped := t.Arch.Known() && t.Arch.IsDropped()
	if f.BuiltWith == 0 && len(f.Holds) == 0 && isDropped {
		return archdb.NewestToolkit()
	}
	return f.BuiltWith
}
