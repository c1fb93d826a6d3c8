package verdict

import (
	"slices"

	"archc/internal/fatbin"
)

// Kernels says what becomes of each kernel on the i-th target, for a result that was judged with NameAll: Native, JIT,
// Fail, or Exempt for one that its makers left to other GPUs. The names are demangled, and stay the same from build to build.
func (r *Result) Kernels(i int) map[string]Verdict {
	kernels := map[string]Verdict{}
	note := func(name string, v Verdict) {
		if v.Compare(JIT) > 0 {
			v = Fail
		}
		if known, ok := kernels[name]; !ok || v.Compare(known) > 0 {
			kernels[name] = v
		}
	}
	if f := r.Findings[i]; f.Gaps == nil && f.Verdict != Native {
		return nil // the verdict is on the file as a whole
	}
	for _, p := range r.columns[i].parts {
		if p.reason == Alternative || p.reason == ByRule {
			continue
		}
		for _, kernel := range p.kernels {
			v := p.verdict
			if slices.Contains(p.hollow, kernel) {
				v = Fail
				if p.isAsked {
					v = Exempt
				}
			}
			if name := fatbin.StableName(kernel); !isCUBsMarker(name) {
				note(name, v)
			}
		}
	}
	return kernels
}
