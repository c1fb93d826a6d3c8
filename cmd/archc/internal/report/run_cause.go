package report

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb/text"
	"archc/cmd/archc/internal/gate"
	"archc/cmd/archc/internal/survey"
)

// explained returns the verdicts with the gate's cause and fix in the findings that it explains.
func explained(r *survey.Report, d gate.Decision) *survey.Report {
	result := *r
	result.Files = nil
	for _, f := range r.Files {
		file := *f
		file.Findings = slices.Clone(f.Findings)
		for i, x := range f.Findings {
			if !d.Explains(f, x) {
				continue
			}
			cause := wordCause(d.Cause)
			if d.Outcome == gate.NoDeviceCode {
				x.Message = "no device code came out of the build: " + cause
			} else {
				x.Message += ". " + strings.ToUpper(cause[:1]) + cause[1:]
			}
			file.Findings[i] = x.WithRemedy(d.Fix)
		}
		result.Files = append(result.Files, &file)
	}
	return &result
}

func wordCause(cause gate.Cause) string {
	switch c := cause.(type) {
	case gate.OutputsNotFound:
		return text.Count(c.Compiled, "CUDA source") + " compiled, but no kernel was found in what archc took for the outputs"
	case gate.BuildsElsewhere:
		return c.Program + " runs the build in an environment of its own, which archc's settings do not reach"
	case gate.SwitchedOff:
		return fmt.Sprintf("%s=OFF in %s", c.Name, short(c.File))
	case gate.ForceCUDAOff:
		return "FORCE_CUDA=0 is set"
	case gate.AsksForGPU:
		return "the setup.py of " + short(c.Project) + " asks only whether a GPU is visible"
	case gate.Prebuilt:
		if c.Name == "" {
			return "it is a prebuilt wheel"
		}
		return c.Name + " came as a prebuilt wheel"
	case gate.AlreadyInstalled:
		return c.Name + " was installed already, so nothing was built"
	case gate.Stale:
		tool := "the build"
		if c.BySetuptools {
			tool = "setuptools"
		}
		return tool + " looks only at file times, and kept these stale files: " + text.Few(c.Files, 8)
	case gate.NeverCalled:
		return "nvcc was never called, so the build has no CUDA sources or has them switched off"
	case gate.OtherCompiler:
		return fmt.Sprintf("this folder was configured with %s, which is not the shim", c.Path)
	case gate.PastTheShim:
		return "that code did not go through the shim: it is prebuilt, came from a cache, or the build calls nvcc by a path of its own"
	}
	return fmt.Sprintf("%T", cause) // a test sees that each has its words
}
