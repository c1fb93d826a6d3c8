package rewrite

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/nvcc"
)

// ExportsVariable tells the shim what archc put into projects' own variables.
const ExportsVariable = "ARCHC_EXPORTED"

// Export is what a project's variable, such as TORCH_CUDA_ARCH_LIST, stands for.
type Export struct {
	Variable   string
	Own, Added []archdb.Code // by the user, and by archc
}

// Exports are written "VARIABLE:own,own:added,added", with spaces between.
type Exports []Export

func (exports Exports) String() string {
	return strings.Join(text.Map(exports, func(e Export) string {
		return e.Variable + ":" + strings.Join(text.Strings(e.Own), ",") + ":" + strings.Join(text.Strings(e.Added), ",")
	}), " ")
}

// ParseExports skips what it cannot read.
func ParseExports(s string) Exports {
	codes := func(names string) (all []archdb.Code) {
		for name := range strings.SplitSeq(names, ",") {
			if code, ok := archdb.ParseCode(name); ok {
				all = append(all, code)
			}
		}
		return all
	}
	var exports Exports
	for item := range strings.FieldsSeq(s) {
		if fields := strings.Split(item, ":"); len(fields) == 3 {
			exports = append(exports, Export{fields[0], codes(fields[1]), codes(fields[2])})
		}
	}
	return exports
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

// behind returns the variable that some of a line's architectures came from, and which of them archc put
// there. A project that ignores the variable may name the same ones, so the line must have every added SASS,
// and no other plain SASS in the same spelling. Where a wrong guess would cost the line all that it asked for,
// exact also demands the PTX, and one flag for each image.
func (exports Exports) behind(requests []nvcc.Request, exact bool) (variable string, added []nvcc.Request) {
	// CMake puts the variable's flags beside the project's own; PyTorch uses one or the other.
	likeCMake := list.Filter(requests, func(r nvcc.Request) bool { return r.Spelling == nvcc.Bracketed })
	counts := func(code archdb.Code) bool { return exact || code.Kind == archdb.SASS }
	for _, e := range exports {
		for _, flags := range [][]nvcc.Request{requests, likeCMake} {
			added = list.Filter(flags, func(r nvcc.Request) bool {
				spelledLikeVariable := r.Spelling == nvcc.Alone || r.Spelling == nvcc.Bracketed || r.Spelling == nvcc.InList && !exact
				return spelledLikeVariable && slices.Contains(e.Added, finished(r))
			})
			missing := slices.ContainsFunc(e.Added, func(code archdb.Code) bool {
				return counts(code) && !slices.ContainsFunc(added, func(r nvcc.Request) bool { return finished(r) == code })
			})
			foreign := slices.ContainsFunc(flags, func(r nvcc.Request) bool {
				code := finished(r)
				return counts(code) && code.IsPlain() && !slices.Contains(e.Own, code) && !slices.Contains(e.Added, code)
			})
			if len(added) > 0 && !missing && !foreign {
				return e.Variable, added
			}
		}
	}
	return "", nil
}

// Implied returns the rules that a line states itself: a project that builds one module for each architecture
// gives each a macro below which it refuses to compile.
func Implied(l *nvcc.Line) policy.Rules {
	var rules policy.Rules
	for _, macro := range l.List(nvcc.Define) {
		name, value, _ := strings.Cut(macro, "=")
		if floor, ok := archdb.ParseArch(value); ok && archdb.IsFloorMacro(name) {
			rules = append(rules, policy.Rule{Match: "-D" + macro, Min: floor, Implied: true})
		}
	}
	return rules
}
