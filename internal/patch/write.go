package patch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"archc/internal/elfedit"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/verdict"
)

// Output is an empty file.
type Output interface {
	io.WriterAt
	io.ReaderAt
}

func (p *Plan) contents() elfedit.Contents {
	var c elfedit.Contents
	for _, planned := range p.containers {
		var entries []*io.SectionReader
		for _, e := range planned.entries {
			entries = append(entries, e.stored)
		}
		r, size := fatbin.Join(entries...)
		c.Containers, c.Sizes = append(c.Containers, r), append(c.Sizes, size)
	}
	c.Edits, _ = json.Marshal(append(slices.Clip(p.File.Edits), p.Edit())) // it has nothing that cannot be written
	return c
}

// Size is that of the new file, once the plan is made.
func (p *Plan) Size() int64 { return p.editor.Size(p.contents()) }

// Write writes the new file of a plan that is made. It then reads that back, and fails unless it is all that was planned.
func (p *Plan) Write(ctx context.Context, out Output) (*fatbin.File, error) {
	if err := p.editor.Write(stoppable{ctx, out}, p.contents()); err != nil {
		return nil, err
	}
	written := io.NewSectionReader(out, 0, p.Size())
	f, err := fatbin.Read(written, written.Size(), fatbin.Usual)
	if err == nil {
		err = p.readBack(ctx, f, written)
	}
	return f, err
}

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

func notTheSame(err error) error {
	return Refuse(NotTheSame, fix.Fix{}, "the edited file would not be what it has to be: %v", err)
}

func (p *Plan) readBack(ctx context.Context, f *fatbin.File, written *io.SectionReader) error {
	if f.Damage != nil {
		return notTheSame(f.Damage)
	}
	edited, err := elfedit.Open(written, offsetsOf(f))
	if err == nil {
		err = p.editor.Compare(edited)
	}
	if err != nil {
		return notTheSame(err)
	}
	containers := inSections(f)
	if err := inParallel(ctx, p.containers, func(i int) error { return p.containers[i].compare(containers[i]) }); err != nil {
		return err
	}
	return p.compareVerdicts(f)
}

// compare unpacks every image, which also shows damage in those that were only copied.
func (c container) compare(written *fatbin.Container) error {
	defer written.Forget()
	if len(written.Images) != len(c.entries) || written.Relocatable != c.was.Relocatable || written.DeviceLinked != c.was.DeviceLinked {
		return notTheSame(errors.New("a container has other images"))
	}
	for i, e := range c.entries {
		img := written.Images[i]
		isSame, err := elfedit.Equal(img.Entry(), e.stored)
		switch {
		case err != nil:
		case e.sass != nil:
			_, err = img.Contents()
		case e.isAsItWas():
			_, err = e.image.Unpack()
		default:
			isSame, err = unpackAlike(img, e.image)
		}
		if err != nil {
			return err
		}
		if !isSame || img.Code != e.code() {
			return notTheSame(fmt.Errorf("a %s image differs", img.Name()))
		}
	}
	return nil
}

// unpackAlike holds one image in memory at a time. It overlooks the zeros that pad one which is not packed.
func unpackAlike(a, b *fatbin.Image) (bool, error) {
	var sums [2][sha256.Size]byte
	for i, img := range []*fatbin.Image{a, b} {
		data, err := img.Unpack()
		if err != nil {
			return false, err
		}
		sums[i] = sha256.Sum256(bytes.TrimRight(data, "\x00"))
	}
	return sums[0] == sums[1] && a.RawSize >= b.RawSize, nil
}

// compareVerdicts lets no verdict get worse, and after slim none get better.
func (p *Plan) compareVerdicts(f *fatbin.File) error {
	options := verdict.Options{Library: p.library(), NameFew: true}
	before, after := verdict.Read(p.File, p.Targets, options).Result().Findings, verdict.Read(f, p.Targets, options).Result().Findings
	if len(before) != len(after) {
		return notTheSame(errors.New("it has lost its device code"))
	}
	for i, was := range before {
		is := after[i]
		if change := is.Verdict.Compare(was.Verdict); change > 0 || change < 0 && p.Command == Slimming {
			return notTheSame(fmt.Errorf("on %s it would go from %s to %s", was.Target, was.Verdict, is.Verdict))
		}
	}
	return nil
}
