package rewrite

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
)

// origin says which of a line's architectures are only there because archc set a variable, and what the project would
// have built otherwise. It is zero for a line that takes nothing from such a variable.
type origin struct {
	variable string
	exported []nvcc.Request
	assumed  []archdb.Code // the exported images that are for this machine's GPUs

	ownDefault       []nvcc.Request // the project's default for the variable, which archc's value has replaced
	hasUnreadDefault bool           // the project has such a default, and computes it
}

// originOf finds the variable that a line's architectures came from, if any. isStrict demands a closer likeness, for
// where a wrong guess would cost the line all that it asked for.
func originOf(in Input, requests []nvcc.Request, isStrict bool) origin {
	// CMake puts the variable's flags beside the project's own; PyTorch uses one or the other.
	likeCMake := list.Filter(requests, func(r nvcc.Request) bool { return r.Spelling == nvcc.Bracketed })
	for _, e := range in.Exports {
		exported := e.findIn(requests, isStrict)
		if len(exported) == 0 {
			exported = e.findIn(likeCMake, isStrict)
		}
		if len(exported) == 0 || writesItself(in, e.Variable, exported) {
			continue
		}
		o := origin{variable: e.Variable, exported: exported, assumed: e.Assumed}
		if e.WasUnset {
			o.restoreDefault(ReadVariableDefault(in.Recipe, e.Variable), in.Toolkit, e.HasGPU)
		}
		return o
	}
	return origin{}
}

// restoreDefault gives the project back the list that it would have taken, had archc left its variable unset.
func (o *origin) restoreDefault(d VariableDefault, toolkit nvcc.Toolkit, hasGPU bool) {
	switch {
	case !d.IsGiven, d.IsForNoGPU && hasGPU:
		return
	case len(d.Codes) == 0:
		o.hasUnreadDefault = true
		return
	}
	o.assumed = nil
	o.exported = list.Filter(o.exported, func(r nvcc.Request) bool { return !slices.Contains(d.Codes, inVariable(r)) })
	for _, code := range d.Codes {
		if toolkit.Builds(code.Arch) { // a project with several lists picks one by the toolkit
			o.ownDefault = append(o.ownDefault, nvcc.Request{Gencode: nvcc.Direct(code), Spelling: nvcc.Alone})
		}
	}
}

// inVariable is the code that a variable would name for a request: a build that turns LTO on asks for lto_NN where
// the variable said NN.
func inVariable(r nvcc.Request) archdb.Code { return linkedImage(r.Gencode) }

// findIn returns the requests that archc put into the variable. A project that ignores the variable may name the same
// architectures, so the requests must hold all of the variable's SASS, and no other plain SASS. isStrict demands the
// same of the PTX, and one flag for each image.
func (e Export) findIn(requests []nvcc.Request, isStrict bool) []nvcc.Request {
	put := slices.Concat(e.Added, e.Assumed)
	exported := list.Filter(requests, func(r nvcc.Request) bool {
		return e.maySpell(r.Spelling, isStrict) && slices.Contains(put, inVariable(r))
	})
	found := list.Map(exported, inVariable)
	counts := func(code archdb.Code) bool { return isStrict || code.Kind == archdb.SASS }
	isMissing := func(code archdb.Code) bool { return counts(code) && !slices.Contains(found, code) }
	isForeign := func(code archdb.Code) bool {
		return counts(code) && code.IsPlain() && !slices.Contains(e.Own, code) && !slices.Contains(put, code)
	}
	if slices.ContainsFunc(put, isMissing) || slices.ContainsFunc(list.Map(requests, inVariable), isForeign) {
		return nil
	}
	return exported
}

// The variables whose values reach a line in a spelling of their own.
const (
	cmakeVariable = "CUDAARCHS"
	cargoVariable = "CUDA_COMPUTE_CAP"
)

// maySpell reports whether a build may write the variable's architectures in some way.
func (e Export) maySpell(spelling nvcc.Spelling, isStrict bool) bool {
	switch spelling {
	case nvcc.Alone, nvcc.Bracketed:
		return true
	case nvcc.InList:
		return !isStrict
	case nvcc.Shorthand:
		return e.Variable == cargoVariable
	}
	return false
}

// writesItself reports whether a project that never mentions a variable has put the same architectures on the line by
// its own means. They are then its own, and its kernels are as it wants them.
func writesItself(in Input, variable string, exported []nvcc.Request) bool {
	if variable == cmakeVariable || strings.Contains(in.Recipe, variable) {
		return false
	}
	var codes []archdb.Code
	for _, r := range exported {
		if r.Spelling == nvcc.Bracketed || r.Spelling == nvcc.InList { // as CMake writes CMAKE_CUDA_ARCHITECTURES
			return true
		}
		codes = append(codes, r.Code)
	}
	switch {
	case NamesEveryArch(in.Recipe, codes):
		return true
	case variable == cargoVariable, slices.ContainsFunc(in.Line.List(nvcc.Define), isPyTorchMacro):
		return false // Rust's crates and PyTorch read the variable on the project's behalf
	}
	return strings.Contains(in.Recipe, "gencode") || strings.Contains(in.Recipe, "generate-code")
}

func isPyTorchMacro(macro string) bool {
	return strings.HasPrefix(macro, "TORCH_") || strings.HasPrefix(macro, "ONNX_NAMESPACE")
}

// NamesEveryArch reports whether a text spells out the architecture of each of some images, as nvcc's flags do.
func NamesEveryArch(text string, codes []archdb.Code) bool {
	return list.Every(codes, func(c archdb.Code) bool {
		return strings.Contains(text, c.As(archdb.SASS).String()) || strings.Contains(text, c.As(archdb.PTX).String())
	})
}
