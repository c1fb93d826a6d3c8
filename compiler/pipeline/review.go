package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/files"
)

// Review sees every architecture's code before it goes into the fatbin, and may give some of them other PTX.
type Review struct {
	// Of lists the virtual architectures whose PTX the review may replace.
	Of []archdb.Arch
	// Revise returns the new PTX of the architectures that get any. An error fails the compile. Revise has no share of
	// the budget, so that it can claim one for a compile of its own.
	Revise func(context.Context, map[archdb.Arch]DeviceFiles) (map[archdb.Arch]string, error)
}

// DeviceFiles are the paths of one virtual architecture's code.
type DeviceFiles struct {
	Preprocessed string
	PTX          string // empty if it is compiled only to LTO
}

// reviewer is a Review in one graph.
type reviewer struct {
	Review
	made     map[archdb.Arch]DeviceFiles
	reviewed map[archdb.Arch]string // the path of the PTX that goes into the fatbin: a new text, or a link to cicc's
	revised  sync.Map               // the architectures that have a new text
}

// withReview puts the review before the fatbinary. Nothing else waits for it, as it seldom changes anything: ptxas runs
// once more for PTX that it has changed.
func withReview(ctx context.Context, g *Graph, review Review, scratch string) *Graph {
	if len(review.Of) == 0 {
		return g
	}
	r := &reviewer{Review: review, made: map[archdb.Arch]DeviceFiles{}, reviewed: map[archdb.Arch]string{}}
	compare := &Step{
		Tool: Compare, Reads: g.outputsOf(Cicc), takesNoShare: true,
		do: func() error { return r.run(ctx) },
	}
	steps := []*Step{compare}
	original, _ := g.only(Fatbinary)
	fatbinary := original
	for _, cicc := range g.all(Cicc) {
		code, _ := archdb.ParseCode(cicc.label)
		arch := code.Arch
		ptx := cicc.Output
		if filepath.Ext(ptx) != ".ptx" {
			ptx = ""
		}
		r.made[arch] = DeviceFiles{Preprocessed: cicc.Input, PTX: ptx}
		if ptx == "" || !slices.Contains(review.Of, arch) {
			continue
		}
		reviewed := filepath.Join(scratch, "reviewed", filepath.Base(ptx))
		r.reviewed[arch] = reviewed
		compare.Writes = append(compare.Writes, reviewed)
		fatbinary, _ = fatbinary.withFile(ptx, reviewed)
		for _, ptxas := range g.all(Ptxas) {
			if again, readsPTX := ptxas.withFile(ptx, reviewed); readsPTX {
				again.Reads = append(again.Reads, ptxas.Writes...) // so that it comes after the first run
				again.isNeedless = func() bool { return !r.isRevised(arch) }
				steps = append(steps, again)
			}
		}
	}
	return g.replace(map[*Step][]*Step{original: append(steps, fatbinary)})
}

func (r *reviewer) isRevised(a archdb.Arch) bool {
	_, isRevised := r.revised.Load(a)
	return isRevised
}

// run writes the reviewed PTX of each architecture.
func (r *reviewer) run(ctx context.Context) error {
	texts, err := r.Revise(ctx, r.made)
	if err != nil {
		return err
	}
	r.revised.Clear() // `fast` may run a graph twice
	for arch, path := range r.reviewed {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if text, isRevised := texts[arch]; isRevised {
			r.revised.Store(arch, true)
			err = files.Deliver(path, strings.NewReader(text))
		} else {
			err = files.Link(files.Abs(r.made[arch].PTX), path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
