package compiler

import (
	"cmp"
	"context"
	"os"

	"archc/archdb/files"
	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/compiler/internal/slurm"
	"archc/compiler/pipeline"
	"archc/compiler/slots"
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
func RemoteCapacity(p *policy.Policy) slots.Share {
	a, err := slurm.Find(os.Getenv)
	if p.Remote != policy.RemoteSlurm || err != nil {
		return slots.Share{}
	}
	memory := cmp.Or(a.Capacity.Memory, host.ReadLimits().Memory*int64(a.Nodes)) // the nodes are taken to be like this one
	return slots.Share{CPUs: min(a.Capacity.CPUs, cmp.Or(p.Jobs, a.Capacity.CPUs)), Memory: usable(memory, p)}
}

// cluster returns where the heavy steps go, or nil.
func (s *Shim) cluster(scratch string) *pipeline.Cluster {
	a, err := slurm.Find(os.Getenv)
	if s.Policy.Remote != policy.RemoteSlurm || err != nil {
		return nil
	}
	return &pipeline.Cluster{Runner: slurm.Runner{Allocation: a, Scratch: scratch}, Budget: s.budget().Beside("slurm "+a.Job, RemoteCapacity(s.Policy))}
}
