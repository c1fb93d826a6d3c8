package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/files"
)

// Review sees every architecture's code before it goes into the fatbin, and may give some of them other PTX.
type Review struct {
	// Of lists the virtual architectures whose PTX it may replace.
	Of []archdb.Arch
	// Revise returns the new PTX of those that get any. An error fails the compile. It has no share of the budget, so
	// that it can claim one for a compile of its own.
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
	reviewed map[archdb.Arch]string // the PTX that goes into the fatbin: a new text, or a link to cicc's
	revised  sync.Map               // the architectures that have a new text
}

// withReview puts the review before the fatbinary. Nothing else waits for it, as it seldom changes anything: ptxas runs
// once more for PTX that it has changed.
func withReview(ctx context.Context, g *Graph, review Review, scratch string) *Graph {
	if len(review.Of) == 0 {
		return g
	}
	r := &reviewer{Review: review, made: map[archdb.Arch]DeviceFiles{}, reviewed: map[archdb.Arch]string{}}
	look := &Step{Tool: Compare, do: func() error { return r.look(ctx) }, takesNoShare: true}
	original, _ := g.only(Fatbinary)
	fatbinary, steps := original, []*Step{look}
	for _, cicc := range g.all(Cicc) {
		code, _ := archdb.ParseCode(cicc.value("-arch"))
		look.Reads = append(look.Reads, cicc.Output)
		if filepath.Ext(cicc.Output) != ".ptx" {
			r.made[code.Arch] = DeviceFiles{Preprocessed: cicc.Input}
			continue
		}
		r.made[code.Arch] = DeviceFiles{cicc.Input, cicc.Output}
		if !slices.Contains(review.Of, code.Arch) {
			continue
		}
		reviewed := filepath.Join(scratch, "reviewed", filepath.Base(cicc.Output))
		r.reviewed[code.Arch], look.Writes = reviewed, append(look.Writes, reviewed)
		fatbinary, _ = fatbinary.withFile(cicc.Output, reviewed)
		for _, ptxas := range g.all(Ptxas) {
			if again, readsIt := ptxas.withFile(cicc.Output, reviewed); readsIt {
				again.Reads = append(again.Reads, ptxas.Writes...) // so that it comes after the first
				again.isNeedless = func() bool { return !r.isRevised(code.Arch) }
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

func (r *reviewer) look(ctx context.Context) error {
	texts, err := r.Revise(ctx, r.made)
	if err != nil {
		return err
	}
	r.revised.Clear() // `fast` may run a graph twice
	for arch, path := range r.reviewed {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if text, isRevised := texts[arch]; isRevised {
			r.revised.Store(arch, true)
			err = os.WriteFile(path, []byte(text), 0o600)
		} else {
			err = os.Symlink(files.Abs(r.made[arch].PTX), path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
