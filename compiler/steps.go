package compiler

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/process"
	"archc/compiler/record"
)

// whyWhole says why a line has to go to nvcc whole; it is nil if the pipeline may try it.
func (s *Shim) whyWhole(line *nvcc.Line) error {
	// Renaming into place would replace a link or a device, and make no folder that nvcc would not.
	special := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && !info.Mode().IsRegular() || !files.IsDir(filepath.Dir(path))
	}
	switch inputs := line.Values(nvcc.Input); {
	case !s.Policy.Pipeline:
		return errors.New("the pipeline is off")
	case s.launcher.Takes(line):
		return errors.New("the launcher takes whole lines")
	case !line.Compiles() || !line.Writes() || line.Has(nvcc.CUDAOutput) || len(inputs) != 1:
		return errors.New("it does not compile one source")
	case line.Has(nvcc.Verbose, nvcc.Time):
		return errors.New("it asks nvcc to report on its own steps")
	case special(files.Real(line.Abs(inputs[0]))) || !files.Exists(inputs[0]) || slices.ContainsFunc(append(line.Outputs(), line.DependencyFiles()...), special):
		return errors.New("its source or an output is not a plain file")
	case s.Toolkit.IsWrapped():
		return errors.New("nvcc is a wrapper, which may do more than its plan shows")
	}
	return nil
}

// graph asks nvcc for its plan.
func (s *Shim) graph(ctx context.Context, line *nvcc.Line, scratch string) (*pipeline.Graph, error) {
	if err := s.whyWhole(line); err != nil {
		return nil, err
	}
	var plan bytes.Buffer
	if status, err := s.call(ctx, line.Without(nvcc.Threads).With("--dryrun"), output{&plan, &plan}, scratch); err != nil || !status.OK() {
		return nil, errors.New("nvcc refuses the line")
	}
	g, err := pipeline.Parse(plan.String())
	if err == nil && !line.Has(nvcc.Keep) && !g.Within(scratch) {
		err = errors.New("it puts its temporary files elsewhere")
	}
	return g, err
}

func (s *Shim) runSteps(ctx context.Context, g *pipeline.Graph, line *nvcc.Line, out output, scratch string) (process.Status, error) {
	result, err := pipeline.Run(ctx, pipeline.Job{
		Graph: g, Env: append(nvcc.Environ(s.Toolkit.NVCC), "TMPDIR="+scratch), Scratch: scratch, Keep: line.Has(nvcc.Keep),
		Fast: s.Policy.Fast,
		Dependencies: pipeline.Dependencies{
			Source: line.Sources()[0], Target: cmp.Or(line.Last(nvcc.DependencyName), g.Steps[len(g.Steps)-1].Output),
			SkipSystem: line.SkipsSystemHeaders(), Phony: line.Has(nvcc.Phony),
		},
		Budget: s.budget(), Stdout: out.stdout, Stderr: out.stderr, Warn: s.warn,
	})
	if result.Status.OK() {
		s.noteFast(line, result.Fast)
	}
	for _, step := range result.Steps {
		for i := range step.Needs {
			step.Needs[i] += len(s.event.Steps) // a line that was split has several graphs
		}
	}
	if s.event.Steps = append(s.event.Steps, result.Steps...); err != nil {
		return statusNo, err
	}
	return result.Status, nil
}

// noteFast tells `archc run` what `fast` did with a line's sources.
func (s *Shim) noteFast(line *nvcc.Line, did record.Fast) {
	if s.Policy.Fast == policy.FastOff || did.Outcome == "" {
		return
	}
	for _, did.Source = range line.Sources() {
		s.event.Fast = append(s.event.Fast, did)
	}
}
