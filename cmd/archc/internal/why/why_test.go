package why

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"archc/archdb/text"
	"archc/plugins/python"
)

// samples has an error for each signature, in the words of whatever prints it.
var samples = map[string][]string{
	"torch-lacks-gpu":            {"NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation."},
	"no-kernel-image":            {"RuntimeError: CUDA error: no kernel image is available for execution on the device", "CUDA_ERROR_NO_BINARY_FOR_GPU"},
	"invalid-device-function":    {"cuda runtime error (8) : invalid device function at roi_align.cu:297"},
	"symbol-not-found":           {"Error named symbol not found at line 74 in file ops.cu"},
	"ptx-too-new":                {"CUDA error: the provided PTX was compiled with an unsupported toolchain."},
	"ptx-jit-failed":             {"cuda runtime error (78) : a PTX JIT compilation failed"},
	"no-jit-library":             {"CUDA error: PTX JIT compiler library not found"},
	"jit-disabled":               {"CUDA error: PTX JIT compilation was disabled"},
	"invalid-image":              {"CUDA error: device kernel image is invalid"},
	"driver-too-old":             {"CUDA driver version is insufficient for CUDA runtime version"},
	"driver-mismatch":            {"Error 803: system has unsupported display driver / cuda driver combination"},
	"compat-unsupported":         {"Error 804: forward compatibility was attempted on non supported HW"},
	"torch-without-cuda":         {"AssertionError: Torch not compiled with CUDA enabled"},
	"op-without-cuda":            {"Could not run 'torchvision::nms' with arguments from the 'CUDA' backend.", "RuntimeError: nms is not compiled with GPU support", "nms_impl: implementation for device cuda:0 not found."},
	"unsupported-architecture":   {"nvcc fatal   : Unsupported gpu architecture 'compute_120'", "ptxas fatal   : Value 'sm_30' is not defined for option 'gpu-name'"},
	"torch-unknown-architecture": {"ValueError: Unknown CUDA arch (8.9+PTX) or GPU not supported"},
	"torch-no-gpu":               {"    arch_list[-1] += '+PTX'\nIndexError: list index out of range"},
	"host-compiler-too-new":      {"#error -- unsupported GNU version! gcc versions later than 12 are not supported!"},
	"host-compiler-refused":      {"The current installed version of g++ (13.2.0) is greater than the maximum required version by CUDA 12.1."},
	"out-of-memory":              {"c++: fatal error: Killed signal terminated program cc1plus", "FAILED: /tmp/build/flash_fwd.o\nKilled\nninja: build stopped: subcommand failed."},
	"toolkit-mismatch":           {"The detected CUDA version (11.8) mismatches the version that was used to compile\nPyTorch (12.1). Please make sure", "compilePyTorch (%s). Please make sure to use the same CUDA versions.', '13.2', '12.9')"},
	"torchvision-mismatch":       {"Detected that PyTorch and torchvision were compiled with different CUDA major versions."},
}

func found(log string) string {
	return strings.Join(text.Map(ReadLog([]byte(log)).matches(), func(m match) string { return m.Name }), " ")
}

func TestEverySignature(t *testing.T) {
	for _, s := range signatures() {
		if samples[s.Name] == nil || s.Cause == "" || s.Fix == "" && s.Look == nil {
			t.Errorf("%s lacks a sample, a cause or a fix", s.Name)
		}
		for _, p := range slices.Concat(s.Text, s.Beside) {
			if prefix, _ := p.expr.LiteralPrefix(); len(prefix) < 4 {
				t.Errorf("%s would be slow to find", p.expr)
			}
		}
		for _, code := range slices.DeleteFunc([]int{s.Code, s.OldCode}, func(code int) bool { return code == 0 }) {
			for _, form := range []string{"%d", "error %d", "CUDA error: %d", "CUDA error %d.", "cuda runtime error (%d) : unknown", "cudaError_t=%d, line 7", "cudaMalloc returned %d",
				"err == cudaSuccess (%d vs. 0)", "CUDA failure %d at k.cu:3", "CUDA error at k.cu:31 code=%d(unknown)", "CUDA runtime call failed with error code %d"} {
				if log := fmt.Sprintf(form, code); found(log) != s.Name {
					t.Errorf("%q is %q, want %s", log, found(log), s.Name)
				}
			}
		}
	}
}

func TestOtherErrorsAreNotKnown(t *testing.T) {
	for _, log := range []string{
		"CUDA error: out of memory", "CUDA error: 2090", "CUDA error at k.cu:209", "cuda runtime error (8) : profiler already stopped", "CUDA 8.0 status: 8.0",
		"using cuda:8", "cuda is available\nOSError: [Errno 98] Address already in use", "loading cuda\nurllib.error.HTTPError: HTTP Error 500", "make: *** [all] Error 35",
		"make: *** [cuda] Error 35", "IndexError: list index out of range", "Killed", "Could not run 'aten::add' with arguments from the 'CPU' backend", "cuda_ops.cu(209): error: expected a ;",
	} {
		if got := found(log); got != "" {
			t.Errorf("%q is taken for %s", log, got)
		}
	}
}

// mangle wraps, prefixes, colours and saves a log as tools and people do.
func mangle(t *rapid.T, log string) string {
	width := rapid.IntRange(20, 120).Draw(t, "width")
	prefix := rapid.SampledFrom([]string{"", "      ", "#12 34.56 ", "34.56       ", "2026-01-02T03:04:05.678Z ", "> ", "[rank0]: ", "app-1  | ", "E   ", "│ ", " => => # ", "(Worker pid=7) "}).Draw(t, "prefix")
	colour := rapid.SampledFrom([]string{"%s", "\x1b[1;31m%s\x1b[0m", "^[[91m%s^[[0m", "[91m%s[0m"}).Draw(t, "colour")
	end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
	var out string
	for line := range strings.SplitSeq(log, "\n") {
		for part := range slices.Chunk([]byte(line), width) {
			out += prefix + fmt.Sprintf(colour, part) + end
		}
	}
	if rapid.Bool().Draw(t, "UTF-16") {
		out, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(out)
	}
	return out
}

func TestMangledLogsMeanTheSame(t *testing.T) {
	installed := []*python.Distribution{{Name: "mmcv-full", Packages: []string{"mmcv"}}, {Name: "torch", Packages: []string{"torch"}}, {Name: "other", Packages: []string{"mm"}}}
	const trace = "File \"/opt/conda/lib/python3.7/site-packages/torch/nn/module.py\", line 9\nFile \"/opt/conda/lib/python3.7/site-packages/mmcv/ops/nms.py\", line 3\n"
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range signatures() {
			log := mangle(t, trace+rapid.SampledFrom(samples[s.Name]).Draw(t, "sample"))
			names := text.Map(ReadLog([]byte(log)).names(installed), func(d *python.Distribution) string { return d.Name })
			if found(log) != s.Name || fmt.Sprint(names) != "[torch mmcv-full]" {
				t.Fatalf("got %q in %v, want %s:\n%s", found(log), names, s.Name, log)
			}
		}
	})
}
