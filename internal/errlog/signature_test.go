package errlog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"archc/internal/list"
	"archc/internal/text"
)

// samples has the logs of each signature, by its name.
func samples(t *testing.T) map[string][]string {
	archive, err := txtar.ParseFile("testdata/samples.txtar")
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string][]string{}
	for _, f := range archive.Files {
		byName[f.Name] = strings.Split(strings.TrimSpace(string(f.Data)), "\n\n")
	}
	return byName
}

// found names the errors in a log.
func found(log string) string { return strings.Join(list.Map(Read([]byte(log)).Errors(), nameOf), " ") }

// expectErrors holds each log against the names of its errors.
func expectErrors(t *testing.T, wanted map[string]string) {
	t.Helper()
	for log, want := range wanted {
		if got := found(log); got != want {
			t.Errorf("%q is %q, want %q", log, got, want)
		}
	}
}

func TestEverySignatureHasASampleThatShowsIt(t *testing.T) {
	samples := samples(t)
	for _, s := range signatures() {
		if len(samples[s.Name]) == 0 {
			t.Errorf("%s has no sample in testdata/samples.txtar", s.Name)
		}
	}
	for name, logs := range samples {
		for _, log := range logs {
			if got := found(log); got != name {
				t.Errorf("%q is %q, want %s", log, got, name)
			}
		}
	}
}

func TestEverySignatureIsWhole(t *testing.T) {
	names := list.Map(signatures(), func(s Signature) string { return s.Name })
	problemKinds := strings.Fields("driver torch toolkit compiler loading package run-time")
	symptoms := []Symptom{
		"", NoImage, NoFunction, OnlyPTX, Unreadable, TooNew, NoDeviceCode, CPUTorch, DoesNotLoad,
		NoGPU, RefusedCompiler, OldCompiler, NoCompiler, HiddenTorch,
		ExecutableStack, MixedLibraries, NoPythonHeaders, NoCCompiler,
	}
	areAmong := func(known, words []string) bool {
		return list.Every(words, func(word string) bool { return slices.Contains(known, word) })
	}
	for _, s := range signatures() {
		switch {
		case s.Cause == "", s.Fix == "" && !s.NeedsFault:
			t.Errorf("%s lacks a cause or a fix", s.Name)
		case s.isCuredByRun() && s.Still == "" && !s.IsMoot:
			t.Errorf("%s does not say what to do where `archc run` has failed", s.Name)
		case !areAmong(names, s.Hides):
			t.Errorf("%s hides %q, which are not all signatures", s.Name, s.Hides)
		case !areAmong(platformNames(), s.On):
			t.Errorf("%s is on %q, and the platforms are %q", s.Name, s.On, platformNames())
		case !areAmong(problemKinds, s.Look):
			t.Errorf("%s looks at %q, and the kinds are %q", s.Name, s.Look, problemKinds)
		case !slices.Contains(symptoms, s.Shows):
			t.Errorf("%s shows %q, and the symptoms are %q", s.Name, s.Shows, symptoms)
		}
	}
}

func TestEveryPatternStartsWithPlainText(t *testing.T) {
	for _, s := range signatures() {
		for _, p := range s.Text {
			if len(p.whole.start) < 3 {
				t.Errorf("%s would be slow to find", p)
			}
		}
	}
}

func TestNumbers(t *testing.T) {
	forms := []string{
		"%d", "error %d", "CUDA error: %d", "CUDA error %d.", "cuda runtime error (%d) : unknown",
		"cudaError_t=%d, line 7", "cudaMalloc returned %d", "err == cudaSuccess (%d vs. 0)",
		"CUDA failure %d at k.cu:3", "CUDA error at k.cu:31 code=%d(unknown)",
		"CUDA runtime call failed with error code %d",
	}
	for _, s := range signatures() {
		for _, code := range list.Filter([]int{s.Code, s.OldCode}, func(code int) bool { return code != 0 }) {
			for _, form := range forms {
				if log := fmt.Sprintf(form, code); found(log) != s.Name {
					t.Errorf("%q is %q, want %s", log, found(log), s.Name)
				}
			}
		}
	}
}

func TestANumberIsNeverAnotherThanTheLogs(t *testing.T) {
	for log, want := range map[string]int{
		"CUDA error: device kernel image is invalid":                                 200,
		"CUDA error: device kernel image is invalid (code 200, ERROR_INVALID_IMAGE)": 200,
		"CUDA error: device kernel image is invalid (code 301, ERROR_OTHER)":         0,
		"cuda runtime error (38) : no CUDA-capable device is detected":               0,
		"exit (code 1)\nCUDA error: device kernel image is invalid":                  200,
	} {
		if got := Read([]byte(log)).Errors()[0].Code; got != want {
			t.Errorf("%q has the number %d, want %d", log, got, want)
		}
	}
}

func TestTheErrorThatSaysMostStays(t *testing.T) {
	for want, log := range map[string]string{
		"compat-unsupported": "Error 804: forward compatibility was attempted on non supported HW\n" +
			"No CUDA GPUs are available",
		"host-compiler-too-new": "Failed to detect a default CUDA architecture.\n" +
			"gcc versions later than 12 are not supported!",
		"tensorflow-lacks-tensorrt no-kernel-image": "Could not find TensorRT\nCUDA error 209",
		"no-kernel-image stub-driver":               "no kernel image is available\nCUDA driver is a stub library",
		"linker-lacks-library":                      "12.30 ld: cannot find -lcuda\n12.31 rt",
		"tensorrt-not-installed": "NVIDIA L4\nnn.init.xavier_uniform_(w)\n" +
			"No module named 'tensorrt'",
		"says-no-gpu":     "WARNING: no GPU found, so the CPU is used",
		"says-no-toolkit": "I get `CUDA toolkit cannot be found` each time.",
		"no-driver": "UserWarning: Found no NVIDIA driver on your system.\n" +
			"ValueError: the model is not on a GPU",
		"cuda-python-moved":             "ImportError: cannot import name 'cudart' fro\nm 'cuda'",
		"stub-driver":                   "RuntimeError: no GPU is available\nCUDA driver is a stub library",
		"says-no-gpu no-ninja-fallback": "we could not find ninja\nRuntimeError: no GPU is available",
		"no-cuda-runtime": "No CUDA runtime is found, using CUDA_HOME='/usr'\n" +
			"RuntimeError: Error compiling objects for extension",
	} {
		if got := found(log); got != want {
			t.Errorf("%q is %q, want %s", log, got, want)
		}
	}
}

func TestOtherErrorsAreNotKnown(t *testing.T) {
	for _, log := range []string{
		"CUDA error: out of memory",
		"CUDA error: 0",
		"CUDA error: 2090",
		"CUDA error at k.cu:209",
		"cuda runtime error (8) : profiler already stopped",
		"CUDA 8.0 status: 8.0",
		"using cuda:8",
		"cuda is available\nOSError: [Errno 98] Address already in use",
		"loading cuda\nurllib.error.HTTPError: HTTP Error 500",
		"make: *** [all] Error 35",
		"make: *** [cuda] Error 35",
		"ModuleNotFoundError: No module named 'torch'",
		"CUDA out of memory. Tried to allocate 20.00 GiB in rasterize_gaussians",
		"HIP error: invalid device function",
		"IndexError: list index out of range",
		"Killed",
		"Could not run 'aten::add' with arguments from the 'CPU' backend",
		"cuda_ops.cu(209): error: expected a ;",
		"Compiled with CUDA support: True",
		"ops.cu:1:10: fatal error: cuda_helpers.h: No such file or directory",
		"Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: not there\n" +
			"Ignore above cudart dlerror if you do not have a GPU\nFileNotFoundError: data.csv",
		"UserWarning: CUDA initialization: Found no NVIDIA driver on your system.\nKeyError: 'labels'",
		"WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions.\nValueError: the mask has another size",
		`k.cu(4): error #20011-D: calling a __host__ function from a __global__ function is not allowed`,
		"Trainer.__init__() got an unexpected keyword argument 'gpus'\ntransforms.Compose",
		"NameError: name 'use_cuda' is not defined",
		"Supported clang versions: 7 to 19",
		"make: *** No rule to make target '/usr/lib/libcurl.so', needed by 'app'",
		"Compiling cudarc v0.17\nerror[E0599]: no method named `cumsum` found for struct `Tensor`",
		"fatal error: caffe/util/math_functions.hpp: No such file or directory",
		"RuntimeError: this wheel requires CUDA 11.8, but you have CUDA 12.4",
		"torchrun\nPCIe Bus Error: severity=Corrected",
		"RuntimeError: no GPU is available for Vulkan",
		"It also fails when compiled without CUDA",
		"UserWarning: CUDA is not available\nKeyError: 'labels'",
		"KeyError: 'labels'\nWARNING: no GPU found",
		"CMake Error: Qt is missing\n-- CUDA not found",
		"Failed to initialize NVML:",
		"Python.h: No such file or directory\nERROR: Failed building wheel for pyaudio",
		"version `GLIBCXX_3.4.29' not found (required by /e/site-packages/scipy/fft.so)",
		"ValueError: 8-bit state is only supported on Adam and AdamW",
		"libgcc.a: undefined reference to `NvBufSurfaceAllocate' on x86_64",
		"warning: No module named 'cupy', so NumPy is used",
		"ImportError: libGL.so.1: is not the one",
		`ops.cu(3): error: identifier "cuda_scale" is undefined`,
		`/usr/include/c++/12/bits/stl_vector.h(9): error: static assertion failed`,
		"No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'\nops.cpp:3:1: error: expected ';'",
		"Error checking compiler version for cl: [WinError 2]\nFileNotFoundError: weights.pt",
	} {
		if got := found(log); got != "" {
			t.Errorf("%q is taken for %s", log, got)
		}
	}
}

var likeAPrefix = text.Pattern(`^\s*(\d+\.\d+ |[>#\[]|=> |E )`)

// mangle wraps, prefixes, colours and saves a log as tools and people do.
func mangle(t *rapid.T, log string) string {
	prefixes := []string{
		"", "      ", "#12 34.56 ", "34.56       ", "2026-01-02T03:04:05.678Z ", "> ", "[rank0]: ", "app-1  | ",
		"E   ", "│ ", " => => # ", "(Worker pid=7) ",
	}
	colours := []string{"%s", "\x1b[1;31m%s\x1b[0m", "^[[91m%s^[[0m", "[91m%s[0m"}
	width := rapid.IntRange(20, 120).Draw(t, "width")
	prefix := rapid.SampledFrom(prefixes).Draw(t, "prefix")
	colour := rapid.SampledFrom(colours).Draw(t, "colour")
	end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
	var out string
	for line := range strings.SplitSeq(log, "\n") {
		for part := range slices.Chunk([]rune(line), width) {
			if likeAPrefix().MatchString(string(part)) {
				t.Skip("nothing tells such a line's start from more of the prefix")
			}
			out += prefix + fmt.Sprintf(colour, string(part)) + end
		}
	}
	if rapid.Bool().Draw(t, "UTF-16") {
		out, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(out)
	}
	return out
}

func TestMangledLogsMeanTheSame(t *testing.T) {
	samples := samples(t)
	const trace = `File "/opt/conda/lib/python3.7/site-packages/torch/nn/module.py", line 9
File "/opt/conda/lib/python3.7/site-packages/mmcv/ops/nms.py", line 3
`
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			s := rapid.SampledFrom(signatures()).Draw(t, "signature")
			log := mangle(t, rapid.SampledFrom(samples[s.Name]).Draw(t, "sample"))
			if found(log) != s.Name {
				t.Fatalf("got %q, want %s:\n%s", found(log), s.Name, log)
			}
		}
		read := Read([]byte(mangle(t, trace))).Trace(Match{})
		if got := read.Innermost(func(string) bool { return true }); got != "mmcv" {
			t.Fatalf("the trace ends in %q", got)
		}
	})
}
