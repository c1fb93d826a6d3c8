// Package buildenv joins a policy, a toolkit and a mirror into the environment in which a build meets the shim.
package buildenv

import (
	"archc/archdb"
	"archc/compiler"
	"archc/compiler/mirror"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/python"
)

// Build is a shim with targets.
type Build struct {
	*compiler.Shim

	// Local says that no targets were named, so they are this machine's GPUs.
	Local bool
}

// New finds the toolkit, and takes the local GPUs if the policy names no targets.
func New(p *policy.Policy) (*Build, error) {
	b := &Build{Local: len(p.Targets) == 0}
	if b.Local {
		if err := p.UseLocalGPUs(); err != nil {
			return nil, err
		}
	}
	var err error
	b.Shim, err = compiler.New(p)
	return b, err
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

// Mirror makes a mirror that pins only the policy: in dir, or if that is empty in the usual place.
func (b *Build) Mirror(dir string) (mirror.Mirror, error) {
	return mirror.Make(b.MirrorSpec(b.Policy.Pins()), dir)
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
