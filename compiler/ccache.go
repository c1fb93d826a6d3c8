package compiler

import (
	"bytes"
	"context"
	"os"

	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/internal/process"
)

// answerCcache preprocesses for a ccache in front of the shim, and adds what its key would otherwise miss.
func (s *Shim) answerCcache(ctx context.Context, line *nvcc.Line) (process.Status, error) {
	if status, err := s.call(ctx, line, terminal, ""); err != nil || !status.OK() {
		return status, err
	}
	plans, err := s.Plan(line.Without(nvcc.NoFatbin, nvcc.Output, nvcc.AlsoDepend, nvcc.DependencyFile).With("-M"), "")
	if err != nil {
		return statusNo, err
	}
	var rules bytes.Buffer
	if status, err := s.call(ctx, plans[0].Line, output{stdout: &rules}, ""); err != nil || !status.OK() {
		return status, err // ccache then runs the compile, which says what is wrong
	}
	out := os.Stdout
	if path := line.Last(nvcc.Output); path != "" {
		if out, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return statusBroken, err
		}
		defer func() { _ = out.Close() }()
	}
	plan := s.Fingerprint() + comparisonKey(plans[0].Comparison)
	if _, err := out.WriteString(ccache.Evidence(plan, append(nvcc.Prerequisites(rules.String()), s.Policy.File))); err != nil {
		return statusBroken, err
	}
	return process.Status{}, nil
}
