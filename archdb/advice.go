package archdb

import (
	"fmt"
	"slices"

	"archc/archdb/list"
)

// TorchBuild is a row of data/torch.toml.
type TorchBuild struct {
	CUDA CUDA
	Host CPU
	SASS []Capability
	Sourced
}

// Index is where pip finds the build.
func (b TorchBuild) Index() string {
	return fmt.Sprintf("https://download.pytorch.org/whl/cu%d%d", b.CUDA/100, b.CUDA%100)
}

func (b TorchBuild) runsOn(t Target) bool {
	hasSASS := slices.ContainsFunc(b.SASS, func(c Capability) bool { return t.Takes(c.Plain().As(SASS)) == Yes })
	return hasSASS && t.Assumed().Meets(NeedOfToolkit(b.CUDA)) == Yes
}

// TorchFor returns a build of PyTorch with SASS for all the targets that their drivers load. It is the newest
// that goes with a toolkit and that the drivers fully serve, as far as there is a choice.
func TorchFor(targets []Target, host CPU, toolkit CUDA) (TorchBuild, bool) {
	builds := list.Filter(db().Torch, func(b TorchBuild) bool { return b.Host == host && list.Every(targets, b.runsOn) })
	if len(builds) == 0 {
		return TorchBuild{}, false
	}
	builds = prefer(builds, func(b TorchBuild) bool { return b.Unsure == "" })
	served := list.Filter(builds, func(b TorchBuild) bool { return fullyServed(targets, b.CUDA) })
	if len(served) == 0 {
		return builds[0], true
	}
	served = prefer(served, func(b TorchBuild) bool { return b.CUDA.Matches(toolkit) })
	return served[len(served)-1], true
}

func fullyServed(targets []Target, v CUDA) bool {
	return list.Every(targets, func(t Target) bool { return t.Assumed().Meets(Need{CUDA: v}) == Yes })
}

// prefer narrows a list to the items that have a quality, if any has it.
func prefer[T any](items []T, has func(T) bool) []T {
	if !slices.ContainsFunc(items, has) {
		return items
	}
	return list.Filter(items, has)
}

// ToolkitFor returns a toolkit that makes SASS which all the targets run, or zero. It is the newest that their
// drivers fully serve, and of CUDA 12 where that will do, as that builds for the most GPUs.
func ToolkitFor(targets []Target) CUDA {
	var usable []CUDA
	for _, k := range db().Toolkits {
		if list.Every(targets, func(t Target) bool { return t.servedBy(k) }) {
			usable = append(usable, k.CUDA)
		}
	}
	if len(usable) == 0 {
		return 0
	}
	usable = prefer(usable, func(v CUDA) bool { return list.Every(targets, func(t Target) bool { return v.Builds(t.Arch) == Yes }) })
	usable = prefer(usable, func(v CUDA) bool { return fullyServed(targets, v) })
	usable = prefer(usable, func(v CUDA) bool { return v.Major() == 12 })
	return slices.Max(prefer(usable, func(v CUDA) bool { return v.Info().Unsure == "" }))
}
