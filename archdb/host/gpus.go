// Package host finds out what this machine has.
package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/text"
)

// ErrNoGPU says that the machine shows no NVIDIA GPU.
var ErrNoGPU = errors.New("no NVIDIA GPU is visible on this machine")

// NameTargets is the fix for having no targets.
const NameTargets = `name the GPUs to build for with --target t4,h100, or with targets = ["t4", "h100"] in archc.toml; ` + "`archc gpus` lists the names"

// machine is the part of a computer that tells its GPUs.
type machine struct {
	root  fs.FS
	query func(fields string) (string, error) // nvidia-smi --query-gpu
}

// GPUs returns this machine's GPUs with their driver, each kind once. It asks once per process.
var GPUs archdb.LocalGPUs = sync.OnceValues(func() ([]archdb.Target, error) {
	targets, err := machine{os.DirFS("/"), querySMI}.gpus()
	if err != nil {
		return nil, fix.Advise(NameTargets).Errorf("%w", err)
	}
	return targets, nil
})

// CPU is this machine's processor.
func CPU() archdb.CPU {
	switch runtime.GOARCH {
	case "amd64":
		return archdb.X8664
	case "arm64":
		return archdb.AArch64
	}
	return archdb.CPU(runtime.GOARCH)
}

func (m machine) gpus() ([]archdb.Target, error) {
	if t, ok := m.jetson(); ok {
		return []archdb.Target{t}, nil
	}
	out, err := m.query("name,driver_version,compute_cap")
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		out, err = m.query("name,driver_version") // drivers before 510 have no such field
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, ErrNoGPU
	} else if err != nil {
		return nil, fmt.Errorf("%w (nvidia-smi: %w)", ErrNoGPU, err)
	}
	var targets []archdb.Target
	for line := range strings.Lines(out) {
		if !strings.Contains(line, ",") {
			continue // a warning, or "No devices were found"
		}
		t, err := parseGPU(line)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(targets, func(u archdb.Target) bool { return u.Name == t.Name }) {
			targets = append(targets, t)
		}
	}
	if len(targets) == 0 {
		return nil, ErrNoGPU
	}
	return targets, nil
}

// parseGPU reads "name, driver[, capability]". What the driver reports beats what the name suggests.
func parseGPU(line string) (archdb.Target, error) {
	fields := append(text.Map(strings.Split(line, ","), strings.TrimSpace), "")
	product, nameErr := archdb.FindProduct(fields[0])
	arch, reported := archdb.ParseArch(fields[2])
	var t archdb.Target
	switch {
	case nameErr == nil && (!reported || product.CC == arch.Capability):
		t = product.Target()
	case reported:
		t = arch.Target()
	default:
		return t, fmt.Errorf("this machine's driver reports no compute capability for %q, and archc cannot tell it from the name", fields[0])
	}
	t.Driver, _ = archdb.ParseDriver(fields[1]) // "[N/A]" leaves it unnamed
	return t, nil
}

var l4tRelease = text.Pattern(`R(\d+) \(release\), REVISION: ([\d.]+)`)

// jetson reads the chip from the device tree, which containers show under /sys only.
func (m machine) jetson() (archdb.Target, bool) {
	for _, tree := range []string{"proc/device-tree/", "sys/firmware/devicetree/base/"} {
		compatible, _ := fs.ReadFile(m.root, tree+"compatible")
		for _, p := range archdb.Products() {
			if chip := p.CC.Info().Chip; chip == "" || !slices.Contains(strings.Split(string(compatible), "\x00"), "nvidia,"+chip) {
				continue
			}
			model, _ := fs.ReadFile(m.root, tree+"model")
			if named, err := archdb.FindProduct(strings.TrimRight(string(model), "\x00\n")); err == nil && named.CC == p.CC {
				p = named
			}
			t := p.Target()
			release, _ := fs.ReadFile(m.root, "etc/nv_tegra_release")
			if found := l4tRelease().FindStringSubmatch(string(release)); found != nil {
				if name, ok := archdb.JetPackOfL4T(found[1] + "." + found[2]); ok {
					t.Driver, _ = archdb.ParseDriver(name)
				}
			}
			return t, true
		}
	}
	return archdb.Target{}, false
}

func querySMI(fields string) (string, error) {
	const wsl = "/usr/lib/wsl/lib/nvidia-smi" // not on PATH under sudo or ssh
	program := "nvidia-smi"
	if _, err := exec.LookPath(program); err != nil && files.Exists(wsl) {
		program = wsl
	}
	return Ask(program, "--query-gpu="+fields, "--format=csv,noheader")
}
