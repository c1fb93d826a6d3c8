package patch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"archc/archdb"
	"archc/compiler/budget"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/text"
)

// assembly is SASS to be made.
type assembly struct {
	need
	sources []source // one PTX image; or for a device link, an image of each of its objects
	with    Assembler
	model   *fatbin.Image // whose header the new entry takes after
}

type source struct {
	*fatbin.Image
	options []string // for ptxas
}

// size is that of the sources, unpacked.
func (a *assembly) size() (size int64) {
	for _, s := range a.sources {
		size += min(s.RawSize, 1<<31) // the file only claims a size
	}
	return size
}

// make runs the tools as nvcc does, in a new folder under parent, and returns the cubin.
func (a *assembly) make(ctx context.Context, parent string, lease *budget.Lease) ([]byte, error) {
	folder, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	commands, result, err := a.prepare(folder)
	if err != nil {
		return nil, err
	}
	for _, args := range commands {
		if err := runTool(ctx, folder, lease, args); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(filepath.Join(folder, result))
}

// prepare unpacks the sources into a folder. It returns the commands to run there, and the name of their result.
func (a *assembly) prepare(folder string) (commands [][]string, result string, err error) {
	var cubins []string
	for i, s := range a.sources {
		data, err := s.Unpack()
		if err != nil {
			return nil, "", err
		}
		cubin := fmt.Sprint(i, ".cubin")
		cubins = append(cubins, cubin)
		name := cubin
		if s.Kind != archdb.SASS {
			name = fmt.Sprint(i, ".ptx")
			data = bytes.TrimRight(data, "\x00")
			ptxas := append([]string{a.with.PTXAS, "-arch=" + a.arch.String(), "-m64"}, s.options...)
			if a.links {
				ptxas = append(ptxas, "--compile-only")
			}
			commands = append(commands, append(ptxas, name, "-o", cubin))
		}
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			return nil, "", err
		}
	}
	if !a.links {
		return commands, cubins[0], nil
	}
	const linked = "linked.cubin"
	nvlink := append([]string{a.with.NVLink, "-m64", "--arch=" + a.arch.String(), "-o", linked}, cubins...)
	return append(commands, nvlink), linked, nil
}

// runTool refuses code on which a tool fails, with the tool's first error.
func runTool(ctx context.Context, folder string, lease *budget.Lease, args []string) error {
	var said bytes.Buffer
	cmd := process.Disposable(args[0], args[1:]...)
	cmd.Dir = folder
	cmd.Stdout, cmd.Stderr = &said, &said
	status, _, err := process.Measure(ctx, cmd, time.Second, lease.Grow)
	switch err = cmp.Or(err, context.Cause(ctx)); {
	case err != nil, status.OK():
		return err
	case status.Signal != 0:
		return fix.Advise("if memory ran out, lower --jobs or --memory").
			Errorf("%s was ended by a signal: %v", args[0], status.Signal)
	}
	lines := text.Lines(said.String())
	complaint, _ := list.Find(lines, func(line string) bool {
		return strings.Contains(line, "error") || strings.Contains(line, "fatal")
	})
	return Refuse(NotAssembled, "%s fails on its code: %.300s", filepath.Base(args[0]), cmp.Or(complaint, lines[0]))
}
