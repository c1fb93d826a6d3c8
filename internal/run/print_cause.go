package run

import (
	"fmt"
	"slices"
	"strings"

	"archc/internal/gate"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verify"
)

// explained returns the verdicts with the gate's fixes, and the words for its causes. Each file's message gains its
// cause, unless those are to be printed apart.
func explained(r *verify.Report, d gate.Decision, apart bool) (*verify.Report, []verify.Cause) {
	result := *r
	result.Files, result.OK = nil, r.OK && d.OK()
	var causes []verify.Cause
	for _, f := range r.Files {
		file := *f
		file.Findings, file.Warnings = slices.Clone(f.Findings), slices.Clone(f.Warnings)
		for i, x := range f.Findings {
			why := d.Explain(f, x)
			if why.Cause == nil {
				file.Findings[i] = x.WithRemedy(d.Complete(x.Remedy))
				continue
			}
			switch words := wordCause(why.Cause); {
			case d.Outcome == gate.NoDeviceCode:
				x.Message = "no device code came out of the build: " + words
			case apart:
				causes = verify.WithCause(causes, words, ui.ShortPath(f.Location.Path))
			default:
				x.Message += ". " + strings.ToUpper(words[:1]) + words[1:]
			}
			file.Findings[i] = x.WithRemedy(why.Fix)
		}
		for i, w := range f.Warnings {
			file.Warnings[i] = w.WithRemedy(d.Complete(w.Remedy))
		}
		result.Files = append(result.Files, &file)
	}
	return &result, causes
}

func wordCause(cause gate.Cause) string {
	switch c := cause.(type) {
	case gate.OutputsNotFound:
		return text.Count(c.Compiled, "CUDA source") + " compiled, but no kernel was found in what archc took for the outputs"
	case gate.BuildsElsewhere:
		return c.Program + " runs the build in an environment of its own, which archc's settings do not reach"
	case gate.SwitchedOff:
		return fmt.Sprintf("%s=%s in %s", c.Name, c.Value, ui.ShortPath(c.File))
	case gate.ForceCUDAOff:
		return "FORCE_CUDA=0 is set"
	case gate.AsksForGPU:
		return "the setup.py of " + ui.ShortPath(c.Project) + " asks only whether a GPU is visible"
	case gate.Prebuilt:
		if c.Name == "" {
			return "it is a prebuilt wheel"
		}
		return c.Name + " came as a prebuilt wheel"
	case gate.AlreadyInstalled:
		return c.Name + " was installed already, so nothing was built"
	case gate.Stale:
		return "the build looks only at file times, and kept these stale files: " + text.Few(c.Files, 8)
	case gate.NotWritten:
		return "this run did not write it, so it is left from an earlier build; or it is prebuilt, and --ignore GLOB skips it"
	case gate.NotItsOwn:
		return "the build made all its other device code anew, and not this, so it is most likely prebuilt or left over"
	case gate.OneImage:
		return "a cubin or PTX file holds one architecture, so the shim cannot add any to it"
	case gate.LeftOut:
		return "the shim built it in this run, and could not give it that target"
	case gate.BelowFloor:
		return "a macro of the project's keeps these sources from GPUs older than its own list"
	case gate.NotListed:
		return fmt.Sprintf("%s picks sources or macros by its %s, which lacks %s, so it leaves out the code that it has for that", c.Project, c.Option, text.List(c.Targets))
	case gate.CompilesFailed:
		return "nvcc failed, and the build went on without it"
	case gate.LoadsThroughMirror:
		return "these look for CUDA's libraries through archc's mirror of the toolkit: " + text.Few(c.Files, 3)
	case gate.NeverCalled:
		return "nvcc was never called, so the build has no CUDA sources or has them switched off"
	case gate.OtherCompiler:
		return fmt.Sprintf("this folder was configured with %s, which is not the shim", c.Path)
	case gate.PastTheShim:
		if c.IsCaught {
			return "that code did not go through the shim, nor through any other nvcc: it is prebuilt, came from a cache, or has another compiler"
		}
		return "that code did not go through the shim: the build calls nvcc by a path of its own, or the code is prebuilt or came from a cache"
	}
	return fmt.Sprintf("%T", cause) // a test sees that each has its words
}
