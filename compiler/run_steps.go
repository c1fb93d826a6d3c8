package compiler

import (
	"context"
	"errors"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
)

// runSteps runs the plan through the pipeline. On the way, it compares the architectures' PTX, and edits it where a
// kernel loses its work. If editing is not enough, it gives the compile up.
func (e execution) runSteps() result {
	var lost []lostWork
	job := e.job()
	for _, addition := range e.plan.Comparison.Added {
		job.Review.Of = append(job.Review.Of, addition.Arch)
	}
	job.Review.Revise = func(ctx context.Context, made deviceFiles) (map[archdb.Arch]string, error) {
		c := e.comparer(job.Dependencies.Source, made)
		found := c.findLostWork()
		if slices.ContainsFunc(found, lostWork.changesPlan) {
			lost = found
			return nil, errors.New("the line has to be planned again")
		}
		return c.editedPTX(found), ctx.Err()
	}
	ran, err := pipeline.Run(e.ctx, job)
	r := result{FailedOnHost: ran.Failed == pipeline.FrontEnd, Steps: ran.Steps, Fast: ran.Fast}
	r.status = ran.Status
	if err != nil {
		r.outcome = refused(err)
	}
	if ran.Failed == pipeline.Compare { // an error of the source's comes first
		r.Lost = lost
	}
	return r
}

// job describes the execution to the pipeline.
func (e execution) job() pipeline.Job {
	line := e.plan.Line
	return pipeline.Job{
		Graph: e.graph, Env: e.environ(e.scratch), Scratch: e.scratch,
		Keep: line.Has(nvcc.Keep), HostIsGCC: e.hostIsGCC(), Fast: e.Policy.Fast,
		Dependencies: pipeline.Dependencies{
			Source: line.Sources()[0], Target: line.DependencyTarget(),
			SkipSystem: line.SkipsSystemHeaders(), Phony: line.Has(nvcc.Phony),
		},
		Budget: e.budget(), Cluster: e.cluster(), Stdout: e.out.stdout, Stderr: e.out.stderr, Warn: e.warn,
	}
}
