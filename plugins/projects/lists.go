package projects

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/policy"
)

// TorchList is the variable from which PyTorch takes its architectures.
const TorchList = "TORCH_CUDA_ARCH_LIST"

// Lists is what the lists of architectures in projects' variables depend on.
type Lists struct {
	Policy  *policy.Policy
	Toolkit nvcc.Toolkit
	Torch   []archdb.Arch // what the installed PyTorch accepts, if known
	Getenv  func(string) string
	GPUs    []archdb.Target // those that a build sees on this machine
	Seen
}

// Export writes the policy into each project's own variable, since projects choose sources and macros by
// it. Only values that the project accepts go in; the shim adds the rest. What the user put there stays,
// unless the policy prunes.
func (l Lists) Export() (variables []Variable, exports rewrite.Exports) {
	for _, r := range rows() {
		if r.Variable == "" || l.Getenv(r.Variable) == "" && slices.Contains(l.Spared, r.Variable) {
			continue
		}
		if r.Variable == TorchList && l.Torch != nil {
			r.Accepts = l.Torch
		}
		write := l.list
		if r.Syntax == oldest {
			write = l.oldest
		}
		written, export := write(r)
		variables = append(variables, written...)
		if put := slices.Concat(export.Added, export.Assumed); len(put) > 0 && !l.spellsOut(r.Variable, put) {
			exports = append(exports, export)
		}
	}
	return variables, exports
}

// list writes a variable that holds a list.
func (l Lists) list(r row) ([]Variable, rewrite.Export) {
	s, export := syntaxes[r.Syntax], rewrite.Export{Variable: r.Variable}
	items := l.usersItems(r.Variable, s)
	if slices.ContainsFunc(items, func(item string) bool { return s.read(item) == nil }) {
		return nil, export // "native" or "all": there is no list to extend
	}
	export.Own = s.readAll(s.join(items, nil))
	missing := list.Filter(l.wanted(r, l.Policy.Targets, l.Policy.PTX), func(c archdb.Code) bool {
		return !slices.ContainsFunc(export.Own, func(o archdb.Code) bool { return covers(o, c) || l.makesNeedless(o, c) })
	})
	export.Added = list.Filter(s.readAll(s.join(items, missing)), func(c archdb.Code) bool { return !slices.Contains(export.Own, c) })
	if len(items) == 0 && !l.Policy.Prune {
		export.WasUnset, export.HasGPU = true, len(l.GPUs) > 0
		export.Assumed = s.readAll(s.join(nil, l.assumed(r)))
	}
	value := s.join(items, archdb.SortedCodes(slices.Concat(missing, export.Assumed)))
	if value == "" {
		return nil, export
	}
	return []Variable{{r.Variable, value}}, export
}

// assumed returns what a project would take if its variable were not set: the default of the one project that the
// command builds, or else this machine's GPUs.
func (l Lists) assumed(r row) []archdb.Code {
	if own := l.Defaults[r.Variable]; len(own.Codes) > 0 && (!own.IsForNoGPU || len(l.GPUs) == 0) {
		return list.Filter(own.Codes, func(c archdb.Code) bool { return slices.Contains(l.accepted(r), c.Arch) })
	}
	return l.wanted(r, l.GPUs, policy.Fallback{Mode: policy.Highest})
}

// oldest writes a variable that holds one number: that of the oldest GPU, whose PTX runs on all the others.
func (l Lists) oldest(r row) ([]Variable, rewrite.Export) {
	export := rewrite.Export{Variable: r.Variable}
	var local []archdb.Code
	if !l.Policy.Prune {
		local = l.wanted(r, l.GPUs, policy.Fallback{})
	}
	wanted := archdb.SortedCodes(slices.Concat(l.wanted(r, l.Policy.Targets, policy.Fallback{}), local))
	isUsers := l.Getenv(r.Variable) != "" && l.Getenv(r.Variable) != l.Getenv(r.Variable+ownValue)
	if isUsers || len(wanted) == 0 {
		return nil, export
	}
	arch := wanted[0].Plain()
	// From 90 on, cudaforge asks for the "a" form, whose PTX runs on that GPU alone.
	const lastPlain = archdb.Capability(89)
	if arch.Capability > lastPlain && wanted[len(wanted)-1].Capability != arch.Capability {
		arch = lastPlain.Plain()
	}
	if l.reads(r) {
		export.Added = []archdb.Code{arch.As(archdb.SASS), arch.As(archdb.PTX)}
	}
	if l.reads(r) && slices.Contains(local, arch.As(archdb.SASS)) {
		export.WasUnset, export.HasGPU, export.Assumed = true, true, export.Added
	}
	return []Variable{{r.Variable, arch.Number()}, {r.Variable + ownValue, arch.Number()}}, export
}

// ownValue ends the name of a variable that tells a value from an earlier `archc env` from the user's.
const ownValue = "_BY_ARCHC"

// makesNeedless reports whether, under add = "missing", SASS that the user lists stands in for wanted SASS.
func (l Lists) makesNeedless(own, wanted archdb.Code) bool {
	return l.Policy.Add == policy.AddMissing && own.Kind == archdb.SASS && wanted.IsPlain() && wanted.Target().Takes(own) == archdb.Yes
}

// covers reports whether an image that the user lists makes a wanted one needless.
func covers(own, wanted archdb.Code) bool {
	sameGPU := wanted.IsPlain() && own.Capability == wanted.Capability
	newerFallback := wanted.Kind == archdb.PTX && own.IsPlain() && own.Capability > wanted.Capability
	return own.Kind == wanted.Kind && (own == wanted || sameGPU || newerFallback)
}

// usersItems returns a variable's items without those that an earlier `archc env` put there.
func (l Lists) usersItems(variable string, s syntax) []string {
	if l.Policy.Prune {
		return nil
	}
	value := l.Getenv(variable)
	for _, e := range rewrite.ParseExports(l.Getenv(rewrite.ExportsVariable)) {
		if e.Variable == variable && slices.Equal(s.readAll(value), archdb.SortedCodes(slices.Concat(e.Own, e.Added, e.Assumed))) {
			return s.split(s.join(nil, e.Own))
		}
	}
	return s.split(value)
}

// accepted returns the values that a project accepts and the toolkit builds, the newest first.
func (l Lists) accepted(r row) []archdb.Arch {
	accepted := list.Filter(r.Accepts, l.Toolkit.Builds)
	if r.Accepts == nil {
		for _, cc := range l.Toolkit.Capabilities {
			accepted = append(accepted, cc.Plain())
		}
	}
	slices.SortFunc(accepted, func(a, b archdb.Arch) int { return b.Compare(a) })
	return accepted
}

// wanted returns some GPUs in the values that a project accepts: for each its own architecture, else the newest that
// runs there.
func (l Lists) wanted(r row, gpus []archdb.Target, ptx policy.Fallback) []archdb.Code {
	accepted := l.accepted(r)
	var codes, standIns []archdb.Code
	for _, t := range gpus {
		if _, err := rewrite.Reach(t, l.Toolkit); err != nil {
			continue
		}
		newest := func(kind archdb.Kind) int {
			return slices.IndexFunc(accepted, func(a archdb.Arch) bool {
				return a == t.Arch || a.IsPlain() && t.Takes(a.As(kind)) == archdb.Yes
			})
		}
		if i := newest(archdb.SASS); i >= 0 {
			codes = append(codes, accepted[i].As(archdb.SASS))
		} else if i := newest(archdb.PTX); i >= 0 {
			standIns = append(standIns, accepted[i].As(archdb.SASS))
		}
	}
	if codes == nil { // an empty list would make PyTorch look for a GPU
		codes = standIns
	}
	codes = archdb.SortedCodes(codes)
	plain := list.Filter(codes, archdb.Code.IsPlain)
	for i, c := range plain {
		if ptx.Mode == policy.Lowest && i == 0 || ptx.Mode == policy.Highest && i == len(plain)-1 || slices.Contains(ptx.List, c.Arch) {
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
		arch, ok := archdb.ParseArch(item)
		isSpelledRight := strings.TrimSuffix(item, "+PTX") == arch.Dotted()+string(arch.Suffix)
		if l.Torch != nil && ok && (!isSpelledRight || !slices.Contains(l.Torch, arch)) {
			refused = append(refused, item)
		} else {
			kept = append(kept, item)
		}
	}
	return refused, s.join(kept, nil)
}
