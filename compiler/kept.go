package compiler

import (
	"cmp"

	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
)

// keepUsualNames copies what --keep has left to the names that the build expects, which added architectures change.
func keepUsualNames(plan *rewrite.Plan) error {
	renamed := nvcc.RenamedByKeep(plan.Gencodes(rewrite.Kept, rewrite.Dropped), plan.Gencodes(rewrite.Kept, rewrite.Added))
	var first error
	for _, start := range plan.Line.Intermediates() {
		for _, name := range renamed {
			if content, closeFile, err := files.OpenRegular(start + name.Built); err == nil {
				first = cmp.Or(first, files.Overwrite(start+name.Asked, content))
				closeFile()
			}
		}
	}
	return first
}
