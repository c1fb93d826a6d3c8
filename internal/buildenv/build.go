// Package buildenv joins a policy, a toolkit and a mirror into the environment in which a build meets the shim.
package buildenv

import (
	"path/filepath"
	"strings"

	"archc/archdb"
	"archc/compiler"
	"archc/compiler/mirror"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/toolkits"
	"archc/internal/ui"
)

// Build is a shim with targets.
type Build struct {
	*compiler.Shim

	// Local says that no targets were named, so they are this machine's GPUs.
	Local bool

	Choice  toolkits.Choice // of the shim's toolkit, and of its host compiler
	Purpose Purpose
	Log     ui.Printer

	headers []string // folders with those that the toolkit lacks
}

// New provides the compilers, and takes the local GPUs if the policy names no targets.
func New(p *policy.Policy, purpose Purpose, log ui.Printer) (*Build, error) {
	mirror.DropLaunchersFromPath() // those of an earlier `archc env`
	b := &Build{Shim: &compiler.Shim{Policy: p}, Local: len(p.Targets) == 0, Purpose: purpose, Log: log}
	if b.Local {
		if err := p.UseLocalGPUs(); err != nil {
			return nil, err
		}
	}
	return b, b.Provide(p.NVCC)
}

// Provide chooses the toolkit and the host compiler for the build's purpose, and fetches what is lacking. It takes the
// named nvcc, if there is a name.
func (b *Build) Provide(named string) error {
	torch := b.Purpose.Python.Torch()
	r := toolkits.Request{Mode: b.Policy.Toolkit, Named: named, Log: b.Log}
	r.Targets, r.Prefers = b.Required(), torch.CUDA
	if b.Purpose.ForTorch {
		r.Torch, r.Release = torch.CUDA, archdb.ParseTorchRelease(torch.Version)
	}
	if b.Purpose.Python != nil {
		r.Sites = b.Purpose.Python.Sites
	}
	choice, err := toolkits.Provide(r)
	if err != nil {
		return err
	}
	if choice.Why != "" && choice.String() != b.Choice.String() {
		b.Log.Message(choice.String())
	}
	b.Choice = choice
	if b.Shim, err = compiler.With(b.Policy, choice.Toolkit); err != nil {
		return err
	}
	return b.findHeaders(torch)
}

// pins returns the policy's, with the choice of the host compiler.
func (b *Build) pins() policy.Pins {
	pins := b.Policy.Pins()
	if cxx := b.Choice.Compiler.CXX; cxx != "" {
		pins[record.HostVariable] = cxx
		pins[record.UnfitHostsVariable] = strings.Join(b.Choice.Unfit, string(filepath.ListSeparator))
	}
	return pins
}

// Required lists the targets that no rule could exempt a source from.
func (b *Build) Required() []archdb.Target {
	rules := b.Policy.Rules.ForSources()
	return list.Filter(b.Policy.Targets, func(t archdb.Target) bool { return rules.Allow(t.Arch) })
}

// Check fails if the toolkit can make nothing for a required target. Other targets are left to the shim.
func (b *Build) Check() error {
	for _, t := range b.Required() {
		if _, err := rewrite.BestImage(t, b.Toolkit); err != nil {
			return err
		}
	}
	return nil
}

// Mirror makes a mirror that pins only the policy and the compilers: in dir, or if that is empty in the usual place.
func (b *Build) Mirror(dir string) (mirror.Mirror, error) {
	return mirror.Make(b.MirrorSpec(b.pins()), dir)
}

// DefaultPython is the environment of the python on PATH, or nil.
func DefaultPython() *python.Env {
	for _, name := range []string{"python", "python3"} {
		if env, err := python.Find(name); err == nil {
			return env
		}
	}
	return nil
}
