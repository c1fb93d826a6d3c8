package compiler

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
)

// DisableVariable makes the shim plain nvcc.
const DisableVariable = "ARCHC_DISABLE"

// caller says which shim a line is given to.
type caller struct {
	shim    string // its program; a mirror's has pins
	order   nvcc.Order
	sources policy.Sources // the flags of `archc plan`
}

// invocation is a line and everything that the shim goes by, read once.
type invocation struct {
	line       *nvcc.Line
	lineErr    error // the line is then only a part
	policy     *policy.Policy
	policyErr  error  // only a line that bypasses the policy gets past it; policy is then the default one
	lostPolicy string // the file that the mirror pins, if it is gone
	exports    rewrite.Exports
	nvcc       string
	facts      rewrite.Facts
}

// resolve is the one way in, for the shim and for `archc plan`.
func resolve(args []string, c caller) (invocation, error) {
	var in invocation
	in.line, in.lineErr = Parse(args)
	disabled, _ := policy.ParseBool(os.Getenv(DisableVariable))
	in.facts = rewrite.Facts{
		Line: in.line, Unreadable: in.lineErr != nil, Disabled: disabled, Nested: nvcc.Nested(), AskedByCcache: ccache.AskedByCcache(in.line),
	}

	pins, err := pinsOf(c.shim, in.line.Dir)
	if err == nil {
		in.policy, in.lostPolicy, err = loadPinned(pins, c)
	}
	if err != nil {
		if _, bypasses := rewrite.Bypass(in.facts); !bypasses {
			return in, err
		}
		variable := policy.KeyNVCC.Variable()
		in.policy, in.policyErr = &policy.Policy{NVCC: cmp.Or(os.Getenv(variable), pins[variable])}, err
	}
	in.facts.HasTargets, in.facts.Pipeline = len(in.policy.Targets) > 0, in.policy.Pipeline
	in.exports = rewrite.ParseExports(os.Getenv(rewrite.ExportsVariable) + " " + pins[rewrite.ExportsVariable])
	in.nvcc, err = nvcc.Find(in.policy.NVCC, c.order)
	return in, err
}

// loadPinned reads the policy of a shim with these pins. A build folder outlives its policy file, and still has to
// build: lost is then that file.
func loadPinned(pins policy.Pins, c caller) (p *policy.Policy, lost string, err error) {
	if os.Getenv(UnpinnedVariable) == "" {
		c.sources.Pins = maps.Clone(pins)
	}
	if file := c.sources.Pins[policy.FileVariable]; file != "" {
		if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
			lost, c.sources.Pins[policy.FileVariable] = file, policy.NoFile
		}
	}
	p, err = policy.Load(c.sources)
	return p, lost, err
}

// Parse reads a line in this process's folder and environment.
func Parse(args []string) (*nvcc.Line, error) {
	const maxOptionsFile = 64 << 20
	dir, _ := os.Getwd()
	return nvcc.Parse(args, nvcc.World{Dir: dir, Getenv: os.Getenv, ReadFile: func(path string) ([]byte, error) {
		return files.ReadRegular(path, maxOptionsFile)
	}})
}

// ownPath is the path by which builds know this program. A mirror's bin/nvcc may be a script that starts it from
// another folder of the mirror.
func ownPath() string {
	self, _ := os.Executable()
	if filepath.Base(self) == "nvcc" && isMirrorsShim(self) {
		return filepath.Join(filepath.Dir(filepath.Dir(self)), "bin", "nvcc")
	}
	return self
}

// shimInEffect returns the shim of the mirror that a build would call, or "" if the environment leads to none.
// Called by its own name, archc stands in for that shim.
func shimInEffect() string {
	var candidates []string
	for _, variable := range []string{"CUDA_HOME", "CUDA_PATH"} {
		if home := os.Getenv(variable); home != "" {
			candidates = append(candidates, filepath.Join(home, "bin", "nvcc"))
		}
	}
	onPath, _ := exec.LookPath("nvcc")
	named, _ := nvcc.MentionIn(os.Getenv("CUDACXX"))
	candidates = append(candidates, named.Path, onPath)
	shim, _ := list.Find(list.Map(candidates, files.Real), isMirrorsShim)
	return shim
}

func isMirrorsShim(path string) bool {
	pins, err := policy.PinsBeside(path)
	return pins != nil || err != nil
}
