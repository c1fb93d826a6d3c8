package why

import (
	"fmt"
	"strings"

	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
)

// Explanation is the answer of `archc why`.
type Explanation struct {
	Schema int          `json:"schema"`
	Known  bool         `json:"known"`
	Errors []KnownError `json:"errors"`
	Facts  []Fact       `json:"facts,omitempty"`
}

// KnownError is one that a log shows.
type KnownError struct {
	Name     string               `json:"name"`
	Code     int                  `json:"code,omitempty"`
	Cause    string               `json:"cause"`
	Harmless bool                 `json:"harmless,omitempty"`
	Problems []doctor.ProblemJSON `json:"problems,omitempty"`
	Note     string               `json:"note,omitempty"`
	Missing  errlog.Kind          `json:"missing,omitempty"`
	doctor.Remedy
}

// Fact is one that was read in a log.
type Fact struct {
	Kind   errlog.Kind `json:"kind"`
	Value  string      `json:"value"`
	Source string      `json:"source"`
}

// ExplanationOf words the errors in a log.
func ExplanationOf(a Answer) Explanation {
	x := Explanation{Schema: ui.Schema, Known: len(a.Errors) > 0, Errors: []KnownError{}}
	for _, e := range a.Errors {
		x.Errors = append(x.Errors, KnownError{e.Name, e.Code, e.Cause, e.IsHarmless, doctor.ProblemsOf(e.Problems), noteOn(e), e.Missing, doctor.RemedyOf(e.Fix)})
	}
	for _, f := range a.Facts {
		x.Facts = append(x.Facts, Fact(f))
	}
	return x
}

func noteOn(e Error) string {
	switch {
	case e.Cleared != nil:
		return fmt.Sprintf("on this machine nothing is wrong with %s for %s, so the log is from another, or the code was compiled at run time",
			strings.Join(e.Cleared, ", "), text.List(e.ClearedFor))
	case e.OldCode != 0:
		return fmt.Sprintf("that is what error %d meant before CUDA 10.1", e.OldCode)
	case e.IsFromLog && e.Problems != nil:
		return "what follows is inferred from the log; on that machine, `archc doctor` reads the files themselves, or `archc doctor PATH` a program's"
	}
	return ""
}

var factLabels = map[errlog.Kind]string{
	errlog.GPU: "GPU", errlog.Driver: "driver", errlog.DriverCUDA: "the driver's CUDA", errlog.JetPack: "JetPack", errlog.L4T: "L4T",
	errlog.NVCC: "nvcc", errlog.GCC: "GCC", errlog.Torch: "PyTorch", errlog.TorchCUDA: "PyTorch's CUDA", errlog.TorchCodes: "PyTorch's images",
	errlog.TorchRange: "PyTorch's oldest and newest images", errlog.NVRTC: "NVRTC", errlog.BuiltWith: "built with CUDA", errlog.BuiltOn: "built on", errlog.Codes: "images",
}

var questions = map[errlog.Kind]string{
	errlog.GPU:       "which GPU it is; add the output of `nvidia-smi` to the log, or name it with --target",
	errlog.Driver:    "the driver's version; add the output of `nvidia-smi` to the log",
	errlog.TorchCUDA: "which CUDA PyTorch was built with; add the output of `python -m torch.utils.collect_env` to the log",
	errlog.NVCC:      "which toolkit built the code; add the output of `nvcc -V` to the log",
}

// PrintExplanation writes each error's cause, and what is at fault or else the usual fix; then the facts behind those.
func PrintExplanation(p ui.Printer, x Explanation) {
	for i, e := range x.Errors {
		if i > 0 && len(x.Errors[i-1].Problems) == 0 {
			p.Line("")
		}
		if i > 0 && len(e.Problems) == 0 && e.Command != "" && e.Remedy == x.Errors[i-1].Remedy {
			e.Remedy = doctor.Remedy{Fix: "the same"}
		}
		printKnownError(p, e)
	}
	var missing []string
	for _, e := range list.Filter(x.Errors, func(e KnownError) bool { return e.Missing != "" }) {
		missing = append(missing, questions[e.Missing])
	}
	if n := len(x.Errors); n > 0 && len(x.Errors[n-1].Problems) == 0 && (x.Facts != nil || missing != nil || x.Errors[0].Harmless) {
		p.Line("")
	}
	if x.Facts != nil {
		p.Cells(ui.Bold.Cell("facts used: "), ui.Cell{Text: wordFacts(x.Facts)})
	}
	if missing != nil {
		p.Cells(ui.Bold.Cell("missing: "), ui.Cell{Text: missing[0]})
	}
	switch {
	case !x.Known:
		p.Line("archc knows no error in this log; it knows those of building, installing and starting CUDA software")
		doctor.PrintRemedy(p, doctor.Remedy{Fix: "give it the whole log if this is only a part; or check the machine, adding the path of a program that is not Python", Command: "archc doctor"})
	case x.Errors[0].Harmless:
		p.Line("archc knows no other error in this log, so if something failed, the cause lies elsewhere")
	}
}

func printKnownError(p ui.Printer, e KnownError) {
	label, code := "cause: ", ""
	if e.Harmless {
		label = "harmless: "
	}
	if e.Code != 0 {
		code = fmt.Sprintf(" (CUDA error %d)", e.Code)
	}
	p.Cells(ui.Bold.Cell(label), ui.Cell{Text: e.Cause + code})
	if e.Note != "" {
		p.Line("note: " + e.Note)
	}
	if len(e.Problems) == 0 {
		doctor.PrintRemedy(p, e.Remedy)
		return
	}
	p.Line("")
	doctor.PrintProblems(p, e.Problems)
}

// wordFacts names a source once, after the last of a run of its facts.
func wordFacts(facts []Fact) string {
	var words []string
	for i, f := range facts {
		word := factLabels[f.Kind] + " " + f.Value
		if i == len(facts)-1 || facts[i+1].Source != f.Source {
			word += " (from " + f.Source + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}
