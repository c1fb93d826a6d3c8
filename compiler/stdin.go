package compiler

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
)

// saveStdin reads all of a source that comes on standard input, before the line takes a share of the budget: what
// writes it may be waiting for one. The line can then also be run more than once.
func (s *Shim) saveStdin(ctx context.Context, line *nvcc.Line, scratch string) error {
	if !slices.Contains(line.Values(nvcc.Input), "-") || line.Has(nvcc.DryRun) {
		return nil
	}
	s.savedStdin = filepath.Join(scratch, "stdin")
	saved := make(chan error, 1)
	go func() { saved <- files.WriteFrom(s.savedStdin, os.Stdin, 0o600) }()
	select {
	case err := <-saved:
		return err
	case <-ctx.Done():
		return nil // the next call of nvcc sees that
	}
}

// usesPipe reports whether one of a line's files is a pipe, a socket or a device, so that nvcc may wait for another
// program, and can read it only once.
func usesPipe(line *nvcc.Line) bool {
	return slices.ContainsFunc(slices.Concat(list.Map(line.Sources(), line.Abs), line.Outputs()), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.Mode().IsRegular() && !info.IsDir()
	})
}
