package compiler

import (
	"cmp"

	"archc/compiler/budget"
	"archc/internal/host"
	"archc/internal/policy"
)

// Capacity is the budget that a policy gives this machine's shims. An eighth of the memory is kept in reserve,
// for the shims themselves, the build tool, and steps that outgrow their share.
func Capacity(p *policy.Policy) budget.Share {
	limits := host.ReadLimits()
	cpus := cmp.Or(p.Jobs, limits.CPUs)
	if p.Remote == policy.RemoteSlurm { // jobs then counts the cluster's
		cpus = min(cpus, limits.CPUs)
	}
	return budget.Share{CPUs: cpus, Memory: usable(limits.Memory, p)}
}

func usable(memory int64, p *policy.Policy) int64 {
	const unlimited = 1 << 50
	memory = min(cmp.Or(memory, unlimited), cmp.Or(p.Memory, unlimited))
	return memory - memory/8
}

func (s *Shim) budget() *budget.Budget {
	s.opening.Do(func() { s.shared = budget.Open(Capacity(s.Policy)) })
	return s.shared
}
