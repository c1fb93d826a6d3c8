package projects

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
)

// TorchList is the variable from which PyTorch takes its architectures.
const TorchList = "TORCH_CUDA_ARCH_LIST"

// Lists is what the lists of architectures in projects' variables depend on.
type Lists struct {
	Policy  *policy.Policy
	Toolkit nvcc.Toolkit
	Torch   []archdb.Arch // what the installed PyTorch accepts, if known
	Getenv  func(string) string
	GPUs    []archdb.Target // the GPUs that a build sees on this machine
	Seen
}

// Export writes the policy into each project's own variable, since projects choose sources and macros by
// it. Only values that the project accepts go in; the shim adds the rest. What the user put there stays,
// unless the policy prunes. The exports tell the shim what archc put in.
func (l Lists) Export() (variables []Variable, exports rewrite.Exports) {
	for _, p := range known() {
		staysUnset := l.Getenv(p.Variable) == "" && slices.Contains(l.Spared, p.Variable)
		if p.Variable == "" || staysUnset {
			continue
		}
		write := l.writeList
		if p.Syntax == "oldest" {
			write = l.writeOldest
		}
		written, export := write(p)
		variables = append(variables, written...)
		if put := slices.Concat(export.Added, export.Assumed); len(put) > 0 && !l.spellsOut(p.Variable, put) {
			exports = append(exports, export)
		}
	}
	return variables, exports
}

// writeList writes a variable that holds a list.
func (l Lists) writeList(p project) ([]Variable, rewrite.Export) {
	s := syntaxes[p.Syntax]
	export := rewrite.Export{Variable: p.Variable}
	items := l.usersItems(p.Variable, s)
	if slices.ContainsFunc(items, func(item string) bool { return len(s.read(item)) == 0 }) {
		return nil, export // "native" or "all": there is no list to extend
	}
	export.Own = s.readAll(s.join(items))
	wanted := withPTX(l.sassFor(p, l.Policy.Targets), l.Policy.PTX)
	missing := list.Filter(wanted, func(c archdb.Code) bool {
		return !slices.ContainsFunc(export.Own, func(own archdb.Code) bool { return l.covers(own, c) })
	})
	// The list is written and read back, since a syntax may not hold every image, or may imply others.
	extended := s.readAll(s.join(items, missing...))
	export.Added = list.Filter(extended, func(c archdb.Code) bool { return !slices.Contains(export.Own, c) })
	if len(items) == 0 && !l.Policy.Prune {
		export.WasUnset = true
		export.HasGPU = len(l.GPUs) > 0
		export.Assumed = s.readAll(s.join(nil, l.assumed(p)...))
	}
	value := s.join(items, archdb.SortedCodes(slices.Concat(missing, export.Assumed))...)
	if value == "" {
		return nil, export
	}
	return []Variable{{Name: p.Variable, Value: value}}, export
}

// usersItems returns a variable's items, but for those that an earlier `archc env` put there.
func (l Lists) usersItems(variable string, s syntax) []string {
	if l.Policy.Prune {
		return nil
	}
	value := l.Getenv(variable)
	for _, earlier := range rewrite.ParseExports(l.Getenv(record.ExportsVariable)) {
		written := archdb.SortedCodes(slices.Concat(earlier.Own, earlier.Added, earlier.Assumed))
		if earlier.Variable == variable && slices.Equal(s.readAll(value), written) {
			return s.split(s.join(nil, earlier.Own...))
		}
	}
	return s.split(value)
}

// covers reports whether an image that the user lists makes a wanted image needless.
func (l Lists) covers(own, wanted archdb.Code) bool {
	switch {
	case own.Kind == wanted.Kind && own.Capability == wanted.Capability: // sm_90a also does for sm_90
		return own == wanted || wanted.IsPlain()
	case own.Kind == archdb.SASS: // under add = "missing", any SASS that runs on the GPU will do
		return l.Policy.Add == policy.AddMissing && wanted.IsPlain() && wanted.Target().Takes(own) == archdb.Yes
	}
	// The user may have chosen newer PTX to fall back on.
	return own.Kind == wanted.Kind && own.IsPlain() && own.Capability > wanted.Capability
}

// assumed returns what a project would take if its variable were not set: the default of the one project that the
// command builds, or else this machine's GPUs.
func (l Lists) assumed(p project) []archdb.Code {
	own := l.Defaults[p.Variable]
	prefersGPUs := own.IsForNoGPU && len(l.GPUs) > 0
	if len(own.Codes) == 0 || prefersGPUs {
		return withPTX(l.sassFor(p, l.GPUs), policy.Fallback{Mode: policy.Highest})
	}
	return list.Filter(own.Codes, func(c archdb.Code) bool { return slices.Contains(l.accepted(p), c.Arch) })
}

// writeOldest writes a variable that holds one number: that of the oldest GPU, whose PTX runs on all the others.
func (l Lists) writeOldest(p project) ([]Variable, rewrite.Export) {
	export := rewrite.Export{Variable: p.Variable}
	var local []archdb.Code
	if !l.Policy.Prune {
		local = l.sassFor(p, l.GPUs)
	}
	wanted := archdb.SortedCodes(slices.Concat(l.sassFor(p, l.Policy.Targets), local))
	// archc writes the value into a second variable too, to tell an earlier `archc env`'s value from the user's.
	twin := p.Variable + "_BY_ARCHC"
	value := l.Getenv(p.Variable)
	isUsers := value != "" && value != l.Getenv(twin)
	if isUsers || len(wanted) == 0 {
		return nil, export
	}
	arch := wanted[0].Plain()
	// From 90 on, cudaforge asks for the "a" form, whose PTX runs on that GPU alone.
	const lastPlain = archdb.Capability(89)
	if arch.Capability > lastPlain && wanted[len(wanted)-1].Capability != arch.Capability {
		arch = lastPlain.Plain()
	}
	if l.reads(p) {
		export.Added = []archdb.Code{arch.As(archdb.SASS), arch.As(archdb.PTX)}
		if slices.Contains(local, arch.As(archdb.SASS)) {
			export.WasUnset = true
			export.HasGPU = true
			export.Assumed = export.Added
		}
	}
	return []Variable{{Name: p.Variable, Value: arch.Number()}, {Name: twin, Value: arch.Number()}}, export
}

// accepted returns the architectures that a project accepts and the toolkit builds, the newest first.
func (l Lists) accepted(p project) []archdb.Arch {
	if p.Variable == TorchList && len(l.Torch) > 0 {
		p.Accepts = l.Torch
	}
	accepted := list.Filter(p.Accepts, l.Toolkit.Builds)
	if len(p.Accepts) == 0 {
		accepted = list.Map(l.Toolkit.Capabilities, archdb.Capability.Plain)
	}
	slices.SortFunc(accepted, func(a, b archdb.Arch) int { return b.Compare(a) })
	return accepted
}

// sassFor returns the SASS for some GPUs, in the architectures that a project accepts: for each GPU its own, or else
// the newest that runs there.
func (l Lists) sassFor(p project, gpus []archdb.Target) []archdb.Code {
	accepted := l.accepted(p)
	var codes, onlyAsPTX []archdb.Code
	for _, gpu := range gpus {
		if _, err := rewrite.BestImage(gpu, l.Toolkit); err != nil {
			continue
		}
		if arch, found := firstToRun(accepted, archdb.SASS, gpu); found {
			codes = append(codes, arch.As(archdb.SASS))
		} else if arch, found := firstToRun(accepted, archdb.PTX, gpu); found {
			onlyAsPTX = append(onlyAsPTX, arch.As(archdb.SASS))
		}
	}
	if len(codes) == 0 { // an empty list would make PyTorch look for a GPU
		codes = onlyAsPTX
	}
	return archdb.SortedCodes(codes)
}

// firstToRun returns the first architecture that is a GPU's own, or that is plain and runs there as SASS or PTX.
func firstToRun(archs []archdb.Arch, kind archdb.Kind, gpu archdb.Target) (archdb.Arch, bool) {
	return list.Find(archs, func(a archdb.Arch) bool {
		runs := a.IsPlain() && gpu.Takes(a.As(kind)) == archdb.Yes
		return a == gpu.Arch || runs
	})
}

// withPTX adds to some sorted SASS the PTX that a policy's fallback asks for.
func withPTX(codes []archdb.Code, ptx policy.Fallback) []archdb.Code {
	plain := list.Filter(codes, archdb.Code.IsPlain)
	for i, c := range plain {
		switch {
		case ptx.Mode == policy.Lowest && i == 0,
			ptx.Mode == policy.Highest && i == len(plain)-1,
			slices.Contains(ptx.List, c.Arch):
			codes = append(codes, c.As(archdb.PTX))
		}
	}
	return codes
}

// RefusedByTorch returns the items of the user's TORCH_CUDA_ARCH_LIST that the installed PyTorch would stop at, and the
// list without them.
func (l Lists) RefusedByTorch() (refused []string, rest string) {
	s := syntaxes["torch"]
	var kept []string
	for _, item := range s.split(l.Getenv(TorchList)) {
		arch, isArch := archdb.ParseArch(item)
		isSpelledRight := strings.TrimSuffix(item, "+PTX") == writeTorch(arch.As(archdb.SASS))
		isAccepted := isSpelledRight && slices.Contains(l.Torch, arch)
		if len(l.Torch) > 0 && isArch && !isAccepted {
			refused = append(refused, item)
		} else {
			kept = append(kept, item)
		}
	}
	return refused, s.join(kept)
}
