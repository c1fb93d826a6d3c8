package verdict

import (
	"slices"

	"archc/internal/fatbin"
)

// Kernels says what becomes of each kernel on the i-th target, for a reading that was made with NameAll: Native, JIT,
// Fail, or Exempt for one that its makers left to other GPUs. The names are demangled, and stay the same from build to
// build.
func (r Reading) Kernels(i int) map[string]Verdict {
	kernels := map[string]Verdict{}
	for _, p := range r.columns[i].parts {
		if p.reason == Alternative || p.reason == ByRule {
			continue
		}
		for _, kernel := range p.kernels {
			name, v := fatbin.StableName(kernel), p.verdictOn(kernel)
			if !isCUBsMarker(name) && v.Compare(kernels[name]) > 0 {
				kernels[name] = v
			}
		}
	}
	return kernels
}

func (p part) verdictOn(kernel string) Verdict {
	switch isHollow := slices.Contains(p.hollow, kernel); {
	case isHollow && p.isAsked:
		return Exempt
	case isHollow, p.verdict.Compare(JIT) > 0:
		return Fail
	}
	return p.verdict
}
