// Package host finds out what this machine has: its GPUs and their driver, its processor, and its limits.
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
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
)

// ErrNoGPU says that the machine shows no NVIDIA GPU.
var ErrNoGPU = errors.New("no NVIDIA GPU is visible on this machine")

// DriverError is what nvidia-smi says when the driver is installed and does not work.
type DriverError struct{ Said string }

func (e *DriverError) Error() string { return e.Said }

// asDriverError leaves the error of an nvidia-smi that said nothing, or only that there is no GPU, as it is.
func asDriverError(err error) error {
	_, isSilent := errors.AsType[*exec.ExitError](err)
	_, didNotStart := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &DriverError{"it does not answer"}
	case isSilent, didNotStart, strings.Contains(err.Error(), "No devices were found"):
		return err
	}
	return &DriverError{err.Error()}
}

// nameTargets is the fix for having no targets.
const nameTargets = `name the GPUs to build for with --target t4,h100, ` +
	`or with targets = ["t4", "h100"] in archc.toml; ` + "`archc gpus` lists the names"

// machine is the part of a computer that tells its GPUs.
type machine struct {
	root   fs.FS
	smi    func(args ...string) (string, error)
	getenv func(string) string
}

// here is this machine. It puts each question to nvidia-smi once, as that may take seconds.
var here = sync.OnceValue(func() machine {
	var answers sync.Map // a func() (string, error) for each question
	smi := func(args ...string) (string, error) {
		ask := sync.OnceValues(func() (string, error) { return runSMI(args...) })
		stored, _ := answers.LoadOrStore(strings.Join(args, " "), ask)
		answer, _ := stored.(func() (string, error))
		return answer()
	}
	return machine{root: os.DirFS("/"), smi: smi, getenv: os.Getenv}
})

// GPUs returns this machine's GPUs with their driver, each kind once, without any that CUDA_VISIBLE_DEVICES hides. It
// asks once per process.
var GPUs archdb.LocalGPUs = sync.OnceValues(func() ([]archdb.Target, error) {
	targets, err := here().gpus()
	if err != nil {
		return nil, fix.Advise(nameTargets).Errorf("%w", err)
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
	cards, err := m.cards()
	if err != nil {
		return nil, err
	}
	// If all are hidden, they are still what this machine would run a build on.
	if visible := m.visible(cards); len(visible) > 0 {
		cards = visible
	}
	var targets []archdb.Target
	for _, c := range cards {
		if c.Arch.Capability == 0 {
			return nil, fmt.Errorf("this machine's driver reports no compute capability for %q, "+
				"and archc cannot tell it from the name", c.label)
		}
		if !slices.ContainsFunc(targets, func(t archdb.Target) bool { return t.Name == c.Name }) {
			targets = append(targets, m.withCompat(c))
		}
	}
	return targets, nil
}

// card is a GPU as nvidia-smi lists it. Its Target is zero if archc cannot tell what it is.
type card struct {
	archdb.Target
	label string
}

// cards lists the GPUs in the order of the bus.
func (m machine) cards() ([]card, error) {
	out, err := m.query("name,driver_version,compute_cap")
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		out, err = m.query("name,driver_version") // drivers before 510 have no such field
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoGPU
	case err != nil:
		return nil, fmt.Errorf("%w (nvidia-smi: %w)", ErrNoGPU, asDriverError(err))
	}
	var cards []card
	for line := range strings.Lines(out) {
		if strings.Contains(line, ",") { // and is not a warning, or "No devices were found"
			cards = append(cards, parseCard(line))
		}
	}
	if len(cards) == 0 {
		return nil, ErrNoGPU
	}
	return cards, nil
}

// parseCard reads "name, driver[, capability]". What the driver reports beats what the name suggests.
func parseCard(line string) card {
	fields := append(list.Map(strings.Split(line, ","), strings.TrimSpace), "")
	c := card{label: fields[0]}
	product, err := archdb.FindProduct(c.label)
	arch, isReported := archdb.ParseArch(fields[2])
	switch {
	case isReported && product.CC != arch.Capability:
		c.Target = arch.Target()
	case err == nil:
		c.Target = product.Target()
	}
	driver, _ := archdb.ParseDriver(fields[1]) // "[N/A]" leaves it unnamed
	c.Driver = driver.On(c.Arch.Capability)
	return c
}

func (m machine) query(fields string) (string, error) {
	return m.smi("--query-gpu="+fields, "--format=csv,noheader")
}

func runSMI(args ...string) (string, error) {
	const wsl = "/usr/lib/wsl/lib/nvidia-smi" // not on PATH under sudo or ssh
	program := "nvidia-smi"
	if _, err := exec.LookPath(program); err != nil && files.Exists(wsl) {
		program = wsl
	}
	return Ask(program, args...)
}
