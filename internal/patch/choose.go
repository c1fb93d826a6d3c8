package patch

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Assembler is a ptxas, and the nvlink of its toolkit.
type Assembler struct {
	PTXAS, NVLink string // the second is empty if there is none
	Version       archdb.CUDA
}

// conceivable lists one for each toolkit that there is, to learn whether any would do.
var conceivable = sync.OnceValue(func() (all []Assembler) {
	for v := archdb.CUDA(0); v <= archdb.NewestToolkit(); v++ {
		if v.Known() && !v.Info().DriverOnly {
			all = append(all, Assembler{"ptxas", "nvlink", v})
		}
	}
	return all
})

// need is what an assembler has to do.
type need struct {
	target  archdb.Target
	arch    archdb.Arch
	isa     archdb.ISA  // of the PTX
	toolkit archdb.CUDA // that built the file
	links   bool
}

// isMetBy asks for the file's own major, as it is not known whether a CUDA runtime takes a cubin of another.
func (n need) isMetBy(a Assembler) bool {
	v := a.Version
	return v.Major() == n.toolkit.Major() && v >= n.isa.CUDA() && v.Builds(n.arch) == archdb.Yes && (!n.links || a.NVLink != "" && v >= n.toolkit) &&
		n.target.Assumed().Meets(archdb.NeedOfToolkit(v)) == archdb.Yes
}

// choose takes the version that is nearest to the file's, which gives what its own build would have.
func (n need) choose(all []Assembler) (Assembler, bool) {
	fit := list.Filter(all, n.isMetBy)
	if fit == nil {
		return Assembler{}, false
	}
	distance := func(a Assembler) archdb.CUDA { return max(a.Version-n.toolkit, n.toolkit-a.Version) }
	return slices.MinFunc(fit, func(a, b Assembler) int { return cmp.Compare(distance(a), distance(b)) }), true
}

// refusal names the assembler to install, or says why there is none.
func (n need) refusal(installed []Assembler) Refusal {
	best, exists := n.choose(conceivable())
	builds := func(a Assembler) bool {
		return a.Version.Major() == n.toolkit.Major() && a.Version.Builds(n.arch) == archdb.Yes
	}
	switch {
	case n.toolkit == 0:
		return Refuse(NoAssembler, fix.Fix{}, "its bytes do not say which CUDA built it, so archc cannot choose a ptxas")
	case exists:
		have := "none is installed"
		if installed != nil {
			have = "archc found only that of CUDA " + text.Few(list.Distinct(list.Map(installed, func(a Assembler) string { return a.Version.String() })), 4)
		}
		tools := "ptxas"
		if n.links {
			tools = "ptxas and nvlink"
		}
		return Refuse(NoAssembler, install(best.Version), "SASS for %s takes the %s of CUDA %s, and %s", n.target.Name, tools, best.Version, have)
	case !slices.ContainsFunc(conceivable(), builds):
		return Refuse(NoAssembler, fix.Fix{}, "it was built with CUDA %s, and no ptxas of CUDA %d builds %s; a cubin from another major is not known to load in it",
			n.toolkit, n.toolkit.Major(), n.arch)
	}
	return Refuse(NoAssembler, fix.Advise("update the driver"), "no ptxas of CUDA %d reads its PTX %s and makes %s that %s loads", n.toolkit.Major(), n.isa, n.arch, n.target)
}

// install says how to get a toolkit's ptxas and nvlink, without a change to any environment that there is.
func install(v archdb.CUDA) fix.Fix {
	if v.Major() < 12 {
		return fix.Advise("install CUDA %s from developer.nvidia.com/cuda-toolkit-archive, and put its ptxas on PATH", v)
	}
	return fix.Fix{
		Advice:  fmt.Sprintf("name the nvcc of CUDA %s with --nvcc; or name none, and install its ptxas", v),
		Command: fix.Run("conda", "create", "--name", "ptxas-"+v.String(), "-c", "conda-forge", "cuda-nvcc-tools="+v.String()),
	}
}

// Toolkits lists the versions whose assemblers the plan uses.
func (p *Plan) Toolkits() []archdb.CUDA {
	var versions []archdb.CUDA
	for _, e := range p.entries() {
		if e.sass != nil {
			versions = append(versions, e.sass.with.Version)
		}
	}
	return list.Distinct(versions)
}
