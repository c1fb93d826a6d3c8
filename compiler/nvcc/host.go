package nvcc

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/text"
)

// Host is the C++ compiler that an nvcc calls.
type Host struct {
	Program   string
	Version   string // 14.2.0
	GCC       int    // its major, or zero if it is not GCC
	Unchecked bool   // -allow-unsupported-compiler
}

var (
	hostProgram = text.Pattern(`(?m)^#\$ (.*?) +-.* -E `)
	hostVersion = text.Pattern(`--(gnu|clang)_version=(\d+)(\d\d)(\d\d)\b`)
)

// HostCompiler asks nvcc which compiler it would call, given a -ccbin or "".
func (t Toolkit) HostCompiler(ccbin string) (Host, error) {
	args := []string{"-c", `exec "$@" 2>&1`, "sh", t.NVCC, "--dryrun", "-Wno-deprecated-gpu-targets", "-x", "cu", "-c", os.DevNull}
	if ccbin != "" {
		args = append(args, "-ccbin", ccbin)
	}
	plan, err := host.AskWith(Environ(t.NVCC), "/bin/sh", args...)
	if err != nil {
		lines := strings.Split(strings.TrimSpace(plan), "\n")
		if last := lines[len(lines)-1]; last != "" {
			err = errors.New(strings.Join(strings.Fields(last), " "))
		}
		return Host{}, err
	}
	c := Host{Unchecked: strings.Contains(plan, "__NV_NO_HOST_COMPILER_CHECK")}
	if m := hostProgram().FindStringSubmatch(plan); m != nil {
		c.Program = strings.ReplaceAll(m[1], `"`, "")
	}
	if m := hostVersion().FindStringSubmatch(plan); m != nil {
		major, _ := strconv.Atoi(m[2])
		minor, _ := strconv.Atoi(m[3])
		patch, _ := strconv.Atoi(m[4])
		c.Version = fmt.Sprintf("%d.%d.%d", major, minor, patch)
		if !strings.Contains(plan, "--clang") {
			c.GCC = major
		}
	}
	return c, nil
}

// Refuses reports whether the toolkit's headers stop a compiler as too new.
func (t Toolkit) Refuses(c Host) bool {
	newest := t.Version.Info().GCC
	return newest != 0 && c.GCC > newest && !c.Unchecked
}

// CallsGCCItself reports whether a line's host compiler is GCC's own program. Anything else may be a wrapper or a cache
// under GCC's name, which can add flags that nvcc's plan does not show, or start a server that outlives the compile.
func (t Toolkit) CallsGCCItself(line *Line) bool {
	if t.isScript() { // it has a PATH of its own
		return false
	}
	program, err := elf.Open(t.hostProgram(line))
	if err != nil {
		return false
	}
	defer func() { _ = program.Close() }()
	// GCC's driver holds its built-in specs as text, near the start of its constants.
	const searched = 256 << 10
	constants := program.Section(".rodata")
	if constants == nil {
		return false
	}
	start := make([]byte, min(constants.Size, searched))
	_, err = io.ReadFull(constants.Open(), start)
	return err == nil && bytes.Contains(start, []byte("%(cc1_options)"))
}

// hostProgram finds the host compiler as nvcc does, which looks beside itself before it looks along PATH.
func (t Toolkit) hostProgram(line *Line) string {
	name := cmp.Or(line.Last(HostCompiler), os.Getenv("NVCC_CCBIN"), "gcc")
	switch {
	case files.IsDir(name):
		return filepath.Join(name, "gcc")
	case strings.Contains(name, "/"):
		return name
	}
	path, _ := list.Find(append([]string{filepath.Join(filepath.Dir(t.NVCC), name)}, onPath(name)...), files.Exists)
	return path
}
