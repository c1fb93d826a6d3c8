package toolkits

import (
	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
)

// Needs is what a toolkit has to build for.
type Needs struct {
	Targets []archdb.Target
	Torch   archdb.CUDA         // the CUDA that built PyTorch; zero without a PyTorch for CUDA
	Release archdb.TorchRelease // PyTorch's own version; zero if it is not known

	// Prefers is the CUDA of a PyTorch that the build is not known to use. It only decides between toolkits that fit.
	Prefers archdb.CUDA
}

// Flaw is why a toolkit will not do. The zero value is none.
type Flaw struct {
	OtherTorch  archdb.CUDA // the CUDA that built PyTorch, if the toolkit does not go with it
	Unreachable error       // why the toolkit makes nothing that runs on a target
}

// FlawOf returns the first thing that rules a toolkit out.
func (n Needs) FlawOf(k nvcc.Toolkit) (flaw Flaw, found bool) {
	if n.Torch != 0 && !k.Version.Matches(n.Torch) {
		return Flaw{OtherTorch: n.Torch}, true
	}
	for _, t := range n.Targets {
		if mismatch, _ := t.Mismatch(); mismatch != "" {
			t.Driver = archdb.Driver{} // the driver is a problem of its own
		}
		if _, err := rewrite.BestImage(t, k); err != nil {
			return Flaw{Unreachable: err}, true
		}
	}
	return Flaw{}, false
}

// Choose returns the index of the best toolkit without a flaw. In order of weight, the best has SASS for every
// target, has a host compiler that works, is the toolkit that a build takes anyway, and is PyTorch's very version.
func (n Needs) Choose(all []Toolkit) (best int, found bool) {
	var bestMerits []bool
	for i, k := range all {
		if _, flawed := n.FlawOf(k.Toolkit); flawed {
			continue
		}
		merits := []bool{n.getsSASSFrom(k.Toolkit), k.CanCompile(), i == 0, k.Version == n.Torch}
		if !found || outweighs(merits, bestMerits) {
			best, bestMerits, found = i, merits, true
		}
	}
	return best, found
}

func (n Needs) getsSASSFrom(k nvcc.Toolkit) bool {
	return list.Every(n.Targets, func(t archdb.Target) bool {
		code, _ := rewrite.BestImage(t, k)
		return code.Kind != archdb.PTX
	})
}

// outweighs is decided by the first merit that only one side has.
func outweighs(these, those []bool) bool {
	for i := range these {
		if these[i] != those[i] {
			return these[i]
		}
	}
	return false
}
