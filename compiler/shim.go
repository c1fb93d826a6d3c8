package compiler

import (
	"fmt"
	"os"

	"archc/compiler/ccache"
	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/record"
)

// Shim is the configuration that lines are compiled under. None of its methods changes it.
type Shim struct {
	Policy  *policy.Policy
	Toolkit nvcc.Toolkit
	Exports rewrite.Exports

	launcher ccache.Launcher
}

// New returns the shim for a policy, with the toolkit that a build would take.
func New(p *policy.Policy) (*Shim, error) {
	path, err := nvcc.Find(p.NVCC, nvcc.HomeFirst)
	if err != nil {
		return nil, err
	}
	return newShim(p, path, rewrite.ParseExports(os.Getenv(record.ExportsVariable)))
}

// With returns the shim for a policy and a toolkit.
func With(p *policy.Policy, toolkit nvcc.Toolkit) (*Shim, error) {
	return newShim(p, toolkit.NVCC, rewrite.ParseExports(os.Getenv(record.ExportsVariable)))
}

// newShim asks a real nvcc what it builds, and finds the policy's launcher.
func newShim(p *policy.Policy, nvccPath string, exports rewrite.Exports) (*Shim, error) {
	toolkit, err := nvcc.Await(nvccPath)
	if err != nil {
		return nil, err
	}
	launcher, err := ccache.Find(p.Launcher)
	return &Shim{Policy: p, Toolkit: toolkit, Exports: exports, launcher: launcher}, err
}

// Fingerprint changes whenever some line may compile to other code.
func (s Shim) Fingerprint() string {
	const generation = "2" // of the shim's decisions: raise it when what an earlier archc compiled must not be kept
	return files.Key(generation, s.Policy.Fingerprint(), s.Toolkit.Build) + "\n"
}

// MirrorSpec describes a mirror of the shim's toolkit that has these pins.
func (s Shim) MirrorSpec(pins policy.Pins) mirror.Spec {
	return mirror.Spec{Toolkit: s.Toolkit, Pins: pins, Fingerprint: s.Fingerprint()}
}

// Stamps returns the stamps that keep build folders true to this shim.
func (s Shim) Stamps() mirror.Stamps {
	return mirror.Stamps{Fingerprint: s.Fingerprint(), PolicyFile: s.Policy.File, PlanKey: s.planKey}
}

// planKey changes when a line would compile to other code. Build folders store it, so a change in how it is made
// rebuilds them.
func (s Shim) planKey(line *nvcc.Line, exports rewrite.Exports) string {
	s.Exports = exports // as they were when the line was compiled
	in := s.planInput(line)
	if rewrite.MustSplit(in) {
		return s.Fingerprint()
	}
	plan, err := rewrite.Make(in)
	if err != nil {
		return s.Fingerprint()
	}
	parts := []string{s.Toolkit.Build, string(s.Policy.Fast)}
	for _, p := range []*rewrite.Plan{plan, plan.Retry, plan.WithoutDefault} {
		if p == nil {
			continue
		}
		parts = append(parts, p.Line.Words()...)
		if len(p.Comparison.Added) > 0 {
			parts = append(parts, fmt.Sprintf("%+v", p.Comparison))
		}
	}
	return files.Key(parts...)
}
