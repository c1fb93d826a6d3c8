package compiler

import (
	"cmp"

	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/compiler/slots"
)

// Capacity is the budget that a policy gives this machine's shims. An eighth of the memory is kept in reserve,
// for the shims themselves, the build tool, and steps that outgrow their share.
func Capacity(p *policy.Policy) slots.Share {
	const unlimited = 1 << 50
	limits := host.ReadLimits()
	memory := min(cmp.Or(limits.Memory, unlimited), cmp.Or(p.Memory, unlimited))
	return slots.Share{CPUs: cmp.Or(p.Jobs, limits.CPUs), Memory: memory - memory/8}
}

func (s *Shim) budget() *slots.Budget {
	if s.shared == nil {
		s.shared = slots.Open(Capacity(s.Policy))
	}
	return s.shared
}
