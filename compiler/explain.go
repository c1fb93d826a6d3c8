package compiler

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/policy"
)

// Explanation is what the shim would do with a line.
type Explanation struct {
	Toolkit      nvcc.Toolkit
	Targets      []archdb.Target
	Plans        []*rewrite.Plan // one for each call of nvcc
	Routes       []Route         // of each plan
	Refusal      error           // the shim would fail the line before compiling, so there are no plans
	BrokenPolicy error           // the line passes all the same
}

// Explain goes the shim's own way as far as it can without compiling, and leaves no file behind. The line may start
// with its nvcc, as in a build's log. Flags beat the shim's settings.
func Explain(ctx context.Context, args []string, flags policy.Sources) (Explanation, error) {
	c := caller{shim: shimInEffect(), order: nvcc.HomeFirst, sources: flags}
	if len(args) > 0 && filepath.Base(args[0]) == "nvcc" {
		if path, err := exec.LookPath(args[0]); err == nil && isMirrorsShim(files.Real(path)) {
			c.shim = files.Real(path)
		}
		args = args[1:]
	}
	in, err := resolve(args, c)
	switch {
	case in.policyErr != nil && (flags.File != "" || len(flags.Flags) > 0):
		return Explanation{}, in.policyErr
	case err != nil:
		return Explanation{}, err
	case in.lineErr != nil:
		return Explanation{}, fix.Advise("run archc plan in the folder that nvcc would run in, with the whole line").
			Errorf("cannot read the line: %w", in.lineErr)
	}
	x := Explanation{Targets: in.policy.Targets, BrokenPolicy: in.policyErr}
	if first := rewrite.Choose(in.facts); first.Way == rewrite.Plain {
		x.Plans, x.Routes = []*rewrite.Plan{{Asked: in.line, Line: in.line, Unchanged: first.Why}}, []Route{first}
		x.Toolkit, err = nvcc.Ask(in.nvcc)
		return x, err
	}
	scratch, remove, err := newScratch("plan", policy.RemoteNone)
	if err != nil {
		return x, err
	}
	defer remove()
	s := &Shim{Policy: in.policy, Exports: in.exports, optionsDir: scratch}
	if err := s.findTools(in.nvcc); err != nil {
		return x, err
	}
	x.Toolkit = s.Toolkit
	x.Plans, x.Refusal = s.plan(ctx, in.line, os.TempDir())
	for _, plan := range x.Plans {
		r, _ := s.route(ctx, plan, scratch)
		x.Routes = append(x.Routes, r)
	}
	return x, nil
}
