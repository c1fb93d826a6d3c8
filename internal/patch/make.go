package patch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"archc/archdb"
	"archc/compiler/budget"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/text"
)

// Workshop is where new entries are made, and kept until the file is written.
type Workshop struct {
	Folder string // a temporary one
	Budget func() *budget.Budget
	Done   atomic.Int64 // of the assemblies

	spool *os.File
	end   atomic.Int64
}

// Close frees the entries.
func (w *Workshop) Close() {
	if w.spool != nil {
		_ = w.spool.Close()
	}
}

// Make repacks and assembles what the plan needs. The plan may turn out to change nothing, as not every image shrinks.
func (p *Plan) Make(ctx context.Context, w *Workshop) (err error) {
	if w.spool, err = os.CreateTemp(w.Folder, "entries-"); err != nil {
		return err
	}
	_ = os.Remove(w.spool.Name()) // so that it goes with this process, however that ends
	if err := p.assemble(ctx, w); err != nil {
		return err
	}
	return inParallel(ctx, p.containers, func(i int) error {
		for _, e := range list.Filter(p.containers[i].entries, func(e *entry) bool { return e.stored == nil }) {
			data, err := e.image.Repack(e.packing)
			if err != nil {
				return err
			}
			if p.Command == Slimming && int64(len(data)) >= e.image.Size {
				*e = *keep(e.image)
			} else if e.stored, err = w.store(data); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *Workshop) store(data []byte) (*io.SectionReader, error) {
	size := int64(len(data))
	at := w.end.Add(size) - size
	_, err := w.spool.WriteAt(data, at)
	return io.NewSectionReader(w.spool, at, size), err
}

// assemble starts the largest first, so that none is left to run alone at the end.
func (p *Plan) assemble(ctx context.Context, w *Workshop) error {
	added := list.Filter(p.entries(), func(e *entry) bool { return e.sass != nil })
	slices.SortStableFunc(added, func(a, b *entry) int { return cmp.Compare(b.sass.size(), a.sass.size()) })
	group, running := errgroup.WithContext(ctx)
	for _, e := range added {
		const leastMemory, perByte = 100 << 20, 20
		lease, err := w.Budget().Acquire(running, budget.Want{CPUs: 1, Memory: leastMemory + perByte*e.sass.size()})
		if err != nil {
			break
		}
		group.Go(func() error {
			defer lease.Release()
			cubin, err := e.sass.make(running, w.Folder, lease)
			if err != nil {
				return err
			}
			data, err := fatbin.NewEntry(cubin, e.sass.arch, e.sass.model, e.packing)
			if err == nil {
				e.stored, err = w.store(data)
			}
			w.Done.Add(1)
			return err
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

func (a *assembly) size() (size int64) {
	for _, s := range a.sources {
		size += min(s.RawSize, 1<<31)
	}
	return size
}

// make runs the tools as nvcc does, in a folder of their own.
func (a *assembly) make(ctx context.Context, parent string, lease *budget.Lease) ([]byte, error) {
	folder, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	run := func(args ...string) error { return runTool(ctx, folder, lease, args) }
	var cubins []string
	for i, s := range a.sources {
		data, err := s.Unpack()
		if err != nil {
			return nil, err
		}
		ptx, cubin := fmt.Sprint(i, ".ptx"), fmt.Sprint(i, ".cubin")
		cubins = append(cubins, cubin)
		if s.Kind == archdb.SASS {
			err = os.WriteFile(filepath.Join(folder, cubin), data, 0o600)
		} else if err = os.WriteFile(filepath.Join(folder, ptx), bytes.TrimRight(data, "\x00"), 0o600); err == nil {
			args := slices.Concat([]string{a.with.PTXAS, "-arch=" + a.arch.String(), "-m64"}, s.options)
			if a.links {
				args = append(args, "--compile-only")
			}
			err = run(append(args, ptx, "-o", cubin)...)
		}
		if err != nil {
			return nil, err
		}
	}
	result := cubins[0]
	if a.links {
		result = "linked.cubin"
		if err := run(slices.Concat([]string{a.with.NVLink, "-m64", "--arch=" + a.arch.String(), "-o", result}, cubins)...); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(filepath.Join(folder, result))
}

func runTool(ctx context.Context, folder string, lease *budget.Lease, args []string) error {
	var said bytes.Buffer
	cmd := process.Disposable(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &said, &said
	status, _, err := process.Measure(ctx, cmd, time.Second, lease.Grow)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, context.Cause(ctx))
	case status.Signal != 0:
		return fix.Advise("if memory ran out, lower --jobs or --memory").Errorf("%s was ended by a signal: %v", args[0], status.Signal)
	case status.OK():
		return nil
	}
	lines := text.Lines(said.String())
	complaint, _ := list.Find(lines, func(line string) bool { return strings.Contains(line, "error") || strings.Contains(line, "fatal") })
	return Refuse(NotAssembled, fix.Fix{}, "%s fails on its code: %.300s", filepath.Base(args[0]), cmp.Or(complaint, lines[0]))
}
