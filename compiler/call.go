package compiler

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/process"
)

// command prepares a call of the real nvcc, which may put its temporary files under scratch if that is given.
func (s *Shim) command(line *nvcc.Line, scratch string) (*exec.Cmd, error) {
	c := line.Command("")
	if len(c.Files) > 0 {
		dir, err := s.optionsFolder()
		if err != nil {
			return nil, err
		}
		c = line.Command(dir)
	}
	for path, content := range c.Files {
		if err := files.Write(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(s.Toolkit.NVCC, c.Args...)
	cmd.Env = nvcc.Environ(s.Toolkit.NVCC)
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if scratch != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+s.tempFolder(line, scratch))
	}
	return cmd, nil
}

// tempFolder is the TMPDIR of a line's programs. In the scratch folder their files go even if they are killed. But an
// sccache that stands in for gcc starts a server, which goes on using its TMPDIR for later compiles.
func (s *Shim) tempFolder(line *nvcc.Line, scratch string) string {
	if s.hostIsGCC(line) {
		return scratch
	}
	return files.Real(os.TempDir())
}

// hostIsGCC looks once: every line that a shim makes of the build's has the same host compiler.
func (s *Shim) hostIsGCC(line *nvcc.Line) bool {
	s.askingHost.Do(func() { s.isGCC = s.Toolkit.CallsGCCItself(line) })
	return s.isGCC
}

func (s *Shim) optionsFolder() (string, error) {
	if s.optionsDir != "" {
		return s.optionsDir, nil
	}
	return files.Cache(OptionsFolder)
}

func (s *Shim) call(ctx context.Context, line *nvcc.Line, out output, scratch string) (process.Status, error) {
	cmd, err := s.command(line, scratch)
	if err != nil {
		return statusBroken, err
	}
	defer s.connect(cmd, out)()
	status, err := process.Run(ctx, cmd, grace)
	if err != nil {
		return statusBroken, fmt.Errorf("cannot run %s: %w", cmd.Path, err)
	}
	return status, nil
}

// output is where a call of nvcc prints.
type output struct{ stdout, stderr io.Writer }

var terminal = output{os.Stdout, os.Stderr}

// connect gives a call its input and output, and returns the function that closes them.
func (s *Shim) connect(cmd *exec.Cmd, out output) (closeInput func()) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, out.stdout, out.stderr
	saved, err := os.Open(s.savedStdin)
	if err != nil {
		return func() {}
	}
	cmd.Stdin = saved
	return func() { _ = saved.Close() }
}

// heldOutput keeps what nvcc prints until it is known to count.
type heldOutput struct{ stdout, stderr bytes.Buffer }

func (h *heldOutput) output() output { return output{&h.stdout, &h.stderr} }

func (h *heldOutput) print() {
	_, _ = h.stdout.WriteTo(os.Stdout)
	_, _ = h.stderr.WriteTo(os.Stderr)
}

// OptionsFolder, in the cache, holds the edited copies of options files.
const OptionsFolder = "options"

// grace is how long an interrupted nvcc has to clean up.
const grace = 2 * time.Second
