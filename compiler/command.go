package compiler

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/process"
)

const (
	// OptionsFolder, in the cache, holds the edited copies of options files.
	OptionsFolder = "options"

	// grace is how long an interrupted nvcc has to clean up.
	grace = 2 * time.Second
)

// runNVCC runs the real nvcc, outside the budget. Its temporary files may go under tempDir, unless that is "".
func (c call) runNVCC(line *nvcc.Line, out output, tempDir string) outcome {
	cmd, err := c.command(line, tempDir)
	if err != nil {
		return broken(err)
	}
	o, _ := c.runCommand(cmd, out, nil)
	return o
}

// command prepares a run of the real nvcc, and writes the options files that it needs.
func (c call) command(line *nvcc.Line, tempDir string) (*exec.Cmd, error) {
	written := line.Command(c.optionsDir)
	if len(written.Files) > 0 && c.optionsDir == "" {
		dir, err := files.Cache(OptionsFolder)
		if err != nil {
			return nil, err
		}
		written = line.Command(dir)
	}
	for path, content := range written.Files {
		if err := files.Write(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(c.Toolkit.NVCC, written.Args...)
	cmd.Env = c.environ(tempDir)
	for name, value := range written.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, nil
}

// environ is the environment of nvcc and of its steps.
func (c call) environ(tempDir string) []string {
	env := nvcc.Environ(c.Toolkit.NVCC)
	if tempDir != "" {
		env = append(env, "TMPDIR="+c.tempFolder(tempDir))
	}
	return env
}

// tempFolder is the TMPDIR for nvcc. In a folder under scratch, its files go even if it is killed. But an sccache in
// the place of gcc starts a server, which goes on using its TMPDIR for later compiles.
func (c call) tempFolder(underScratch string) string {
	if c.hostIsGCC() {
		return underScratch
	}
	return files.Real(os.TempDir())
}

// runCommand runs nvcc or the launcher on the line's standard input. holds, if given, is told its memory meanwhile.
func (c call) runCommand(cmd *exec.Cmd, out output, holds func(bytes int64)) (outcome, process.Usage) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, out.stdout, out.stderr
	if saved, err := os.Open(c.savedStdin); err == nil {
		defer func() { _ = saved.Close() }()
		cmd.Stdin = saved
	}
	status, usage, err := process.Measure(c.ctx, cmd, grace, holds)
	if err != nil {
		return broken(fmt.Errorf("cannot run %s: %w", cmd.Path, err)), usage
	}
	return outcome{status: status}, usage
}

// output is where a program prints. What goes to a nil writer is dropped.
type output struct{ stdout, stderr io.Writer }

var terminal = output{stdout: os.Stdout, stderr: os.Stderr}

// heldOutput keeps what nvcc prints until it is known to count.
type heldOutput struct{ stdout, stderr bytes.Buffer }

func (h *heldOutput) output() output { return output{stdout: &h.stdout, stderr: &h.stderr} }

func (h *heldOutput) String() string { return h.stdout.String() + h.stderr.String() }

// print passes on what has not been printed yet.
func (h *heldOutput) print() {
	_, _ = h.stdout.WriteTo(os.Stdout)
	_, _ = h.stderr.WriteTo(os.Stderr)
}
