package e2e

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"archc/internal/files"
	"archc/internal/text"
)

// sandbox is a folder and an environment in which to run lines of shell.
type sandbox struct {
	t   testing.TB
	dir string
	env []string
}

// newSandbox is a machine with one toolkit first on its PATH, and no GPU, no policy and an empty home. It has no conda
// client, so archc can fetch nothing there.
func newSandbox(t testing.TB, toolkit string) *sandbox {
	t.Helper()
	return sandboxAt(t, t.TempDir(), toolkit)
}

func sandboxAt(t testing.TB, dir, toolkit string) *sandbox {
	t.Helper()
	s := &sandbox{t: t, dir: dir}
	path := []string{binDir}
	for _, variable := range append([]string{toolkit}, basicTools...) {
		s.provide(variable)
		path = append(path, tool(t, variable)+"/bin")
	}
	s.setenv("PATH="+strings.Join(path, ":")+":/usr/bin:/bin", "CUDA_VISIBLE_DEVICES=", "TESTDATA="+testdata)
	s.setenv("HOME="+s.path(".home"), "TMPDIR="+s.path(".tmp"))
	if err := errors.Join(os.MkdirAll(s.path(".home"), 0o755), os.MkdirAll(s.path(".tmp"), 0o755)); err != nil {
		t.Fatal(err)
	}
	return s
}

// in returns the sandbox for a subtest, which shares its folder.
func (s *sandbox) in(t testing.TB) *sandbox { return &sandbox{t: t, dir: s.dir, env: s.env} }

// setenv adds NAME=value entries. It makes a new slice, as subtests may share the old.
func (s *sandbox) setenv(entries ...string) { s.env = slices.Concat(s.env, entries) }

// provide sets the variables of some of ./dev's environments.
func (s *sandbox) provide(variables ...string) {
	s.t.Helper()
	for _, variable := range variables {
		if entry := variable + "=" + tool(s.t, variable); !slices.Contains(s.env, entry) {
			s.setenv(entry)
		}
	}
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) exists(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

func (s *sandbox) size(name string) int64 { return must(os.Stat(s.path(name))).Size() }

// write makes a file, which may be run.
func (s *sandbox) write(name, content string) {
	s.t.Helper()
	s.provide(mentionedTools(content)...)
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(s.path(name), []byte(content), 0o755); err != nil {
		s.t.Fatal(err)
	}
}

func (s *sandbox) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

func (s *sandbox) command(line string) *exec.Cmd {
	s.t.Helper()
	s.provide(mentionedTools(line)...)
	cmd := exec.Command("/bin/bash", "-euo", "pipefail", "-c", line)
	cmd.Dir = s.dir
	cmd.Env = s.env
	return cmd
}

type result struct {
	stdout, stderr string
	status         int
}

// try runs a line, which may fail.
func (s *sandbox) try(line string) result {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return result{stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
}

// run runs a line that must succeed, and returns its stdout.
func (s *sandbox) run(line string) string {
	s.t.Helper()
	r := s.try(line)
	if r.status != 0 {
		s.t.Fatalf("%s\nexit status %d\n%s%s", line, r.status, r.stdout, r.stderr)
	}
	return r.stdout
}

// showGPU writes an nvidia-smi that answers a query with a line, and returns its folder.
func (s *sandbox) showGPU(line string) string {
	s.write(".gpu/nvidia-smi", "#!/bin/sh\ntest $# -gt 0 && echo "+text.Quote(line)+"\n")
	return s.path(".gpu")
}

// useOwnSccache gives the sandbox an sccache server of its own, which stops with the test.
func (s *sandbox) useOwnSccache() {
	s.setenv(`SCCACHE_SERVER_UDS=\x00archc-test-`+files.Key(s.dir), "SCCACHE_IDLE_TIMEOUT=120")
	s.t.Cleanup(func() { s.try("sccache --stop-server") })
}

// seededRandom takes its seed from RAPID_SEED, as the property tests do. For 0 it draws one.
func seededRandom(t testing.TB) *rand.Rand {
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("RAPID_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
