package compiler

import (
	"context"

	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/policy"
	"archc/internal/record"
)

// runSteps runs a line through the pipeline.
func (s *Shim) runSteps(ctx context.Context, g *pipeline.Graph, plan *rewrite.Plan, out output, scratch string) (outcome, error) {
	var o outcome
	job := s.job(g, plan.Line, out, scratch)
	job.Review = s.review(plan, scratch, &o.Lost)
	result, err := pipeline.Run(ctx, job)
	o.Status, o.FailedOnHost = result.Status, result.Failed == pipeline.FrontEnd
	if result.Failed != pipeline.Compare { // an error of the source's comes first
		o.Lost = nil
	}
	if result.Status.OK() {
		s.noteFast(plan.Line, result.Fast)
	}
	s.event.Steps = record.Join(s.event.Steps, result.Steps) // a line that was split has several graphs
	if err != nil {
		o.Status = statusNo
	}
	return o, err
}

func (s *Shim) job(g *pipeline.Graph, line *nvcc.Line, out output, scratch string) pipeline.Job {
	return pipeline.Job{
		Graph: g, Env: append(nvcc.Environ(s.Toolkit.NVCC), "TMPDIR="+s.tempFolder(line, scratch)), Scratch: scratch,
		Keep: line.Has(nvcc.Keep), HostIsGCC: s.hostIsGCC(line), Fast: s.Policy.Fast,
		Dependencies: pipeline.Dependencies{
			Source: line.Sources()[0], Target: line.DependencyTarget(),
			SkipSystem: line.SkipsSystemHeaders(), Phony: line.Has(nvcc.Phony),
		},
		Budget: s.budget(), Cluster: s.cluster(scratch), Stdout: out.stdout, Stderr: out.stderr, Warn: s.warn,
	}
}

// noteFast tells `archc run` what `fast` did with a line's sources.
func (s *Shim) noteFast(line *nvcc.Line, did record.Fast) {
	if s.Policy.Fast == policy.FastOff || did.Outcome == "" {
		return
	}
	for _, source := range line.Sources() {
		if did.Source = source; did.Max != nil {
			did.Max.Source = source
		}
		s.event.Fast = append(s.event.Fast, did)
	}
}
