// Package doctor asks whether a machine's GPUs, driver, toolkits, host compiler and Python packages fit together.
// Examine gathers the facts, and Problems is a function of them.
package doctor

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/cmd/archc/internal/setup"
	"archc/compiler/nvcc"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// Request says what to examine.
type Request struct {
	Policy   *policy.Policy
	Named    bool        // --target names another machine's GPUs, so this one's do not count
	Python   *python.Env // may be nil
	NeedCUDA []string    // distributions that are at fault if they have no device code
	Progress func(*scan.Scanner) (stop func())
}

// Machine is the facts.
type Machine struct {
	CPU      archdb.CPU
	GPUs     []archdb.Target
	NoGPU    string          // why there are none
	Targets  []archdb.Target // what it is judged for
	Toolkits []Toolkit       // the first is the one that a build would take
	NoNVCC   error           // the policy names one that is not there
	Python   *python.Env
	Torch    python.Torch
	Packages []*Package

	install       []string // the command that installs into Python
	hasSetuptools bool
	companions    []string // what has to come from the same index as PyTorch
}

// Toolkit is one with its host compiler.
type Toolkit struct {
	nvcc.Toolkit
	Compiler    nvcc.Host
	CompilerErr error
	OlderGCC    int // of a g++-N on PATH that it would take in place of one too new
}

// Examine looks at this machine. It runs nvidia-smi and each nvcc, and nothing of Python.
func Examine(req Request) *Machine {
	m := &Machine{CPU: host.CPU(), Python: req.Python, Torch: req.Python.Torch()}
	var group errgroup.Group
	group.Go(func() error {
		m.findToolkits(req.Policy.NVCC)
		return nil
	})
	var installed []*python.Distribution
	if m.Python != nil {
		installed = python.Installed(m.Python.Sites...)
	}
	var err error
	if m.GPUs, err = host.GPUs(); err != nil {
		m.NoGPU, _, _ = strings.Cut(err.Error(), "\n")
	}
	if !req.Named {
		m.Targets = slices.Clone(m.GPUs)
	}
	for _, t := range req.Policy.Targets {
		same := func(u archdb.Target) bool {
			return u.Name == t.Name && (t.Driver.Name == "" || u.String() == t.String())
		}
		if !slices.ContainsFunc(m.Targets, same) {
			m.Targets = append(m.Targets, t)
		}
	}
	if m.Python != nil {
		m.findPackages(req, installed)
		m.findInstaller(installed)
	}
	_ = group.Wait()
	return m
}

func (m *Machine) findToolkits(named string) {
	all := setup.Toolkits()
	if named != "" {
		var first nvcc.Toolkit
		path, err := nvcc.Find(named, nvcc.HomeFirst)
		if err == nil {
			first, err = nvcc.Ask(path)
		}
		if m.NoNVCC = err; err == nil {
			all = slices.Insert(slices.DeleteFunc(all, func(t nvcc.Toolkit) bool { return files.Real(t.NVCC) == files.Real(path) }), 0, first)
		}
	}
	ccbin := ""
	if m.Torch.Version != "" { // PyTorch passes it on
		ccbin = os.Getenv("CC")
	}
	m.Toolkits = make([]Toolkit, len(all))
	var group errgroup.Group
	for i, found := range all {
		t := &m.Toolkits[i]
		if t.Toolkit = found; runtime.GOOS != "linux" {
			continue
		}
		group.Go(func() error {
			t.Compiler, t.CompilerErr = t.HostCompiler(ccbin)
			for major := t.Version.Info().GCC; major > 0 && t.OlderGCC == 0 && t.Refuses(t.Compiler); major-- {
				if _, err := exec.LookPath(fmt.Sprint("g++-", major)); err == nil {
					t.OlderGCC = major
				}
			}
			return nil
		})
	}
	_ = group.Wait()
}

// findInstaller picks the shortest command that installs into this very environment.
func (m *Machine) findInstaller(installed []*python.Distribution) {
	has := func(name string) bool {
		return slices.ContainsFunc(installed, func(d *python.Distribution) bool { return python.NormalName(d.Name) == name })
	}
	m.hasSetuptools = has("setuptools")
	m.companions = slices.DeleteFunc([]string{"torchvision", "torchaudio"}, func(name string) bool { return !has(name) })
	m.install = []string{m.Python.Interpreter, "-m", "pip", "install"}
	if interpreter, ok := python.OfScript("pip"); ok {
		if env, err := python.Find(interpreter); err == nil && slices.Equal(env.Sites, m.Python.Sites) {
			m.install = []string{"pip", "install"}
			return
		}
	}
	if _, err := exec.LookPath("uv"); err == nil && !has("pip") {
		m.install = []string{"uv", "pip", "install", "--python", m.Python.Interpreter}
	}
}
