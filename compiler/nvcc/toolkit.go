package nvcc

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/text"
)

// Toolkit is a real nvcc and what it can build.
type Toolkit struct {
	NVCC         string
	Version      archdb.CUDA
	Build        string              // 12.9.86
	Capabilities []archdb.Capability // from old to new
}

// Assumed is the toolkit as the database describes it, for an nvcc too old to list what it builds.
func Assumed(v archdb.CUDA) Toolkit {
	t := Toolkit{Version: v}
	for _, a := range archdb.Architectures() {
		if v.Builds(a.CC.Plain()) != archdb.No {
			t.Capabilities = append(t.Capabilities, a.CC)
		}
	}
	return t
}

// Ask runs nvcc to learn what it is. That takes about 3 ms, too little to be worth a cache that could go stale.
// It gives up on a program that hangs.
func Ask(path string) (Toolkit, error) { return ask(path, host.AskWith) }

// Await is Ask for a compile, which a busy machine must not fail: it waits for as long as nvcc takes.
func Await(path string) (Toolkit, error) { return ask(path, host.Await) }

func ask(path string, run func(env []string, program string, args ...string) (string, error)) (Toolkit, error) {
	env := append(Environ(path), PrependVariable+"=", AppendVariable+"=")
	var release, codes string
	var both errgroup.Group
	both.Go(func() (err error) {
		release, err = run(env, path, "--version")
		return err
	})
	both.Go(func() error {
		codes, _ = run(env, path, "--list-gpu-code") // refused before CUDA 11
		return nil
	})
	err := both.Wait()
	v, build := parseRelease(release)
	if err == nil && v == 0 {
		err = errors.New("its --version names no release")
	}
	if err != nil {
		return Toolkit{}, nameToolkit.Errorf("%s does not answer as nvcc: %w", path, err)
	}
	t := Assumed(v)
	t.NVCC = path
	t.Build = build
	var listed []archdb.Capability
	for name := range strings.FieldsSeq(codes) {
		if code, ok := archdb.ParseCode(name); ok {
			listed = append(listed, code.Capability)
		}
	}
	if len(listed) > 0 {
		t.Capabilities = list.Distinct(listed)
	}
	if len(t.Capabilities) == 0 {
		return Toolkit{}, nameToolkit.Errorf("%s is CUDA %s, which builds for no GPU that archc knows", path, v)
	}
	return t, nil
}

func (t Toolkit) String() string { return "CUDA " + t.Version.String() }

// Builds reports whether the toolkit builds an architecture. nvcc lists no "a" or "f" forms.
func (t Toolkit) Builds(a archdb.Arch) bool {
	hasForm := a.IsPlain() || t.Version.Builds(a) != archdb.No
	return hasForm && slices.Contains(t.Capabilities, a.Capability)
}

// Lacks reports whether the database and nvcc agree that the toolkit cannot build an architecture.
func (t Toolkit) Lacks(a archdb.Arch) bool { return t.Version.Builds(a) == archdb.No && !t.Builds(a) }

// Default is what nvcc builds when a line names no architecture.
func (t Toolkit) Default() archdb.Arch {
	if known := t.Version.Info().Default.Plain(); t.Builds(known) {
		return known
	}
	return t.Capabilities[0].Plain()
}

// HasThreads reports whether nvcc takes --threads.
func (t Toolkit) HasThreads() bool { return t.Version >= archdb.NewCUDA(11, 2) }

// NeedsUniqueTemporaries reports whether nvcc may name a source's symbols after its temporary files, as 11.2 does. The
// process id in those names then keeps two sources' symbols apart.
func (t Toolkit) NeedsUniqueTemporaries() bool { return t.Version < archdb.NewCUDA(11, 8) }

// Profile returns the variables that nvcc prints before it looks at its input, as "#$ NAME=value" lines.
func (t Toolkit) Profile() string {
	cmd := exec.Command(t.NVCC, "-v", "archc-asks-for-the-profile")
	cmd.Env = Environ(t.NVCC)
	out, _ := cmd.CombinedOutput() // it always fails
	return string(out)
}

// Run runs nvcc for an answer that should come at once, and returns its output and its diagnostics together. ccbin
// names the host compiler, or is empty. env is added to the environment.
func (t Toolkit) Run(ccbin string, env []string, args ...string) (string, error) {
	args = append([]string{"-c", `exec "$@" 2>&1`, "sh", t.NVCC}, args...)
	if ccbin != "" {
		args = append(args, "-ccbin", ccbin)
	}
	return host.AskWith(append(Environ(t.NVCC), env...), "/bin/sh", args...)
}

// Home is the toolkit's folder, as CUDA_HOME would name it.
func (t Toolkit) Home() string { return filepath.Dir(filepath.Dir(t.NVCC)) }

// Files lists the paths under the toolkit's Home that match any of some patterns.
func (t Toolkit) Files(patterns ...string) []string { return glob(t.Home(), patterns...) }

// largestScript is far less than any real nvcc's size.
const largestScript = 1 << 20

func (t Toolkit) isScript() bool {
	info, err := os.Stat(t.NVCC)
	return err == nil && info.Size() <= largestScript
}

var debianWrapper = text.Pattern(`\A#!/bin/sh\s+exec /usr/lib/nvidia-cuda-toolkit/bin/nvcc "\$@"\s*\z`)

// IsWrapped reports whether nvcc is a script that does more than Debian's, which only starts the real one.
func (t Toolkit) IsWrapped() bool {
	script, err := files.ReadRegular(t.NVCC, largestScript)
	return err == nil && !debianWrapper().Match(script)
}
