package why

import (
	"fmt"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/python"
)

// fromPaste sums up the answer to a log from another machine: each problem's package, reasons and fix, and what is missing.
func fromPaste(log string) string {
	l := errlog.Read([]byte(log))
	e := Evidence{matches: errlog.In(l), facts: l.Facts(), trace: l.Trace()}
	e.targets = e.facts.GPUs
	var parts []string
	for _, found := range Explain(e).Errors {
		if found.IsHarmless {
			parts = append(parts, "harmless")
		}
		for _, p := range found.Problems {
			reasons := list.Map(p.Faults, func(f doctor.Fault) string { return string(f.Reason) })
			parts = append(parts, fmt.Sprintf("%s %s %v: %s", p.Kind, p.Package, reasons, p.Fix))
		}
		parts = append(parts, "missing "+string(found.Missing))
	}
	return strings.Join(parts, "\n") + "."
}

func TestFactsGoThroughTheDoctorsDecisions(t *testing.T) {
	const noImage = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
	const inTransformers, inVLLM = `File "/e/site-packages/transformers/model.py", line 3` + "\n", `File "/e/site-packages/vllm/ops.py", line 3` + "\n"
	for name, c := range map[string]struct{ log, want string }{
		"no facts":               {noImage, "missing gpu."},
		"no driver":              {"GPU 0: Tesla T4\nCUDA error: the provided PTX was compiled with an unsupported toolchain.", "missing driver."},
		"a PyTorch for old GPUs": {inTransformers + noImage + "GPU 0: NVIDIA GeForce RTX 5090\ntorch 2.9.0+cu126", "torch torch [no-image]: install PyTorch's build for CUDA 1"},
		"a PyTorch that has the GPU, and a package that has no kernels": {
			inTransformers + noImage + "GPU 0: NVIDIA A100-SXM4-40GB\ntorch 2.9.0+cu126", "package the code that failed [no-image]",
		},
		"a project that is not built": {inVLLM + noImage + "GPU 0: Tesla V100-PCIE-16GB\ntorch 2.8.0+cu126", "package vllm [no-image]: install another published build of vllm"},
		"a package of conda's": {
			`File "/e/site-packages/mmcv/ops.py"` + "\n" + noImage + "GPU 0: Tesla T4\nmmcv 2.2.0 cuda126py312h1_0 conda-forge", "conda update -c conda-forge mmcv",
		},
		"a GCC that is too old for PyTorch": {
			"g++: error: unrecognized command line option '-std=c++20'\nPyTorch version: 2.13.0+cu126\n" +
				"GCC version: (Ubuntu 9.4.0) 9.4.0\nCuda compilation tools, release 12.6",
			"compiler  []: install GCC 10 ",
		},
		"CuPy's NVRTC": {
			`File "/e/site-packages/cupy/cuda/compiler.py"` + "\nCUDA_ERROR_NO_BINARY_FOR_GPU\nNVRTC Version : (12, 6)\nDevice 0 Compute Capability : 120", "run-time cupy []: ",
		},
		"a driver of an older major": {"The NVIDIA driver on your system is too old (found version 12040).\nGPU 0: Tesla T4\ntorch==2.9.0+cu130", "torch torch [driver-too-old]: install PyTorch's build for CUDA 12"},
		"zstd":                       {"ggml_cuda_init: Device 0: Tesla V100-SXM2-16GB, compute capability 7.0\nDriver Version: 535.288.01\nCUDA error: device kernel image is invalid", "[zstd]: update to driver 550"},
		"a newer GPU of the same generation": {
			"Found GPU0 NVIDIA GB10 which is of cuda capability 12.1.\nMinimum and Maximum cuda capability supported by this version of PyTorch is\n(8.0) - (12.0)", "harmless\nmissing .",
		},
		"an older GPU": {
			"Found GPU0 Quadro P2000 which is of cuda capability 6.1.\nMinimum and Maximum cuda capability supported by this version of PyTorch is\n(7.0) - (12.0)", "whl/cu126",
		},
		"one of two GPUs":                     {inTransformers + noImage + "GPU 0: NVIDIA GeForce RTX 3090\nGPU 1: NVIDIA GeForce GT 710\ntorch 2.5.1+cu124", "[no-image]: hide gt-710 from it"},
		"an index that depends on the driver": {inTransformers + noImage + "GPU 0: NVIDIA GeForce RTX 5090\ntorch 2.4.1+cu121", "missing driver."},
		"cuBLAS from before the GPU":          {"CUBLAS_STATUS_EXECUTION_FAILED\nGPU 0: NVIDIA GeForce RTX 3090\nCUDA used to build PyTorch: 10.2", "torch torch [no-image]"},
		"a library of another CUDA":           {inVLLM + "ImportError: libcudart.so.13: cannot open shared object file\ntorch 2.9.0+cu128", "another published build of vllm, one for CUDA 12.8"},
	} {
		if got := fromPaste(c.log); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
	if got := fromPaste("CUBLAS_STATUS_EXECUTION_FAILED\nGPU 0: Tesla T4\nCUDA used to build PyTorch: 12.6"); got != "." {
		t.Errorf("cuBLAS fails for many reasons, and got %s", got)
	}
}

func TestWhetherALogIsFromHere(t *testing.T) {
	gpus, err := archdb.ParseTargets([]string{"t4@535"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	here := setting{gpus: gpus, torch: python.Torch{Version: "2.8.0+cu126", CUDA: archdb.NewCUDA(12, 6)}}
	for log, want := range map[string]bool{
		"no facts": true, "GPU 0: Tesla T4": true, "PyTorch version: 2.8.0": true,
		"GPU 0: NVIDIA L4": false, "GPU 0: Tesla T4 Nvidia driver version: 580.95": false, "GPU 0: Tesla T4 PyTorch version: 2.7.1": false,
		"Cuda compilation tools, release 10.0": false,
	} {
		if got := here.mayHaveMade(errlog.Read([]byte(log)).Facts(), false); got != want {
			t.Errorf("%q: got %v", log, got)
		}
	}
}
