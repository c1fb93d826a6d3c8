package verdict

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
)

func isTorch(library string) bool {
	stem := archdb.ParseLibraryName(strings.ToLower(library)).Stem
	return slices.Contains([]string{"torch", "torch_cpu", "torch_cuda", "torch_python", "c10", "c10_cuda"}, stem)
}

// AgainstTorch returns the findings on code that links PyTorch, as they are once the toolkits that built the code are
// held against PyTorch's CUDA version. That may be zero, for none.
func AgainstTorch(findings []Finding, builtWith []archdb.CUDA, torch archdb.CUDA) []Finding {
	other, clashes := list.Find(builtWith, func(v archdb.CUDA) bool { return !v.Matches(torch) })
	if torch == 0 || !clashes {
		return findings
	}
	return list.Map(findings, func(f Finding) Finding {
		if f.Verdict == NA {
			return f
		}
		return Finding{
			Target: f.Target, Verdict: Fail, Reason: ToolkitClash,
			Message: fmt.Sprintf("it was built with CUDA %s, and the PyTorch that it links with CUDA %s", other, torch),
			Fix:     fix.Rebuild("build it again with CUDA " + torch.String()),
		}
	})
}
