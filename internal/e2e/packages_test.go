//go:build published

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/internal/list"
)

// The right answers are model-labelled, from each package's bytes, its recipe and its project's source.

const sixTargets = "--target t4,a100,l4,h100,b200,rtx-5090 "

// packageCase is what verify should answer for a published package.
type packageCase struct {
	args      string
	verdicts  string // one for each target
	status    int
	says      string // a pattern for the report
	never     string // words that the report should not have
	mostLines int
}

var packageCases = map[string]packageCase{
	"vLLM": {
		args:     sixTargets + "$DEV_VLLM",
		verdicts: "partial exempt exempt jit jit jit", status: 1,
		says: `(?s)vllm 0.10.2 \(conda\).*t4: .*needs sm_80 or newer`, never: "pip install", mostLines: 40,
	},
	"vLLM from the A100 on": {
		args:     "--allow-jit --target a100,l4,h100,b200,rtx-5090 $DEV_VLLM",
		verdicts: "exempt exempt jit jit jit",
	},
	"vLLM, strictly": {
		args:     "--strict --target a100 $DEV_VLLM",
		verdicts: "exempt", status: 1,
	},
	"vLLM's near misses": {
		args:     "--allow-jit --target b300,12.1 $DEV_VLLM",
		verdicts: "partial partial", status: 1,
		says: `(?s)b300: _C.abi3.so: 11 of its 69 containers: it is built for sm_100a.*sm_121: _C.abi3.so: 5 of`,
	},
	"vLLM's INT8": {
		args:     "--deep --target t4 $DEV_VLLM",
		verdicts: "partial", status: 1, says: `hollow in every image.*enable_sm75_to_sm80`,
	},
	"cuTENSOR": {
		args:     sixTargets + "$DEV_CUTENSOR/lib/libcutensor.so.2",
		verdicts: "native native native native native native",
	},
	"cuSPARSE": {
		args:     "--target a100@470,a100@525 $DEV_CUSPARSE",
		verdicts: "fail native", status: 1, says: "needs driver 525",
	},
	"CUDA 10.1": {
		args:     "--allow-jit " + sixTargets + "$DEV_CUDA_10_1",
		verdicts: "native partial partial partial partial partial", status: 1, says: "libcublas", mostLines: 20,
	},
	"TensorFlow": {
		args:     sixTargets + "$DEV_TENSORFLOW",
		verdicts: "native native native native jit jit", status: 1, never: "pip install",
	},
	"xformers": {
		args:     "--allow-jit " + sixTargets + "$DEV_XFORMERS",
		verdicts: "fail native native fail native native", status: 1,
	},
	"flash-attn": {
		args:     sixTargets + "$DEV_FLASH_ATTN",
		verdicts: "fail native native native native native", status: 1,
		says: "use a GPU with sm_80", never: "archc run",
	},
	"llama.cpp": {
		args:     sixTargets + "$DEV_LLAMA",
		verdicts: "fail jit native jit jit native", status: 1,
	},
	"llama.cpp on R535": {
		args:     "--target a10@535,a100@535 $DEV_LLAMA",
		verdicts: "fail fail", status: 1, says: `(?s)zstd.*its PTX 8.8`,
	},
	"OpenMM": {
		args:     "--target a100@535,a100@575 $DEV_OPENMM/lib/plugins",
		verdicts: "fail jit", status: 1, says: "NVRTC 12.9, whose PTX needs driver 575",
	},
	"OpenMM on R575": {
		args:     "--target a100@575 $DEV_OPENMM/lib/plugins",
		verdicts: "jit",
	},
	"tiny-cuda-nn": {
		args:     "--target t4,a100,l4,h100 $DEV_TCNN",
		verdicts: "exempt exempt exempt exempt",
	},
	"ONNX Runtime": {
		args:     "--target a100,l4,h100,b200 $DEV_ONNX",
		verdicts: "exempt exempt exempt partial", status: 1, says: "kernel block_sparse_attention",
		never: "for CUDA 12.9", // which is the build that is installed
	},
	"cuFFT, of which some containers are from CUDA 11": {
		args:     "--target a100@470,a100@525 $DEV_CUFFT",
		verdicts: "fail native", status: 1, says: `(?s)needs driver 525.*\n\nfix: [^\n]*\noldest`,
	},
	"cuFINUFFT, which has cuFFT linked in": {args: "--target v100,b200 $DEV_FINUFFT", verdicts: "native native"},
	"Arrow, which has no kernels":          {args: "--target t4,b200 $DEV_ARROW", verdicts: "native native"},
	"UCX, which has none either":           {args: "--target t4,b200 $DEV_UCX", verdicts: "native native"},
	"DALI": {
		args: "--deep --target t4,b200,rtx-5090 $DEV_DALI", verdicts: "native native native", never: "hollow",
	},
	"PyTorch": {
		args: "--deep --target t4,h100 $DEV_TORCH/lib/libtorch_cuda.so", verdicts: "exempt native", never: "hollow",
	},
}

func TestPackages(t *testing.T) {
	for name, c := range packageCases {
		t.Run(name, func(t *testing.T) { testPackage(t, c) })
	}
}

func testPackage(t *testing.T, c packageCase) {
	s := newSandbox(t, "DEV_TOOLS")
	packages := decode[verifyJSON](t, s.try("archc verify --json "+c.args).stdout).Packages
	if len(packages) != 1 || strings.Join(packages[0].Verdicts, " ") != c.verdicts || packages[0].Owner != "conda" {
		t.Errorf("got %+v, want %s", packages, c.verdicts)
	}
	switch r := s.try("archc verify " + c.args); {
	case r.status != c.status:
		t.Errorf("status %d\n%s", r.status, r.stdout)
	case !regexp.MustCompile(c.says).MatchString(r.stdout):
		t.Errorf("nothing matches %s in\n%s", c.says, r.stdout)
	case c.never != "" && strings.Contains(r.stdout, c.never):
		t.Errorf("%q is in\n%s", c.never, r.stdout)
	case c.mostLines > 0 && strings.Count(r.stdout, "\n") > c.mostLines:
		t.Errorf("the report is too long:\n%s", r.stdout)
	}
}

func TestPackagesSlimmed(t *testing.T) {
	type slimJSON struct {
		Edits []struct {
			Before int64 `json:"size_before"`
			After  int64 `json:"size_after"`
		}
	}
	type savingJSON struct {
		Files []struct {
			Saves int64 `json:"prune_saves"`
		}
	}
	for args, most := range map[string]int64{
		"--target t4 $DEV_NCCL/lib/libnccl.so.2":                            55e6,
		"--target a100 $DEV_DGL/lib/python3.11/site-packages/dgl/libdgl.so": 88e6,
	} {
		s := newSandbox(t, "DEV_TOOLS")
		edit := decode[slimJSON](t, s.run("archc slim --json --dry-run --ptx none "+args)).Edits[0]
		saves := decode[savingJSON](t, s.run("archc inspect --json --ptx none "+args)).Files[0].Saves
		if edit.After > most || saves != edit.Before-edit.After {
			t.Errorf("%s: %+v, and inspect would save %d", args, edit, saves)
		}
	}
}

func TestPackagesCosts(t *testing.T) {
	for library, toolkit := range map[string]string{
		"$DEV_VLLM/lib/python3.11/site-packages/vllm/_C.abi3.so": "DEV_TOOLS",
		"$DEV_DGL/lib/python3.11/site-packages/dgl/libdgl.so":    "DEV_TOOLS",
		"$(find $DEV_DALI -name libdali_kernels.so -type f)":     "DEV_CUDA_13_2",
	} {
		s := newSandbox(t, toolkit)
		if n := s.costsAgreeWithCuobjdump(library); n != len(s.dumpedCosts(library)) || n < 1000 {
			t.Errorf("%s: %d kernels were compared", library, n)
		} else {
			t.Logf("%s: %d kernels agree", library, n)
		}
	}
}

func TestPackagesInTheManual(t *testing.T) {
	session := blocks(section("docs/checking.md", "Published packages"), "console")[0]
	newSandbox(t, "DEV_TOOLS").replay("ln -sfn $DEV_VLLM env; ", session)
}

func TestPackagesForWindows(t *testing.T) {
	const want = "ggml-cuda.dll jit:ptx-only jit:ptx-only native jit:ptx-only jit:ptx-only native"
	rows, _ := newSandbox(t, "DEV_TOOLS").verdicts(sixTargets + "$DEV_WINDOWS")
	if len(rows) != 1 || !strings.HasSuffix(rows[0], want) {
		t.Error(rows)
	}
}

func TestPackagesWithGeneratedKernels(t *testing.T) {
	const library = "$DEV_TENSORFLOW/lib/python3.11/site-packages/tensorflow/libtensorflow_cc.so.2"
	isGenerated := func(c inspectedContainer) bool { return c.Section == ".rodata" && len(c.Images) > 1 }
	if n := list.Count(newSandbox(t, "DEV_TOOLS").inspect(library)[0].Containers, isGenerated); n != 1149 {
		t.Errorf("%d of TensorFlow's containers are in .rodata", n)
	}
}

// cuSPARSE has containers for single GPUs. They are no gap in a file that links it, and make up for none of its own.
func TestPackagesLinkedStatically(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.write("k.cu", `extern "C" int cusparseSpMM(); __global__ void own(float *x) { *x = 1; } auto f = cusparseSpMM;`)
	const build = "nvcc -arch=sm_86 -shared -Xcompiler -fPIC k.cu -o libk.so -Xlinker --exclude-libs,ALL,-s " +
		"-L$DEV_STATIC/targets/x86_64-linux/lib -lcusparse_static -lculibos"
	s.run(build)
	if rows, _ := s.verdicts("--target a10,t4 libk.so"); rows[0] != "libk.so native fail:no-image" {
		t.Error(rows)
	}
	s.run("archc run --target t4,h100 -- " + build)
}

func TestPackagesThatCompileAtRunTime(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	r := s.try("archc doctor --target a100@535 --python $DEV_OPENMM")
	if r.status != 1 || !strings.Contains(r.stdout, "problem: openmm 8.6.0 will not run") {
		t.Errorf("%+v", r)
	}
	s.run("archc doctor --target a100@575 --python $DEV_OPENMM")
	r = s.try("cp $DEV_OPENMM/lib/plugins/libOpenMMCUDA.so .; archc verify --target a100 libOpenMMCUDA.so")
	if r.status != 1 || !strings.Contains(r.stdout, "at run time") || strings.Contains(r.stdout, "CUDA turned on") {
		t.Errorf("alone: %+v", r)
	}
}

func TestPackagesRepaired(t *testing.T) {
	t.Run("a10@535", func(t *testing.T) { testLlamaRepaired(t, "a10@535") })
	t.Run("a100@535", func(t *testing.T) { testLlamaRepaired(t, "a100@535", "sm_80") })
}

func testLlamaRepaired(t *testing.T, target string, added ...string) {
	type repairJSON struct {
		Edits []struct {
			Path, Output string
			Added        []string
			Assembled    int `json:"images_assembled"`
		}
	}
	s := newSandbox(t, "DEV_TOOLS")
	flag := "--target " + target
	if before, _ := s.verdicts(flag + " $DEV_LLAMA"); !strings.Contains(before[0], " fail:") {
		t.Errorf("before: %v", before)
	}
	edit := decode[repairJSON](t, s.run("archc repair --json "+flag+" $DEV_LLAMA -o repaired")).Edits[0]
	after, status := s.verdicts(flag + " --deep repaired")
	if status != 0 || !strings.HasSuffix(after[0], " native") || !slices.Equal(edit.Added, added) {
		t.Errorf("after %+v: %v", edit, after)
	}
	if len(dumpedImages(t, s.path(edit.Output))) != len(dumpedImages(t, edit.Path))+edit.Assembled {
		t.Error("cuobjdump counts other images")
	}
}
