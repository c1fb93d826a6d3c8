package rewrite

import (
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// ExportsVariable tells the shim what archc put into projects' own variables.
const ExportsVariable = "ARCHC_EXPORTED"

// Export is what a project's variable, such as TORCH_CUDA_ARCH_LIST, stands for.
type Export struct {
	Variable   string
	Own, Added []archdb.Code // by the user, and by archc for the targets

	// WasUnset says that the user gave it no value, so that a project would have taken its default or this machine's GPUs.
	WasUnset, HasGPU bool
	Assumed          []archdb.Code // what archc put there for those
}

// Exports are written "VARIABLE:own,own:added,added", with spaces between. One that was unset goes on with
// ":assumed,assumed", and on a machine with a GPU with ":gpu".
type Exports []Export

func (exports Exports) String() string {
	names := func(codes []archdb.Code) string { return strings.Join(text.Strings(codes), ",") }
	return strings.Join(list.Map(exports, func(e Export) string {
		fields := []string{e.Variable, names(e.Own), names(e.Added)}
		if e.WasUnset {
			fields = append(fields, names(e.Assumed))
		}
		if e.WasUnset && e.HasGPU {
			fields = append(fields, "gpu")
		}
		return strings.Join(fields, ":")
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
		fields := strings.Split(item, ":")
		if len(fields) < 3 {
			continue
		}
		e := Export{Variable: fields[0], Own: codes(fields[1]), Added: codes(fields[2]), HasGPU: len(fields) > 4}
		if len(fields) > 3 {
			e.WasUnset, e.Assumed = true, codes(fields[3])
		}
		exports = append(exports, e)
	}
	return exports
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
