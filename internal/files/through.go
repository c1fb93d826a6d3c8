package files

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
)

// WriteThrough writes a file that the user named as a shell's ">" would: through a link, and into a pipe, a device or
// this process's own output. A plain file is replaced in one step. It gives up waiting for a pipe's reader when ctx ends.
func WriteThrough(ctx context.Context, path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		if _, isDangling := os.Readlink(path); isDangling == nil && errors.Is(err, fs.ErrNotExist) {
			return os.WriteFile(path, data, 0o666)
		}
		return Write(path, data, 0o644)
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := stream.Stat(); err == nil && os.SameFile(info, own) {
			_, err := stream.Write(data)
			return err
		}
	}
	if info.Mode().IsRegular() && IsSame(path, Real(path)) {
		return Overwrite(Real(path), bytes.NewReader(data))
	}
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(path, data, 0o666) }()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
