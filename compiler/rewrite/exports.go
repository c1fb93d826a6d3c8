package rewrite

import (
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// Export is what a project's variable, such as TORCH_CUDA_ARCH_LIST, stands for.
type Export struct {
	Variable string
	Own      []archdb.Code // what the user put there
	Added    []archdb.Code // what archc put there for the targets

	// WasUnset says that the user gave the variable no value, so that a project would have taken its default or this
	// machine's GPUs.
	WasUnset bool
	HasGPU   bool          // this machine has one
	Assumed  []archdb.Code // what archc put there for this machine's GPUs
}

// Exports are written "VARIABLE:own,own:added,added", with spaces between. A variable that was unset goes on with
// ":assumed,assumed", and on a machine with a GPU with ":gpu".
type Exports []Export

func (exports Exports) String() string { return strings.Join(list.Map(exports, Export.format), " ") }

func (e Export) format() string {
	s := e.Variable + ":" + formatCodes(e.Own) + ":" + formatCodes(e.Added)
	if e.WasUnset {
		s += ":" + formatCodes(e.Assumed)
	}
	if e.WasUnset && e.HasGPU {
		s += ":gpu"
	}
	return s
}

func formatCodes(codes []archdb.Code) string { return strings.Join(text.Strings(codes), ",") }

func parseCodes(names string) (codes []archdb.Code) {
	for name := range strings.SplitSeq(names, ",") {
		if code, ok := archdb.ParseCode(name); ok {
			codes = append(codes, code)
		}
	}
	return codes
}

// ParseExports reads the value of record.ExportsVariable, and skips what it cannot read.
func ParseExports(s string) Exports {
	var exports Exports
	for item := range strings.FieldsSeq(s) {
		fields := strings.Split(item, ":")
		if len(fields) < 3 {
			continue
		}
		e := Export{Variable: fields[0], Own: parseCodes(fields[1]), Added: parseCodes(fields[2])}
		if len(fields) > 3 {
			e.WasUnset = true
			e.Assumed = parseCodes(fields[3])
			e.HasGPU = len(fields) > 4
		}
		exports = append(exports, e)
	}
	return exports
}

// ImpliedRules returns the rules that a line states itself: a project that builds one module for each architecture
// gives each a macro below which it refuses to compile.
func ImpliedRules(l *nvcc.Line) policy.Rules {
	var rules policy.Rules
	for _, macro := range l.List(nvcc.Define) {
		name, value, _ := strings.Cut(macro, "=")
		if floor, ok := archdb.ParseArch(value); ok && archdb.IsFloorMacro(name) {
			rules = append(rules, policy.Rule{Match: "-D" + macro, Min: floor, Implied: true})
		}
	}
	return rules
}
