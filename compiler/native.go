package compiler

import (
	"fmt"
	"path/filepath"
	"strings"

	"archc/compiler/rewrite"
	"archc/internal/files"
)

// standInGPUs makes CMake's test program list some architectures where it finds no GPU.
const standInGPUs = `// Written by archc: where no GPU is visible, "native" stands for the targets.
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

// answeringNative returns the arguments for a probe. The one that it changes is the program that CMake runs to learn
// what a project's `native` stands for: without a GPU, that stops some versions of CMake, and some projects.
func (s *Shim) answeringNative(args []string, in invocation) []string {
	line := in.line
	if !rewrite.AsksWhatIsNative(line) || len(s.Policy.Targets) == 0 || s.findTools(in.nvcc) != nil {
		return args
	}
	var numbers []string
	for _, t := range s.Policy.Targets {
		if code, err := rewrite.Reach(t, s.Toolkit); err == nil {
			numbers = append(numbers, code.Plain().Number())
		}
	}
	header := fmt.Sprintf(standInGPUs, len(numbers), strings.Join(numbers, ", "))
	path := line.Abs("archc_native.h") // CMake removes the probe's folder
	if numbers == nil || files.Write(path, []byte(header), 0o644) != nil {
		return args
	}
	return append(args, "-include", filepath.Base(path))
}
