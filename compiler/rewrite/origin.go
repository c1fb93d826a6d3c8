package rewrite

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
)

// origin says which of a line's architectures are only there because archc set a variable, and what the project would
// have built without that.
type origin struct {
	variable string
	exported []nvcc.Request
	assumed  []archdb.Code // of those, the ones for this machine's GPUs

	ownDefault []nvcc.Request // the project's default for the variable, which archc's value has replaced
	isUnread   bool           // the project has such a default, and computes it
}

// originOf finds the variable that a line's architectures came from, if any. Where a wrong guess would cost the line all
// that it asked for, exact demands more of the likeness.
func originOf(in Input, requests []nvcc.Request, exact bool) origin {
	for _, e := range in.Exports {
		exported := e.behind(requests, exact)
		if len(exported) == 0 || writesItself(in, e.Variable, exported) {
			continue
		}
		o := origin{variable: e.Variable, exported: exported, assumed: e.Assumed}
		if e.WasUnset {
			o.restoreDefault(ListDefaultIn(in.Recipe, e.Variable), in.Toolkit, e.HasGPU)
		}
		return o
	}
	return origin{}
}

func (o *origin) restoreDefault(d ListDefault, toolkit nvcc.Toolkit, hasGPU bool) {
	if !d.IsGiven || d.IsForNoGPU && hasGPU {
		return
	}
	if o.isUnread = len(d.Codes) == 0; o.isUnread {
		return
	}
	o.assumed = nil
	o.exported = list.Filter(o.exported, func(r nvcc.Request) bool { return !slices.Contains(d.Codes, finished(r)) })
	for _, code := range d.Codes {
		if toolkit.Builds(code.Arch) { // a project with several lists picks one by the toolkit
			o.ownDefault = append(o.ownDefault, nvcc.Request{Gencode: nvcc.Direct(code), Spelling: nvcc.Alone})
		}
	}
}

// behind returns those of a line's architectures that archc put into the variable. A project that ignores the variable
// may name the same ones, so the line must have all of that SASS, and no other plain SASS in the same spelling. Exact also
// demands the PTX, and one flag for each image.
func (e Export) behind(requests []nvcc.Request, exact bool) []nvcc.Request {
	put := slices.Concat(e.Added, e.Assumed)
	counts := func(code archdb.Code) bool { return exact || code.Kind == archdb.SASS }
	// CMake puts the variable's flags beside the project's own; PyTorch uses one or the other.
	likeCMake := list.Filter(requests, func(r nvcc.Request) bool { return r.Spelling == nvcc.Bracketed })
	for _, flags := range [][]nvcc.Request{requests, likeCMake} {
		exported := list.Filter(flags, func(r nvcc.Request) bool {
			return e.maySpell(r.Spelling, exact) && slices.Contains(put, finished(r))
		})
		isMissing := func(code archdb.Code) bool {
			return counts(code) && !slices.ContainsFunc(exported, func(r nvcc.Request) bool { return finished(r) == code })
		}
		isForeign := func(r nvcc.Request) bool {
			code := finished(r)
			return counts(code) && code.IsPlain() && !slices.Contains(e.Own, code) && !slices.Contains(put, code)
		}
		if len(exported) > 0 && !slices.ContainsFunc(put, isMissing) && !slices.ContainsFunc(flags, isForeign) {
			return exported
		}
	}
	return nil
}

// The variables whose values reach a line in a spelling of their own.
const (
	cmakeVariable = "CUDAARCHS"
	cargoVariable = "CUDA_COMPUTE_CAP"
)

func (e Export) maySpell(spelling nvcc.Spelling, exact bool) bool {
	switch spelling {
	case nvcc.Alone, nvcc.Bracketed:
		return true
	case nvcc.InList:
		return !exact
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
	// PyTorch and Rust's crates read the variable on the project's behalf.
	isPyTorchs := slices.ContainsFunc(in.Line.List(nvcc.Define), func(macro string) bool {
		return strings.HasPrefix(macro, "TORCH_") || strings.HasPrefix(macro, "ONNX_NAMESPACE")
	})
	hasOwnFlags := strings.Contains(in.Recipe, "gencode") || strings.Contains(in.Recipe, "generate-code")
	return NamesAll(in.Recipe, codes) || hasOwnFlags && !isPyTorchs && variable != cargoVariable
}

// NamesAll reports whether a text spells out the architecture of each of some images, as nvcc's flags do.
func NamesAll(text string, codes []archdb.Code) bool {
	return list.Every(codes, func(c archdb.Code) bool {
		return strings.Contains(text, c.As(archdb.SASS).String()) || strings.Contains(text, c.As(archdb.PTX).String())
	})
}

// finished is the code that a variable would name for a request: a build that turns LTO on asks for lto_NN
// where the variable said NN.
func finished(r nvcc.Request) archdb.Code {
	code := r.Image()
	if code.Kind == archdb.LTO {
		code.Kind = archdb.SASS
	}
	return code
}
