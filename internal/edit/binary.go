package edit

import (
	"errors"
	"io"
	"os"
	"path"
	"slices"

	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/patch"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// creator makes the empty file that a result is written to.
type creator func() (*os.File, error)

// editBinary edits one file into another, which it asks for only if there is something to write.
func (e *editor) editBinary(f *verify.File, bytes *io.SectionReader, create creator) (Change, error) {
	unchanged := Change{Location: f.Location, Before: bytes.Size(), After: bytes.Size()}
	c, err := e.tryBinary(f, unchanged, bytes, create)
	if refusal, ok := patch.RefusalOf(err); ok {
		c, err = unchanged, nil
		c.Refusals = []patch.Refusal{refusal}
	}
	if e.Command == patch.Repairing && (c.IsEdited || c.Refusals == nil) {
		c.Refusals = append(c.Refusals, beyondRepair(f.Findings)...)
	}
	return c, err
}

func (e *editor) tryBinary(f *verify.File, c Change, bytes *io.SectionReader, create creator) (Change, error) {
	file, err := fatbin.Read(bytes, bytes.Size(), fatbin.Usual)
	if errors.Is(err, fatbin.ErrFormat) {
		return c, patch.Refuse(patch.Damaged, patch.GetItAgain, "archc cannot read it as a library, a program or a wheel")
	}
	if err != nil {
		return c, err
	}
	fails := func(x verdict.Finding) bool { return x.Verdict == verdict.Fail || x.Verdict == verdict.Unknown }
	p, err := e.plan(patch.Input{
		Name: path.Base(c.Location.Name()), File: file,
		IsPublished: f.Owner != nil && f.Owner.IsPublished, IsExcused: !slices.ContainsFunc(f.Findings, fails),
	})
	if err != nil {
		return c, err
	}
	c.Refusals = p.Refusals
	c.Whole, c.Evidence = p.Spared()
	isMade := p.Changes() && (!e.DryRun || p.Assembled() == 0)
	if isMade {
		w := &patch.Workshop{Folder: e.scratch, Budget: e.budget}
		defer w.Close()
		if err := e.make(p, w); err != nil {
			return c, err
		}
	}
	if !p.Changes() {
		return c, nil
	}
	edit := p.Edit()
	c.IsEdited, c.After, c.Dropped, c.Added, c.Repacked, c.Assembled = true, 0, edit.Dropped, edit.Added, p.Repacked(), p.Assembled()
	if isMade {
		c.After = p.Size()
	}
	if e.DryRun {
		return c, nil
	}
	return c, e.write(p, create)
}

func (e *editor) plan(in patch.Input) (*patch.Plan, error) {
	policy := e.Survey.Policy
	if e.Command == patch.Slimming {
		return patch.Slim(e.ctx, in, policy.Targets, policy.PTX, e.Compress)
	}
	return patch.Repair(in, policy.Targets, e.assemblers)
}

func (e *editor) make(p *patch.Plan, w *patch.Workshop) error {
	if p.Assembled() > 0 {
		defer e.Progress(p.Name, p.Assembled(), func() int { return int(w.Done.Load()) })()
	}
	return p.Make(e.ctx, w)
}

func (e *editor) write(p *patch.Plan, create creator) error {
	out, err := create()
	if err != nil {
		return err
	}
	written, err := p.Write(e.ctx, out)
	if err != nil || e.Survey.Record == nil {
		return err
	}
	entries, err := p.Entries(written, e.Survey.Record)
	e.entries = append(e.entries, entries...)
	return err
}

// beyondRepair refuses, for each target, the first of a file's faults that SASS from its PTX would not mend.
func beyondRepair(findings []verdict.Finding) (refusals []patch.Refusal) {
	for _, x := range findings {
		i := slices.IndexFunc(x.Gaps, func(g verdict.Gap) bool { return !patch.Mends(g.Reason) && g.Verdict.Compare(verdict.JIT) > 0 })
		if i >= 0 {
			refusals = append(refusals, patch.Refuse(patch.NoPTX, fix.Fix{}, "no PTX in it can serve %s: %s", x.Target, x.Gaps[i].Message().One))
		}
	}
	return refusals
}
