package why

import (
	"fmt"
	"strings"
	"testing"
)

func TestACauseIsAGuessUnlessToolsShowIt(t *testing.T) {
	const inTorchvision = `File "/e/site-packages/torchvision/ops/boxes.py", line 3` + "\n"
	const rtx5090, oldTorch = "GPU 0: NVIDIA GeForce RTX 5090\n", "PyTorch version: 2.4.1+cu121\n"
	for name, c := range map[string]struct {
		log, blamed string
		isGuess     bool
	}{
		"tools show all":        {inTransformers + noImage + rtx5090 + oldTorch, "torch", false},
		"the GPU is from prose": {inTransformers + noImage + "on my RTX 5090\n" + oldTorch, "torch", true},
		"PyTorch is from prose": {inTransformers + noImage + rtx5090 + "I use torch 2.4.1+cu121", "torch", true},
		"all is from a reply":   {inTransformers + noImage + "Same here.\n" + rtx5090 + oldTorch, "torch", true},
		"the trace is in an op": {inTorchvision + noImage + rtx5090, "torchvision", false},
		"and on a Jetson": {
			inTorchvision + noImage + "Module: NVIDIA Jetson Orin Nano", "torchvision", false,
		},
		"but PyTorch lacks the GPU": {inTorchvision + noImage + rtx5090 + oldTorch, "torch", false},
		"in a checkout": {
			`File "/src/vision/torchvision/ops/boxes.py", line 3` + "\n" + noImage + rtx5090, "torchvision", false,
		},
		"the trace goes on into PyTorch": {
			inTorchvision + `File "/e/site-packages/torch/nn/modules/conv.py", line 3` + "\n" + noImage + rtx5090,
			"torch", true,
		},
		"a later path is no frame": {
			`File "/e/site-packages/mmcv/ops/nms.py", line 3` + "\n" + noImage + rtx5090 +
				"torchvision 0.22.0 @/e/site-packages/torchvision/", "mmcv", false,
		},
	} {
		got := explainPaste(c.log).Errors[0]
		if len(got.Problems) != 1 || got.Problems[0].Package != c.blamed || got.Guess != c.isGuess {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestWhatAnAnswerSaysAndLeavesOut(t *testing.T) {
	const (
		mismatch = "The detected CUDA version (%s) mismatches the version that was used to compile PyTorch (%s)."
		oldPTX   = "CUDA error: the provided PTX was compiled with an unsupported toolchain.\nGPU 0: Tesla T4\n" +
			"Driver Version: 535.104.05\nCuda compilation tools, release 12.9\n"
	)
	versions := func(toolkit, torch string) string { return fmt.Sprintf(mismatch, toolkit, torch) }
	for name, c := range map[string]struct{ log, want, unwanted string }{
		"no images from prose": {
			noImage + "It was built on a Jetson AGX Xavier.\nModule: NVIDIA Jetson Nano", "probably for sm_72", "holds",
		},
		"no version that the log contradicts": {
			"Torch not compiled with CUDA enabled\nGPU 0: Tesla T4\ntorch 2.8.0+cu128",
			"PyTorch was built without", "+cpu",
		},
		"no later fix that brings the old PyTorch back": {
			noImage + "GPU 0: NVIDIA GeForce RTX 5060\nPyTorch version: 2.6.0+cu124\n" +
				"xFormers can't load C++/CUDA extensions", "whl/cu128", "whl/cu124",
		},
		"no PyTorch apart from the server that pins it": {
			noImage + "GPU 0: NVIDIA GeForce RTX 5090\nPyTorch version: 2.6.0+cu124\nvllm serve",
			"the server's wheel or image", "--index-url",
		},
		"no PyTorch for an error in another's source": {
			"import torch\nno kernel image is available at line 7 in file /src/ops.cu\nGPU 0: NVIDIA GeForce RTX 5090",
			"archc run", "--index-url",
		},
		"no version that somebody has left": {
			"I went from flash_attn 2.7.4 to 2.8.0\n" +
				"ImportError: /e/site-packages/flash_attn/ops.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
			"flash_attn will not load", "2.7.4",
		},
		"no nvidia-smi on a Jetson": {
			"On a Jetson: the provided PTX was compiled with an unsupported toolchain",
			"nv_tegra_release", "nvidia-smi",
		},
		"no PyTorch whose every build has the GPU": {
			inTransformers + noImage + "GPU 0: NVIDIA H100\nI use torch 2.4.1", "archc run", "--index-url",
		},
		"no driver that is too old for the GPU": {
			inTransformers + noImage + "GPU 0: NVIDIA GeForce RTX 5090\ntorch 2.6.0+cu124", "driver 570", "525",
		},
		"no fetching of a toolkit that PyTorch would refuse": {
			"FlashAttention is only supported on CUDA 11.6 and above\ntorch.__version__ = 2.0.1+cu117",
			"PyTorch's CUDA 11.7", "archc run",
		},
		"no GCC that archc does not fetch": {
			"gcc versions later than 8 are not supported!", "install GCC 8", "archc run",
		},
		"no JetPack from a driver's number": {
			"Jetson Orin\nDriver Version: 540.4.0\nCUDA driver version is insufficient",
			"shows driver 540.4.0", "shows jetpack",
		},
		"no PyTorch that is installed already": {
			"NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch " +
				"installation.\nThe current PyTorch install supports CUDA capabilities sm_80 sm_90.\n" +
				"PyTorch version: 2.7.1+cu128", "--index-url", "torch==2.7.1",
		},
		"no newer release for a GPU that new ones drop": {
			"no kernel image is available\nGPU 0: Tesla P40", "an older release", "newest release",
		},
		"no rebuild of kernels that the GPU is too old for": {
			"no kernel image is available (at /nunchaku/src/kernels/a.cu:2)\nGPU 0: Tesla P40",
			"from sm_75 on", "archc run",
		},
		"but one for a GPU that they are made for": {
			"no kernel image is available (at /nunchaku/src/kernels/a.cu:2)\nGPU 0: NVIDIA L4", "archc run", "sm_75",
		},
		"no tool that the log does not show": {noImage + "GPU 0: Tesla T4", "t4 (from the log)", "(from collect_env"},
		"the way by hand too, for an old PyTorch": {
			"setup.py: No module named 'torch'\ntorch 1.13.1+cu117", "--no-build-isolation. Or", "problem:",
		},
		"a toolkit that archc fetches":   {versions("11.8", "12.8"), "archc run -- ", "install CUDA"},
		"a toolkit that it cannot fetch": {versions("12.1", "11.8"), "install CUDA 11.8", "archc run"},
		"no toolkit for a PyTorch that lacks the GPU": {
			versions("12.4", "11.8") + "\nGPU 0: NVIDIA GeForce RTX 5080",
			"by its version of CUDA", "install CUDA 11.8",
		},
		"nor for a build that has none": {
			"CUDA_HOME environment variable is not set\ntorch.__version__ = 2.0.1+cu117", "CUDA 11.7", "archc run",
		},
		"a GCC that archc fetches": {
			"gcc versions later than 12 are not supported!\nGCC version: (Ubuntu) 14.2.0\n" +
				"Cuda compilation tools, release 12.0", "archc run -- ", "problem:",
		},
		"a vague error, and a GCC that explains it": {
			"The CUDA compiler identification is unknown\nGCC version: (Ubuntu) 14.2.0\n" +
				"Cuda compilation tools, release 12.0", "likely cause: CUDA 12.0 takes GCC up to 12", "problem:",
		},
		"an old GPU and an extension's error": {
			"RuntimeError: CUDA error: invalid device function\nGPU 0: TITAN Xp", "build it again", "PyTorch 2",
		},
		"the driver under WSL": {oldPTX + "on WSL2", "the driver is Windows's", "problem:"},
		"a build on Windows":   {oldPTX + `C:\Users\ann\app.exe`, "sm_75 in the project's own list", "archc run"},
		"a published wheel": {
			"ImportError: /e/site-packages/flash_attn_2_cuda.cpython-312.so: undefined symbol: _ZN3c105Error4whatEv\n" +
				"torch 2.8.0+cu128", "wheel for PyTorch 2.8.0 with CUDA 12.8 from github.com/Dao-AILab", "not recorded",
		},
		"no question for a driver that is named": {
			"CUDA driver version is insufficient\nmy driver is 470.82", "470.82", "the driver's version",
		},
		"nor for a CUDA": {"invalid device function\nGPU 0: Tesla T4\nCUDA version: 11.1", "t4", "missing"},
	} {
		if got := printed(c.log); !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
			t.Errorf("%s: want %q, without %q:\n%s", name, c.want, c.unwanted, got)
		}
	}
}
