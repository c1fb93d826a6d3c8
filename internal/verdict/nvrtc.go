package verdict

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
)

// CompilesAtRunTime reports whether the file makes kernels with NVRTC, which no verdict covers before WithNVRTC.
func (r *Result) CompilesAtRunTime() bool { return r.compiler.IsUsed() }

// WithNVRTC adds what becomes of the kernels that the file compiles with a version of NVRTC.
func (r *Result) WithNVRTC(version archdb.CUDA) {
	for i, c := range r.columns {
		o := byNVRTC(r.compiler, version, c.target)
		o.reason = RunTime
		r.columns[i].parts = append(c.parts, part{outcome: o, planned: o.runs(), isMarker: true})
	}
	r.sumUp()
}

func byNVRTC(use fatbin.Compiler, version archdb.CUDA, t archdb.Target) outcome {
	compiles := "it compiles kernels at run time with NVRTC " + version.String()
	knows := slices.ContainsFunc(t.Arch.Names(), func(c archdb.Capability) bool {
		return c.Known() && version.Builds(c.Plain()) != archdb.No && t.Takes(c.Plain().As(archdb.SASS)) == archdb.Yes
	})
	_, last := t.Arch.Plain().Toolkits()
	switch {
	case !knows && (!use.PTX || last != 0 && version > last):
		return outcome{verdict: Fail, message: fmt.Sprintf("%s, which cannot build for %s", compiles, t.Arch.Plain())}
	case knows && use.SASS:
		return meet(outcome{verdict: Native}, t, demand{archdb.NeedOfToolkit(version), RunTime, compiles + ", whose code"})
	}
	// The driver takes no PTX newer than itself, whatever it takes of that toolkit's SASS.
	need := archdb.Need{CUDA: version}
	if version.Known() {
		need = archdb.NeedOfPTX(version.Info().ISA)
	}
	o := meet(outcome{verdict: JIT, message: compiles + ", as PTX for the driver"}, t, demand{need, RunTime, compiles + ", whose PTX"})
	if o.runs() && !knows && !use.Adapts {
		o.verdict = Unknown
		o.message = fmt.Sprintf("%s, which is older than %s; that works only if it asks for an older architecture", compiles, t.Arch.Plain())
	}
	return o
}
