package patch

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// need is what an assembler has to do.
type need struct {
	target  archdb.Target
	arch    archdb.Arch // of the SASS
	isa     archdb.ISA  // of the PTX
	toolkit archdb.CUDA // that built the file
	links   bool        // the SASS is that of a device link
}

// isBuiltBy asks for the file's own major, as it is not known whether a CUDA runtime takes a cubin of another.
func (n need) isBuiltBy(a Assembler) bool {
	return a.Version.Major() == n.toolkit.Major() && a.Version.Builds(n.arch) == archdb.Yes
}

func (n need) isMetBy(a Assembler) bool {
	readsPTX := a.Version >= n.isa.CUDA()
	driverLoadsIt := n.target.Assumed().Meets(archdb.NeedOfToolkit(a.Version)) == archdb.Yes
	canLink := a.NVLink != "" && a.Version >= n.toolkit
	if n.links && !canLink {
		return false
	}
	return n.isBuiltBy(a) && readsPTX && driverLoadsIt
}

// choose takes the version that is nearest to the file's, which gives what its own build would have.
func (n need) choose(all []Assembler) (Assembler, bool) {
	fit := list.Filter(all, n.isMetBy)
	if len(fit) == 0 {
		return Assembler{}, false
	}
	distance := func(a Assembler) archdb.CUDA { return max(a.Version-n.toolkit, n.toolkit-a.Version) }
	return slices.MinFunc(fit, func(a, b Assembler) int { return cmp.Compare(distance(a), distance(b)) }), true
}

// refusal names the assembler to install, or says why none would do.
func (n need) refusal(installed []Assembler) Refusal {
	best, exists := n.choose(everyReleased())
	switch {
	case n.toolkit == 0:
		return Refuse(NoAssembler, "its bytes do not say which CUDA built it, so archc cannot choose a ptxas")
	case exists:
		return n.refusalToInstall(best.Version, installed)
	case !slices.ContainsFunc(everyReleased(), n.isBuiltBy):
		return Refuse(NoAssembler, "it was built with CUDA %s, and no ptxas of CUDA %d builds %s; "+
			"a cubin from another major is not known to load in it", n.toolkit, n.toolkit.Major(), n.arch)
	}
	return Refuse(NoAssembler, "no ptxas of CUDA %d reads its PTX %s and makes %s that %s loads",
		n.toolkit.Major(), n.isa, n.arch, n.target).Advising("update the driver")
}

// refusalToInstall says how to get a toolkit's ptxas and nvlink, without a change to any environment that there is.
func (n need) refusalToInstall(v archdb.CUDA, installed []Assembler) Refusal {
	const mostNamed = 4
	tools := "ptxas"
	if n.links {
		tools = "ptxas and nvlink"
	}
	have := "none is installed"
	if len(installed) > 0 {
		versions := list.Map(installed, func(a Assembler) string { return a.Version.String() })
		have = "archc found only that of CUDA " + text.Few(list.Distinct(versions), mostNamed)
	}
	r := Refuse(NoAssembler, "SASS for %s takes the %s of CUDA %s, and %s", n.target.Name, tools, v, have)
	if v.Major() < 12 { // conda-forge has none so old
		const archive = "developer.nvidia.com/cuda-toolkit-archive"
		r.Fix = fix.Advise("install CUDA %s from %s, and put its ptxas on PATH", v, archive)
		return r
	}
	r.Fix = fix.Advise("name the nvcc of CUDA %s with --nvcc; or name none, and install its ptxas", v)
	r.Fix.Command = fix.Run("conda", "create", "--name", "ptxas-"+v.String(), "-c", "conda-forge",
		"cuda-nvcc-tools="+v.String())
	return r
}
