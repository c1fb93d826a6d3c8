package errlog

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/list"
)

// outputs has a few lines in each tool's layout, and the facts in them.
var outputs = []struct{ log, facts string }{
	{
		"PyTorch version: 2.5.1+cu124\nIs debug build: False\nCUDA used to build PyTorch: 12.4\n" +
			"GCC version: (Ubuntu 11.4.0-1ubuntu1~22.04) 11.4.0\nCUDA runtime version: 12.1.105\n" +
			"GPU models and configuration:\nGPU 0: NVIDIA A100-SXM4-80GB\nGPU 1: NVIDIA L4\n" +
			"Nvidia driver version: 535.104.05",
		"gpu=a100 gpu=l4 driver=535.104.05 nvcc=12.1 gcc=11.4.0 torch=2.5.1+cu124 torch_cuda=12.4",
	},
	{
		"| NVIDIA-SMI 550.54.14   Driver Version: 550.54.14   CUDA Version: 12.4 |\n|====|\n" +
			"|   0  NVIDIA GeForce RTX 3060 Ti    Off | 00000000:01:00.0 On |",
		"gpu=rtx-3060-ti driver=550.54.14",
	},
	{"|   1  GeForce RTX 208...  Off  | 00000000:02:00.0 Off |", "gpu=rtx-2080"},
	{"Machines other than A100: I use the v100 one.", "gpu=v100"},
	{"- Windows 10\n- 2.8.0+cu128", "torch=2.8.0 torch_cuda=12.8"},
	{"FROM nvidia/cuda:11.3.1-devel-ubuntu20.04", "cuda=11.3"},
	{"It fails on my 3090ti", "gpu=rtx-3090-ti"},
	{"nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release 10.1, V10.1.243", "nvcc=10.1"},
	{
		"Device 0: \"NVIDIA Tegra X1\"\n  CUDA Driver Version / Runtime Version   10.2 / 10.2\n" +
			"  CUDA Capability Major/Minor version number:    5.3",
		"gpu=tegra-x1 driver_cuda=10.2 nvcc=10.2",
	},
	{
		" - NVIDIA Jetson Nano (Developer Kit Version)\n   * Jetpack 4.4 [L4T 32.4.3]\n   * CUDA GPU architecture 5.3",
		"gpu=jetson-nano jetpack=4.4",
	},
	{"# R36 (release), REVISION: 4.3, GCID: 1", "l4t=36.4.3"},
	{
		"ELF file    1: libnet.1.sm_52.cubin\nELF file    2: libnet.2.sm_70.cubin\nPTX file    1: libnet.1.sm_70.ptx",
		"codes=sm_52 sm_70 compute_70",
	},
	{"pytorch   1.7.0   py3.7_cuda11.0.221_cudnn8.0.3_0   pytorch", "torch=1.7.0 torch_cuda=11.0"},
	{"nvidia-cuda-nvrtc-cu12   12.6.77\ntorch   2.7.0+cu126", "torch=2.7.0+cu126 torch_cuda=12.6 nvrtc=12.6"},
	{"GPU 0,1: Tesla T4\nMMCV CUDA Compiler: 10.0", "gpu=t4 built_with=10.0"},
	{
		"CUDA Driver Version  : 12080\nNVRTC Version  : (12, 4)\nDevice 0 Compute Capability  : 89",
		"gpu=sm_89 driver_cuda=12.8 nvrtc=12.4",
	},
	{
		"  Device 0: Tesla P40, compute capability 6.1, VMM: yes\nCUDA : ARCHS = 860,890 | USE_GRAPHS = 1",
		"gpu=p40 codes=sm_86 sm_89",
	},
	{
		"The image was built on a Jetson AGX Xavier, and I run it on my Jetson Nano.",
		"gpu=jetson-nano built_on=jetson-agx-xavier",
	},
	{"It works on a GTX 1080 and fails on an RTX 2060.", "gpu=rtx-2060"},
	{"We have a GTX 1080 and an RTX 2060.", ""},
	{"I compiled it on my RTX 3090.", "gpu=rtx-3090"},
	{"On my Jetson Nano:\nDevice 0: \"NVIDIA Tegra X1\"\n  CUDA Driver Version", "gpu=jetson-nano"},
	{"It is a GTX 1080 Ti.\n|   0  GeForce GTX 108...  Off  | 00000000:02:00.0 Off |", "gpu=gtx-1080-ti"},
	{"I once had driver 470.\nCUDA Driver Version  : 12040", "driver_cuda=12.4"},
	{"Compute capability: 8.0\nGPU 0: Tesla T4", "gpu=t4"},
	{"**GPU:** Tesla V100\n**CUDA:** 12.2", "gpu=v100 cuda=12.2"},
	{"Fatbin elf code:\n====\narch = sm_52\nFatbin ptx code:\n====\narch = sm_70", "codes=sm_52 compute_70"},
	{"name, compute_cap, driver_version\nNVIDIA L4, 8.9, 550.54.15", "gpu=l4 driver=550.54.15"},
	{"I had torch 2.4.0+cu121, and went on to torch 2.8.0+cu128.", ""},
	{"The README says it needs an A100 with CUDA 11.8 and torch 2.0.1. I have a 1080ti.", "gpu=gtx-1080-ti"},
	{"nvidia-smi says CUDA Version: 12.2, I built with CUDA 12.6", "driver_cuda=12.2 built_with=12.6"},
	{"The current PyTorch install supports CUDA capabilities sm_37 sm_50 sm_6", ""},
	{"nvidia-cuda-runtime-cu12 12.8.90\ntorch 2.8.0", "torch=2.8.0 torch_cuda=12.8"},
	{"vllm 0.6.3 requires torch==2.4.0, but you have another", ""},
	{"Uninstalling torch-2.1.0+cu118:\ntorch   2.7.0+cu126", "torch=2.7.0+cu126 torch_cuda=12.6"},
	{"It needs Turing (a 2080ti or newer).", ""},
	{"The installation works on the good system (Quadro RTX 5000)", ""},
	{"The RTX 3090 works, and the RTX 5090 does not.", "gpu=rtx-5090"},
	{"Does it support torch 2.3.0?", ""},
	{"Python 3.12.12 (main, Dec  9 2025) [GCC 14.2.0] on linux", ""},
	{"NVidia gtx 5090", "gpu=rtx-5090"},
	{"我的4090显卡报错", "gpu=rtx-4090"},
	{"I also own an RTX 4090.\n**GPU:** RTX 5090", "gpu=rtx-5090"},
	{"see /data/T4/run.py, line 3090, with A100.txt", ""},
}

func factsOf(log string) string {
	read := Read([]byte(log)).Facts().Read
	return strings.Join(list.Map(read, func(f Fact) string { return string(f.Kind) + "=" + f.Value }), " ")
}

func TestFacts(t *testing.T) {
	for _, c := range outputs {
		if got := factsOf(c.log); got != c.facts {
			t.Errorf("%s\n got %s\nwant %s", c.log, got, c.facts)
		}
	}
}

func TestEveryGroupIsAKind(t *testing.T) {
	kinds := []FactKind{
		"", GPU, capability, Driver, DriverCUDA, JetPack, L4T, cpu, NVCC, GCC, Torch, TorchCUDA, TorchCodes, TorchRange,
		NVRTC, BuiltWith, BuiltOn, Codes, SomeCUDA, loadFile, loadLibrary, loadFound, loadVersion, loadSymbol,
	}
	for _, s := range sources() {
		for _, expr := range s.Text {
			for _, name := range expr.SubexpNames() {
				if !slices.Contains(kinds, FactKind(name)) {
					t.Errorf("%s has the group %s", expr, name)
				}
			}
		}
	}
}

func TestListed(t *testing.T) {
	f := Read([]byte("flash_attn 2.8.3\nflash-attn-extra 1.0\nmmcv  2.2.0  cuda126py312h1_0  conda-forge\n" +
		"vllm 0.9.0 pypi_0 pypi\nops==1.5")).Facts()
	for name, want := range map[string]string{
		"flash_attn": "2.8.3 ", "mmcv": "2.2.0 conda-forge", "vllm": "0.9.0 ", "ops": "1.5 ",
		"flash": " ", "attn": " ", "": " ",
	} {
		if version, channel := f.Listed(name); version+" "+channel != want {
			t.Errorf("%s: got %q and %q", name, version, channel)
		}
	}
}

// Quoting, indenting and joining lines change no fact, and no mix of pieces makes the reader panic.
func TestFactsSurviveAPaste(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(outputs).Draw(t, "output")
		joint := rapid.SampledFrom([]string{"\r\n", " ", "\n> ", "\n\n", "\n\t", "\n[rank0]: "}).Draw(t, "joint")
		if got := factsOf(strings.ReplaceAll(c.log, "\n", joint)); got != c.facts {
			t.Fatalf("got %s, want %s", got, c.facts)
		}
		start := c.log[:rapid.IntRange(0, len(c.log)).Draw(t, "cut")]
		mixed := Read([]byte(start + rapid.String().Draw(t, "noise") + rapid.SampledFrom(outputs).Draw(t, "other").log))
		mixed.Facts().Listed("torch")
		mixed.Trace(Match{})
	})
}
