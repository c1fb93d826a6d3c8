package policy

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/text"
)

// Starter is a first policy.
type Starter struct {
	Targets []archdb.Target
	PTX     []archdb.Arch // what its origin had; the default stands for none, and for the highest target's
	Origin  string        // where the targets came from
}

// Encode writes the policy with its comments.
func (s Starter) Encode() []byte {
	ptx := QuoteTOML(string(Highest))
	highest := slices.MaxFunc(s.Targets, func(a, b archdb.Target) int { return a.Arch.Compare(b.Arch) }).Arch
	if len(s.PTX) > 0 && !slices.Equal(s.PTX, []archdb.Arch{highest}) {
		ptx = quoteList(text.Strings(s.PTX))
	}
	return fmt.Appendf(nil, `# The GPUs that every CUDA source gets code for, from %s.
# "archc gpus" lists the names; "t4@535" also names the oldest driver.
targets = %s

# The PTX that lets newer GPUs run it: "highest", "lowest", "none", or a list.
ptx = %s

# For sources that cannot or need not be built for every target:
# [[rule]]
# match = "csrc/hopper/**"
# min = "sm_90"
`, text.Printable(s.Origin), quoteList(text.Strings(s.Targets)), ptx)
}
