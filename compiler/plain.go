package compiler

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

// becomeNVCC replaces this process with the real nvcc. It returns only if nvcc cannot be started.
func becomeNVCC(args []string, in invocation, route rewrite.Route) error {
	notePlain(in, route.Reason)
	if route.Reason == rewrite.ReasonProbe {
		args = append(args, nativeFlags(in)...)
	}
	_ = appendToLog([]rewrite.Route{route}, args) // a warning would change a probe's answer
	return process.Exec(in.nvcc, args, nvcc.Environ(in.nvcc))
}

// notePlain says what the user or `archc run` has to know of a line that passes unchanged.
func notePlain(in invocation, reason rewrite.RouteReason) {
	line := in.Line
	switch reason {
	case rewrite.ReasonUnreadable:
		nvccWillSay := errors.Is(in.lineErr, fs.ErrNotExist) || errors.Is(in.lineErr, nvcc.ErrNoValue)
		if !nvccWillSay {
			warnNow(message("no target is added, as the line cannot be read: %v", in.lineErr))
		}
	case rewrite.ReasonNoTargets:
		if in.lostPolicy != "" {
			warnNow(fix.Problem{
				Text: "no target is added, as the policy " + text.Printable(in.lostPolicy) + " is gone",
				Fix:  fix.Advise("put it back, or build through `archc run` with other targets"),
			})
		}
	case rewrite.ReasonNoFatbin:
		if writesLooseFiles(line) {
			record.Tell(looseEvent(line))
		}
	case rewrite.ReasonNoDeviceCode:
		if line.Has(nvcc.Lib, nvcc.NoDeviceLink) && line.Writes() && len(line.Outputs()) > 0 {
			record.Tell(record.Event{Dir: line.Dir, Outputs: line.Outputs()})
		}
	}
}

// nativeHeader makes CMake's test program list some architectures where it finds no GPU.
const nativeHeader = `// Written by archc: where no GPU is visible, "native" stands for the targets.
#include <cuda_runtime.h>
inline bool archc_sees_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}
inline cudaError_t archc_count(int* count) {
  if (archc_sees_gpu()) return cudaGetDeviceCount(count);
  *count = %d;
  return cudaSuccess;
}
inline cudaError_t archc_properties(cudaDeviceProp* properties, int device) {
  if (archc_sees_gpu()) return cudaGetDeviceProperties(properties, device);
  const int targets[] = {%s};
  properties->major = targets[device] / 10;
  properties->minor = targets[device] %% 10;
  return cudaSuccess;
}
#undef cudaGetDeviceProperties
#define cudaGetDeviceCount archc_count
#define cudaGetDeviceProperties archc_properties
`

// nativeFlags returns what to add to a probe, which is nothing for all probes but one. CMake runs a program to learn
// what a project's `native` stands for, and without a GPU that stops some versions of CMake, and some projects.
func nativeFlags(in invocation) []string {
	const name = "archc_native.h" // in the probe's folder, which CMake removes
	if !rewrite.AsksWhatIsNative(in.Line) || !in.HasTargets {
		return nil
	}
	s, err := in.shim()
	if err != nil {
		return nil
	}
	var numbers []string
	for _, t := range s.Policy.Targets {
		if code, err := rewrite.BestImage(t, s.Toolkit); err == nil {
			numbers = append(numbers, code.Plain().Number())
		}
	}
	header := fmt.Appendf(nil, nativeHeader, len(numbers), strings.Join(numbers, ", "))
	if len(numbers) == 0 || files.Write(in.Line.Abs(name), header, 0o644) != nil {
		return nil
	}
	return []string{"-include", name}
}
