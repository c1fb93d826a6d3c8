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

// Capacity is the budget that a policy gives this machine's shims.
func Capacity(p *policy.Policy) budget.Share {
	limits := host.ReadLimits()
	cpus := cmp.Or(p.Jobs, limits.CPUs)
	if p.Remote == policy.RemoteSlurm { // jobs then counts the cluster's CPUs
		cpus = min(cpus, limits.CPUs)
	}
	return budget.Share{CPUs: cpus, Memory: usableMemory(limits.Memory, p)}
}

// usableMemory keeps an eighth in reserve: for the shims, the build tool, and steps that outgrow their share.
func usableMemory(memory int64, p *policy.Policy) int64 {
	const unlimited = 1 << 50
	memory = min(cmp.Or(memory, unlimited), cmp.Or(p.Memory, unlimited))
	return memory - memory/8
}

// CheckRemote fails if the policy names a cluster that cannot run this build's steps.
func (s Shim) CheckRemote(ctx context.Context) error {
	if s.Policy.Remote != policy.RemoteSlurm {
		return nil
	}
	a, err := slurm.Find(os.Getenv)
	if err != nil {
		return err
	}
	return a.Check(ctx, files.Real(os.TempDir()), s.Toolkit.NVCC)
}

// RemoteCapacity is the budget of the policy's cluster, or zero if it has none.
func RemoteCapacity(p *policy.Policy) budget.Share {
	_, capacity, _ := findCluster(p)
	return capacity
}

// findCluster returns the runner and the budget of the policy's cluster, and reports whether there is a cluster.
func findCluster(p *policy.Policy) (runner slurm.Runner, capacity budget.Share, ok bool) {
	a, err := slurm.Find(os.Getenv)
	if p.Remote != policy.RemoteSlurm || err != nil {
		return runner, capacity, false
	}
	terms := a.Terms(context.Background())
	cpus := terms.Capacity.CPUs
	// Where Slurm does not count the nodes' memory, each is taken to have as much as this machine.
	memory := cmp.Or(terms.Capacity.Memory, host.ReadLimits().Memory*int64(a.Nodes()))
	capacity = budget.Share{CPUs: min(cpus, cmp.Or(p.Jobs, cpus)), Memory: usableMemory(memory, p)}
	return slurm.Runner{Allocation: a, Terms: terms}, capacity, true
}

// cluster returns where the heavy steps go, or nil for this machine.
func (c call) cluster() *pipeline.Cluster {
	runner, capacity, ok := findCluster(c.Policy)
	if !ok {
		return nil
	}
	if err := runner.OutOfSteps(); err != nil {
		c.warn(fix.Of(err))
		return nil
	}
	runner.Scratch = c.scratch
	return &pipeline.Cluster{Runner: runner, Budget: c.budget().Beside("slurm "+runner.Job, capacity)}
}
