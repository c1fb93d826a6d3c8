package why

import (
	"fmt"
	"slices"
	"strings"

	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/ui"
)

var factLabels = map[errlog.FactKind]string{
	errlog.GPU:        "GPU",
	errlog.Driver:     "driver",
	errlog.DriverCUDA: "the driver's CUDA",
	errlog.JetPack:    "JetPack",
	errlog.L4T:        "L4T",
	errlog.NVCC:       "nvcc",
	errlog.GCC:        "GCC",
	errlog.Torch:      "PyTorch",
	errlog.TorchCUDA:  "PyTorch's CUDA",
	errlog.TorchCodes: "PyTorch's images",
	errlog.TorchRange: "PyTorch's oldest and newest images",
	errlog.NVRTC:      "NVRTC",
	errlog.BuiltWith:  "built with CUDA",
	errlog.BuiltOn:    "built on",
	errlog.Codes:      "images",
}

// questions say how to get each fact that can be missing.
var questions = map[errlog.FactKind]string{
	errlog.GPU:    "which GPU it is; add the output of `nvidia-smi` to the log, or name it with --target",
	errlog.Driver: "the driver's version; add the output of `nvidia-smi` to the log",
	errlog.NVCC:   "which toolkit built the code; add the output of `nvcc -V` to the log",
	errlog.TorchCUDA: "which CUDA PyTorch was built with; " +
		"add the output of `python -m torch.utils.collect_env` to the log",
}

// Print writes each error's cause, with what is at fault or else the usual fix, and then the facts that were used.
func (x Explanation) Print(p ui.Printer) {
	if !x.Known {
		x.printFacts(p)
		p.Line("archc knows no error in this log; it knows those of building, installing and starting CUDA software")
		doctor.PrintFix(p, doctor.FixJSON{
			Advice: "give it the whole log if this is only a part; " +
				"or check the machine, adding the path of a program that is not Python",
			Command: "archc doctor",
		})
		return
	}
	allAreHarmless := x.Errors[0].Harmless
	hasFooter := len(x.Facts) > 0 || slices.ContainsFunc(x.Errors, Error.lacksFact) || allAreHarmless
	var previous doctor.FixJSON
	for i, e := range x.Errors {
		e.print(p, previous)
		previous = e.FixJSON
		moreFollows := i < len(x.Errors)-1 || hasFooter
		if len(e.Problems) == 0 && moreFollows { // problems end in a blank line of their own
			p.Line("")
		}
	}
	x.printFacts(p)
	if allAreHarmless {
		p.Line("archc knows no other error in this log, so if something failed, the cause lies elsewhere")
	}
}

func (e Error) lacksFact() bool { return e.Missing != "" }

// print does not repeat the command of the previous error.
func (e Error) print(p ui.Printer, previous doctor.FixJSON) {
	label := "cause"
	if e.Harmless {
		label = "harmless"
	}
	if e.Code != 0 {
		e.Cause += fmt.Sprintf(" (CUDA error %d)", e.Code)
	}
	p.Labelled(ui.Bold, label, e.Cause)
	if e.Note != "" {
		p.Line("note: " + e.Note)
	}
	switch {
	case len(e.Problems) > 0:
		p.Line("")
		doctor.PrintProblems(p, e.Problems)
	case e.Command != "" && e.FixJSON == previous:
		p.Labelled(ui.Bold, "fix", "the same")
	default:
		doctor.PrintFix(p, e.FixJSON)
	}
}

// printFacts writes the facts that were used, and the first that is missing. It names a source once, after the last of
// a run of its facts.
func (x Explanation) printFacts(p ui.Printer) {
	var words []string
	for i, f := range x.Facts {
		word := factLabels[f.Kind] + " " + f.Value
		if i == len(x.Facts)-1 || x.Facts[i+1].Source != f.Source {
			word += " (from " + f.Source + ")"
		}
		words = append(words, word)
	}
	if len(words) > 0 {
		p.Labelled(ui.Bold, "facts used", strings.Join(words, ", "))
	}
	if e, found := list.Find(x.Errors, Error.lacksFact); found {
		p.Labelled(ui.Bold, "missing", questions[e.Missing])
	}
}
