package compiler

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/compiler/loss"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

// planLoose returns a plan for a -ptx or -cubin line whose one architecture came from a variable that archc set, as in
// Rust's crates. Nothing can be added to such a line, but its kernels must not lose their work either.
func (s *Shim) planLoose(in invocation) (*rewrite.Plan, bool) {
	line := in.line
	mayBeExported := len(s.Exports) > 0 && (line.StopsAtPTX() || line.StopsAtCubin()) && line.Writes() && !rewrite.Is(line)
	if !mayBeExported || len(line.LooseOutputs()) != len(line.Sources()) || hasSpecialSource(line) {
		return nil, false
	}
	if s.findTools(in.nvcc) != nil { // nvcc will say what is wrong
		return nil, false
	}
	plan := rewrite.ForLoose(s.input(line))
	return plan, len(plan.Comparison.Added) > 0
}

// runLoose runs such a line as it is, and then takes what has lost its work out of each file.
func (s *Shim) runLoose(ctx context.Context, plan *rewrite.Plan) (process.Status, error) {
	line, outputs := plan.Line, plan.Line.LooseOutputs()
	s.event = record.Event{Dir: line.Dir, Outputs: outputs, Loose: true, Intermediates: line.Intermediates()}
	scratch, remove, err := newScratch("ptx", s.Policy.Remote)
	if err != nil {
		return statusBroken, err
	}
	defer remove()
	before := snapshot(outputs)
	status, err := s.call(ctx, line, terminal, "")
	for i := 0; err == nil && status.OK() && i < len(outputs); i++ {
		err = s.reviewLoose(ctx, trial{s, plan, scratch}, line.Sources()[i], outputs[i])
	}
	if stopped, ok := process.Interrupted(ctx); ok {
		before.removeChanged()
		return stopped, nil
	}
	if err != nil {
		before.removeChanged()
		return statusBroken, err
	}
	record.Tell(s.event)
	return status, nil
}

func (s *Shim) reviewLoose(ctx context.Context, t trial, source, output string) error {
	if info, err := os.Stat(output); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // it went to a pipe or a device
	}
	arch := t.plan.Comparison.Added[0].Arch
	atHand := map[archdb.Arch]pipeline.DeviceFiles{}
	if t.plan.Line.StopsAtPTX() {
		atHand[arch] = pipeline.DeviceFiles{PTX: output}
	}
	c := t.comparer(source, atHand)
	found := c.findLostWork(ctx)
	if len(found) == 0 {
		return nil
	}
	s.warn(fix.Message{
		Text: fmt.Sprintf("%s has no working code for some kernels on %s, which archc chose for the build: %s",
			text.Printable(source), arch, nameKernels(loss.Names(found[0].Losses))),
		Fix: s.allowingHollow(excuseFor(t.plan, source)),
	})
	if t.plan.Line.StopsAtPTX() {
		return files.Overwrite(files.Real(output), strings.NewReader(c.edited(found)[arch]))
	}
	return t.assemble(ctx, c.edited(found)[arch], output)
}

// assemble makes a cubin of some PTX, with the flags of the trial's line.
func (t trial) assemble(ctx context.Context, ptx, cubin string) error {
	edited := filepath.Join(t.scratch, "edited.ptx")
	if err := os.WriteFile(edited, []byte(ptx), 0o600); err != nil {
		return err
	}
	flags := t.plan.Line.Without(nvcc.Input, nvcc.Language, nvcc.Output, nvcc.OutputDir, nvcc.AlsoDepend, nvcc.DependencyFile, nvcc.Keep)
	var said heldOutput
	status, err := t.shim.call(ctx, flags.With(edited, "-o", cubin), said.output(), t.scratch)
	if err == nil && !status.OK() {
		err = fmt.Errorf("cannot assemble %s without the kernels that lose their work: %s", text.Printable(cubin), &said.stderr)
	}
	return err
}
