package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
)

// CompilesAtRunTime reports whether the file makes kernels with NVRTC, which no verdict covers before WithNVRTC.
func (r Reading) CompilesAtRunTime() bool { return r.compiler.IsUsed() }

// WithNVRTC adds what becomes of the kernels that the file compiles with a version of NVRTC.
func (r Reading) WithNVRTC(version archdb.CUDA) Reading {
	r = r.clone()
	r.HasCode, r.HasVerdicts = true, true
	for i, c := range r.columns {
		o := byNVRTC(r.compiler, version, c.target)
		o.reason = RunTime
		r.columns[i].parts = append(c.parts, part{outcome: o, planned: o.runs(), isMarker: true})
	}
	return r
}

func byNVRTC(use fatbin.Compiler, version archdb.CUDA, t archdb.Target) outcome {
	compiles := "it compiles kernels at run time with NVRTC " + version.String()
	knowsGPU := slices.ContainsFunc(t.Arch.Names(), func(c archdb.Capability) bool {
		return c.Known() && version.Builds(c.Plain()) != archdb.No && t.Takes(c.Plain().As(archdb.SASS)) == archdb.Yes
	})
	_, last := t.Arch.Plain().Toolkits()
	hasDroppedGPU := last != 0 && version > last
	switch {
	case !knowsGPU && !use.PTX, !knowsGPU && hasDroppedGPU:
		return outcome{verdict: Fail, wording: sayingOf(t.Arch.Plain(), compiles+", which cannot build for %s")}
	case knowsGPU && use.SASS:
		return meet(outcome{verdict: Native}, t,
			demand{archdb.NeedOfToolkit(version), RunTime, compiles + ", whose code"})
	}
	// The driver takes no PTX newer than itself, whatever it takes of that toolkit's SASS.
	need := archdb.Need{CUDA: version}
	if version.Known() {
		need = archdb.NeedOfPTX(version.Info().ISA)
	}
	o := outcome{verdict: JIT, wording: saying("%s, as PTX for the driver", compiles)}
	o = meet(o, t, demand{need, RunTime, compiles + ", whose PTX"})
	if o.runs() && !knowsGPU && !use.Adapts {
		const older = ", which is older than %s; that works only if it asks for an older architecture"
		return o.turn(Unknown, RunTime, sayingOf(t.Arch.Plain(), compiles+older))
	}
	return o
}
