package edit

import (
	"errors"
	"io"
	"os"

	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/record"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// creator makes the empty file that a result is written to.
type creator func() (*os.File, error)

// editBinary edits one file into another, which it asks for only if there is something to write. A refusal is part of
// the change, and no error.
func (e *editor) editBinary(f *verify.File, bytes *io.SectionReader, create creator) (Change, error) {
	c := Change{Location: f.Location, Before: bytes.Size(), After: bytes.Size()}
	var edited Change
	p, err := e.plan(f, bytes)
	if err == nil {
		edited, err = e.carryOut(p, c, create)
	}
	if refusal, ok := patch.RefusalOf(err); ok {
		c.Refusals = []patch.Refusal{refusal}
		return c, nil
	}
	if e.isRepair() && !edited.isTurnedDown() {
		edited.Refusals = append(edited.Refusals, beyondRepair(f.Findings)...)
	}
	return edited, err
}

func (e *editor) plan(f *verify.File, bytes *io.SectionReader) (*patch.Plan, error) {
	file, err := fatbin.Read(bytes, bytes.Size(), fatbin.Whole)
	if errors.Is(err, fatbin.ErrFormat) {
		return nil, patch.Refuse(patch.Damaged, "archc cannot read it as a library, a program or a wheel")
	}
	if err != nil {
		return nil, err
	}
	in := f.ToEdit(file)
	policy := e.Scan.Policy
	if e.isRepair() {
		return patch.Repair(in, policy.Targets, e.assemblers)
	}
	return patch.Slim(e.ctx, in, policy.Targets, policy.PTX, e.Compress)
}

// carryOut makes and writes a plan, and returns c with what that did. A dry run writes nothing and runs no assembler,
// but it does repack, to learn the new size.
func (e *editor) carryOut(p *patch.Plan, c Change, create creator) (_ Change, err error) {
	isMade := !e.DryRun || p.Summary().Assembled == 0
	if isMade && p.Changes() {
		spool, err := files.Scratch()
		if err != nil {
			return c, err
		}
		defer func() { _ = spool.Close() }()
		if err := e.make(p, spool); err != nil {
			return c, err
		}
	}
	c.IsEdited = p.Changes()
	c.Summary = p.Summary()
	c.Refusals = p.Refusals
	switch {
	case !c.IsEdited:
	case !isMade:
		c.After = 0
	case e.DryRun:
		c.After = p.Size()
	default:
		c.After = p.Size()
		c.entries, err = e.write(p, create)
	}
	return c, err
}

func (e *editor) make(p *patch.Plan, spool *os.File) error {
	w := &patch.Workshop{Folder: e.scratch, Spool: spool, Budget: e.budget}
	if total := p.Summary().Assembled; total > 0 {
		stop := showAssembling(p.Name, total, w.Done.Load)
		defer stop()
	}
	return p.Make(e.ctx, w)
}

// write writes a plan that is made and reads it back. It returns the entries that the build's record needs for it.
func (e *editor) write(p *patch.Plan, create creator) ([]record.Entry, error) {
	out, err := create()
	if err != nil {
		return nil, err
	}
	written, err := p.Write(e.ctx, out)
	if err != nil || e.Scan.Record == nil {
		return nil, err
	}
	return p.RecordEntries(written, e.Scan.Record)
}

// beyondRepair refuses, for each target, the first of a file's gaps that SASS from its PTX would not close.
func beyondRepair(findings []verdict.Finding) (refusals []patch.Refusal) {
	staysOpen := func(g verdict.Gap) bool { return !patch.CanRepair(g.Reason) && g.Verdict.Compare(verdict.JIT) > 0 }
	for _, x := range findings {
		if gap, found := list.Find(x.Gaps, staysOpen); found {
			refusal := patch.Refuse(patch.NoPTX, "no PTX in it can serve %s: %s", x.Target, gap.Message().One)
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}
