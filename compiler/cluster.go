package compiler

import (
	"cmp"
	"context"
	"os"

	"archc/compiler/budget"
	"archc/compiler/pipeline"
	"archc/compiler/slurm"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/policy"
)

// CheckRemote fails if the policy names a cluster that cannot run this build's steps.
func (s *Shim) CheckRemote(ctx context.Context) error {
	if s.Policy.Remote != policy.RemoteSlurm {
		return nil
	}
	a, err := slurm.Find(os.Getenv)
	if err != nil {
		return err
	}
	return a.Check(ctx, files.Real(os.TempDir()), s.Toolkit.NVCC)
}

// RemoteCapacity is the budget of the policy's cluster, or nothing if it has none.
func RemoteCapacity(p *policy.Policy) budget.Share {
	a, terms, ok := allocation(p)
	if !ok {
		return budget.Share{}
	}
	return capacityOf(a, terms, p)
}

// allocation returns the policy's cluster and its terms, and reports whether there is one.
func allocation(p *policy.Policy) (slurm.Allocation, slurm.Terms, bool) {
	a, err := slurm.Find(os.Getenv)
	if p.Remote != policy.RemoteSlurm || err != nil {
		return a, slurm.Terms{}, false
	}
	return a, a.Terms(context.Background()), true
}

// capacityOf takes the nodes to have this machine's memory, where Slurm does not count theirs.
func capacityOf(a slurm.Allocation, terms slurm.Terms, p *policy.Policy) budget.Share {
	cpus, memory := terms.Capacity.CPUs, cmp.Or(terms.Capacity.Memory, host.ReadLimits().Memory*int64(a.Nodes()))
	return budget.Share{CPUs: min(cpus, cmp.Or(p.Jobs, cpus)), Memory: usable(memory, p)}
}

// cluster returns where the heavy steps go, or nil.
func (s *Shim) cluster(scratch string) *pipeline.Cluster {
	a, terms, ok := allocation(s.Policy)
	if !ok {
		return nil
	}
	if err := a.OutOfSteps(); err != nil {
		s.warn(fix.Of(err))
		return nil
	}
	return &pipeline.Cluster{
		Runner: slurm.Runner{Allocation: a, Terms: terms, Scratch: scratch},
		Budget: s.budget().Beside("slurm "+a.Job, capacityOf(a, terms, s.Policy)),
	}
}
