package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/record"
	"archc/internal/text"
)

// writesLooseFiles reports whether a line makes one architecture's PTX, cubin or the like, and is no probe.
func writesLooseFiles(line *nvcc.Line) bool {
	return len(line.LooseOutputs()) > 0 && line.Writes() && !rewrite.IsProbe(line)
}

func looseEvent(line *nvcc.Line) record.Event {
	return record.Event{Dir: line.Dir, Outputs: line.LooseOutputs(), Loose: true, Intermediates: line.Intermediates()}
}

// planLoose returns a plan for a -ptx or -cubin line whose one architecture came from a variable that archc set, as in
// Rust's crates. Nothing can be added to such a line, but its kernels must not lose their work either. Any other line
// gets no plan.
func planLoose(in invocation, route rewrite.Route) (*Shim, *rewrite.Plan) {
	line := in.Line
	switch {
	case route.Reason != rewrite.ReasonNoFatbin, len(in.exports) == 0, in.policyErr != nil:
		return nil, nil
	case !line.StopsAtPTX() && !line.StopsAtCubin():
		return nil, nil
	case !writesLooseFiles(line), len(line.LooseOutputs()) != len(line.Sources()), !hasRegularSources(line):
		return nil, nil
	}
	s, err := in.shim()
	if err != nil { // nvcc will say what is wrong
		return nil, nil
	}
	if plan := rewrite.MakeLoose(s.planInput(line)); len(plan.Comparison.Added) > 0 {
		return s, plan
	}
	return nil, nil
}

// compileLoose runs the line of planLoose as it is, and then takes what has lost its work out of each file.
func (c call) compileLoose(plan *rewrite.Plan) outcome {
	c.event = looseEvent(c.asked)
	outputs := c.asked.LooseOutputs()
	before := snapshot(outputs)
	o := c.inScratch("ptx", func(c call) outcome {
		if o := c.runNVCC(c.asked, terminal, ""); o.failed() {
			return o
		}
		for i, source := range c.asked.Sources() {
			if err := (attempt{call: c, plan: plan}).editLoose(source, outputs[i]); err != nil {
				return broken(err)
			}
		}
		return outcome{}
	})
	if stopped, ok := c.interrupted(); ok {
		before.removeChanged()
		return stopped
	}
	if o.err != nil {
		before.removeChanged()
		return o
	}
	record.Tell(c.event)
	return o
}

// editLoose takes the kernels that have lost their work out of the PTX or cubin of one source.
func (a attempt) editLoose(source, path string) error {
	if !isRegular(path) { // the output went to a pipe or a device
		return nil
	}
	arch := a.plan.Comparison.Added[0].Arch
	isPTX := a.plan.Line.StopsAtPTX()
	atHand := deviceFiles{}
	if isPTX {
		atHand[arch] = pipeline.DeviceFiles{PTX: path}
	}
	c := a.comparer(source, atHand)
	found := c.findLostWork()
	if len(found) == 0 {
		return nil
	}
	const format = "%s has no working code for some kernels on %s, which archc chose for the build: %s"
	a.warn(a.gapWarning(excuseFor(a.plan, source), format, text.Printable(source), arch, found[0].kernels()))
	ptx := c.editedPTX(found)[arch]
	if isPTX {
		return files.Overwrite(files.Real(path), strings.NewReader(ptx))
	}
	return a.assemble(ptx, path)
}

// assemble makes a cubin of some PTX, with the flags of the plan's line.
func (a attempt) assemble(ptx, cubin string) error {
	edited := filepath.Join(a.scratch, "edited.ptx")
	if err := os.WriteFile(edited, []byte(ptx), 0o600); err != nil {
		return err
	}
	line := bare(a.plan.Line).Without(nvcc.Input, nvcc.Language).With(edited, "-o", cubin)
	var said strings.Builder
	o := a.runNVCC(line, output{stderr: &said}, a.scratch)
	if o.err == nil && o.failed() {
		const format = "cannot assemble %s without the kernels that lose their work: %s"
		return fmt.Errorf(format, text.Printable(cubin), &said)
	}
	return o.err
}
