package patch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"slices"

	"archc/archdb"
	"archc/internal/elfedit"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Output is an empty file.
type Output interface {
	io.WriterAt
	io.ReaderAt
}

// Size is that of the new file, once the plan is made.
func (p *Plan) Size() int64 { return p.editor.Size(p.contents()) }

// Write writes the new file of a plan that is made. It then reads the file back, and fails unless it is as planned.
func (p *Plan) Write(ctx context.Context, out Output) (*fatbin.File, error) {
	if err := p.editor.Write(stoppable{ctx, out}, p.contents()); err != nil {
		return nil, err
	}
	written, err := fatbin.Read(out, p.Size(), fatbin.Whole)
	if err != nil {
		return nil, err
	}
	return written, p.readBack(ctx, written)
}

func (p *Plan) contents() (all elfedit.Contents) {
	for _, c := range p.containers {
		r, size := fatbin.Join(list.Map(c.entries, func(e *entry) *io.SectionReader { return e.stored })...)
		all.Containers = append(all.Containers, r)
		all.Sizes = append(all.Sizes, size)
	}
	all.Edits, _ = json.Marshal(append(slices.Clip(p.File.Edits), p.edit())) // it has nothing that cannot be written
	return all
}

// edit is what the new file will say of this edit.
func (p *Plan) edit() fatbin.Edit {
	s := p.Summary()
	edit := fatbin.Edit{
		Command: string(p.Command),
		Targets: text.Strings(p.Targets),
		Archs:   list.Map(p.Targets, func(t archdb.Target) archdb.Arch { return t.Arch }),
		Dropped: s.Dropped,
		Added:   s.Added,
	}
	if p.Command == Slimming {
		edit.Cuts = p.cuts()
	}
	return edit
}

// stoppable is a writer that fails once its context has ended.
type stoppable struct {
	ctx context.Context
	out io.WriterAt
}

func (s stoppable) WriteAt(data []byte, offset int64) (int, error) {
	if err := context.Cause(s.ctx); err != nil {
		return 0, err
	}
	return s.out.WriteAt(data, offset)
}

func notTheSame(format string, args ...any) error {
	return Refuse(NotTheSame, "the edited file would not be what it has to be: "+format, args...)
}

// readBack holds the written file against the old one and the plan: its host code, its images, and its verdicts.
func (p *Plan) readBack(ctx context.Context, written *fatbin.File) error {
	if written.Damage != nil {
		return notTheSame("%v", written.Damage)
	}
	edited, err := editorOf(written)
	if err == nil {
		err = p.editor.Compare(edited)
	}
	if err != nil {
		return notTheSame("%v", err)
	}
	containers := inSections(written)
	if err := p.inParallel(ctx, func(i int, c *container) error { return c.compare(containers[i]) }); err != nil {
		return err
	}
	return p.compareVerdicts(written)
}

// compare unpacks every image, which also shows damage in those that were only copied.
func (c *container) compare(written *fatbin.Container) error {
	defer written.Forget()
	isOfSameKind := written.Relocatable == c.Relocatable && written.DeviceLinked == c.DeviceLinked
	if !isOfSameKind || len(written.Images) != len(c.entries) {
		return notTheSame("a container has other images")
	}
	for i, e := range c.entries {
		img := written.Images[i]
		isSame, err := elfedit.Equal(img.Entry(), e.stored)
		switch {
		case err != nil:
		case e.isAdded():
			_, err = img.Contents()
		case e.isAsItWas():
			_, err = e.image.Unpack()
		default:
			isSame, err = unpackAlike(img, e.image)
		}
		if err != nil {
			return err
		}
		if !isSame || img.Code != e.code {
			return notTheSame("a %s image differs", img.Name())
		}
	}
	return nil
}

// unpackAlike holds one image in memory at a time. It overlooks the zeros that pad an image which is not packed.
func unpackAlike(written, old *fatbin.Image) (bool, error) {
	var sums [2][sha256.Size]byte
	for i, img := range []*fatbin.Image{written, old} {
		data, err := img.Unpack()
		if err != nil {
			return false, err
		}
		sums[i] = sha256.Sum256(bytes.TrimRight(data, "\x00"))
	}
	return sums[0] == sums[1] && written.RawSize >= old.RawSize, nil
}

// compareVerdicts lets no verdict get worse, and after slim none get better.
func (p *Plan) compareVerdicts(written *fatbin.File) error {
	options := verdict.Options{Library: p.library(), NameFew: true, PassesHollow: p.IsPublished}
	before := verdict.Read(p.File, p.Targets, options).Result().Findings
	after := verdict.Read(written, p.Targets, options).Result().Findings
	if len(before) != len(after) {
		return notTheSame("it has lost its device code")
	}
	for i, was := range before {
		switch is := after[i].Verdict; {
		case is.Compare(was.Verdict) > 0, is != was.Verdict && p.Command == Slimming:
			return notTheSame("on %s it would go from %s to %s", was.Target, was.Verdict, is)
		}
	}
	return nil
}
