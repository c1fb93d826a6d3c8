package compiler

import (
	"cmp"
	"os"
	"slices"

	"archc/compiler/ccache"
	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/record"
)

// invocation is a line and everything that the shim goes by, read once and without starting a program.
type invocation struct {
	rewrite.RouteFacts // with the line

	args    []string // as Line has them, with the host compiler that archc chose
	policy  *policy.Policy
	exports rewrite.Exports
	nvcc    string

	lineErr    error  // Line is then only a part
	policyErr  error  // only a line that bypasses the policy gets past it, and policy is then the default
	lostPolicy string // the policy file that the mirror pins, if it is gone
}

// resolve is the one way in, for the shim and for `archc plan` with its flags. shimPath is the program that the line is
// given to, which has pins if it is a mirror's.
func resolve(args []string, shimPath string, order nvcc.Order, flags policy.Sources) (in invocation, err error) {
	in.Line, in.lineErr = parse(args)
	in.Unreadable = in.lineErr != nil
	in.Disabled, _ = policy.ParseBool(os.Getenv(record.DisableVariable))
	in.Nested = nvcc.Nested()
	in.AskedByCcache = ccache.IsQuestion(in.Line)

	pins, err := mirror.PinsOf(shimPath, in.Line.Dir)
	if err == nil {
		in.policy, in.lostPolicy, err = mirror.LoadPolicy(pins, flags)
	}
	if err != nil {
		if _, bypasses := rewrite.BypassRoute(in.RouteFacts); !bypasses {
			return in, err
		}
		variable := policy.KeyNVCC.Variable()
		in.policy = &policy.Policy{NVCC: cmp.Or(os.Getenv(variable), pins[variable])}
		in.policyErr = err
	}
	in.args = args
	if !in.Nested {
		in.useHost(hostChoiceOf(pins))
	}
	in.HasTargets = len(in.policy.Targets) > 0
	in.Pipeline = in.policy.Pipeline
	in.exports = rewrite.ParseExports(os.Getenv(record.ExportsVariable) + " " + pins[record.ExportsVariable])
	in.nvcc, err = nvcc.Find(in.policy.NVCC, order)
	return in, err
}

// useHost gives the line the host compiler that archc chose. A probe gets it too, or it would find no CUDA at all.
func (in *invocation) useHost(h hostChoice) {
	if in.Disabled {
		h = hostChoice{}
	}
	h.setPath()
	if args := h.applyTo(in.args, in.Line); !slices.Equal(args, in.args) {
		in.args = args
		in.Line, in.lineErr = parse(args)
	}
}

// shim completes the configuration. It starts nvcc, so a line that only passes through does without it.
func (in invocation) shim() (*Shim, error) { return newShim(in.policy, in.nvcc, in.exports) }

// parse reads a line in this process's folder and environment.
func parse(args []string) (*nvcc.Line, error) {
	const maxOptionsFile = 64 << 20
	dir, _ := os.Getwd()
	read := func(path string) ([]byte, error) { return files.ReadRegular(path, maxOptionsFile) }
	return nvcc.Parse(args, nvcc.World{Dir: dir, Getenv: os.Getenv, ReadFile: read})
}
