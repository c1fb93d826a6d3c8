package verdict

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
)

func isTorch(library string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(library), "lib"), ".")
	return slices.Contains([]string{"torch", "torch_cpu", "torch_cuda", "torch_python", "c10", "c10_cuda"}, name)
}

// AgainstTorch fails a file that links PyTorch and was built with a toolkit that does not match PyTorch's.
func (r *Result) AgainstTorch(torch archdb.CUDA, rebuildLine string) {
	i := slices.IndexFunc(r.Toolkits, func(v archdb.CUDA) bool { return !v.Matches(torch) })
	if !r.LinksTorch || torch == 0 || i < 0 {
		return
	}
	for n, f := range r.Findings {
		if f.Verdict != NA {
			r.Findings[n] = Finding{
				Target: f.Target, Verdict: Fail, Reason: ToolkitClash,
				Message: fmt.Sprintf("it was built with CUDA %s, and the PyTorch that it links with CUDA %s", r.Toolkits[i], torch),
			}.WithRemedy(rebuild("build it again with CUDA "+torch.String(), rebuildLine))
		}
	}
}
