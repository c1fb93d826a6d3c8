//go:build torch

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"archc/internal/list"
	"archc/internal/verify"
)

func TestTorchScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "scripts/torch/*", "DEV_TORCH")
}

func TestTorchLibrariesAgreeWithCuobjdump(t *testing.T) {
	t.Parallel()
	if n := agreeWithCuobjdump(newSandbox(t, "DEV_TORCH"), "--python python"); n < 20 {
		t.Errorf("only %d libraries were compared", n)
	}
}

// The two gaps in a healthy PyTorch are real: cuobjdump sees them too.
func TestTorchEnvironmentPasses(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TORCH")
	rows, status := s.verdicts("--target t4,a100,h100 --python python")
	gaps := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.HasSuffix(row, " native native native") })
	want := "[/lib/libcufile.so native native exempt:as-shipped /lib/libtorch_cuda.so exempt:as-shipped native native]"
	if got := strings.ReplaceAll(fmt.Sprint(gaps), tool(t, "DEV_TORCH"), ""); status != 0 || got != want {
		t.Errorf("status %d: %s", status, got)
	}
	if images := witness(t, tool(t, "DEV_TORCH")+"/lib/libcufile.so"); slices.Contains(images, "sm_90") {
		t.Errorf("cuFile has %v", images)
	}
}

func TestTorchFastCorpus(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TORCH")
	s.sameAsNVCC("true", corpusLine+torchFlags+" -fatbin $TESTDATA/fast/gpu_kernel.cu"+gencodes(eightArchs...), "used: 7 trimmed")
	if records := s.run("cat .archc/*.record"); strings.Contains(records, "hollow") {
		t.Errorf("ATen launches its widest kernels only where they have a body, so they are no gap: %s", records)
	}
}

func TestTorchMax(t *testing.T) {
	t.Parallel()
	line := corpusLine + torchFlags + " -c $TESTDATA/bench/aten.cu" + gencodes("80")
	if did, r := newSandbox(t, "DEV_TORCH").underFast("check", line); did != "same: 1 trimmed; max same" {
		t.Error(did, r.stderr)
	}
}

// TestTorchReadme types the README's commands in an environment with a wrongly built package, and compares what
// they print.
func TestTorchReadme(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TORCH")
	s.dist()
	enter := "PATH=$PWD/venv/bin:" + s.showGPU("Tesla T4, 575.57.08, 7.5") + ":$PATH; export PIP_NO_INDEX=1; "
	s.run(`python -m venv --system-site-packages --without-pip venv; printf "#!$PWD/venv/bin/python\nimport sys, pip\nsys.exit(pip.main())\n" >venv/bin/pip
		chmod +x venv/bin/pip; mkdir src; cp -r $TESTDATA/visionops src; rm -rf src/visionops/build
		` + enter + `CONDA_PREFIX=$DEV_TORCH pip install --no-build-isolation src/visionops; rm -r src/visionops/build/lib*`)
	s.run(enter + strings.TrimPrefix(blocks(section("README.md", "Install"), "sh")[0], "./dev dist\n"))
	s.replay(enter, strings.ReplaceAll(blocks(section("README.md", "If you have the error now"), "console")[0], " /src/", " "+s.dir+"/src/"))
	s.run(enter + "test $(command -v archc) = $PWD/venv/bin/archc; archc doctor; python -c 'import torch, visionops; torch.ops.visionops.nms'")
	s.replay(enter+s.copySample(), blocks(section("README.md", "Build with pip"), "console")[0])
}

// TestTorchSlimmed imports PyTorch with its library slimmed, and holds what then registers against the original's.
func TestTorchSlimmed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TORCH")
	s.run(`gcc -shared -fPIC $TESTDATA/edit/registration.c -ldl -o registration.so
		archc slim --target h100 --ptx none $DEV_TORCH/lib/libtorch_cuda.so -o slim/`)
	if size, was := s.size("slim/libtorch_cuda.so"), must(os.Stat(tool(t, "DEV_TORCH")+"/lib/libtorch_cuda.so")).Size(); size > was/6 {
		t.Errorf("it has %d of its %d bytes", size, was)
	}
	// A library that is preloaded stands for any other of its name.
	maps := s.run(`REGISTERED=$PWD/registered.fatbin LD_LIBRARY_PATH=$DEV_TORCH/lib LD_PRELOAD="$PWD/registration.so $PWD/slim/libtorch_cuda.so" python -c '
import torch
assert torch.ones(3).sum() == 3 and torch._C._dispatch_has_kernel_for_dispatch_key("aten::add.Tensor", "CUDA")
print(open("/proc/self/maps").read())'`)
	if strings.Count(maps, "/libtorch_cuda.so") != strings.Count(maps, "/slim/libtorch_cuda.so") {
		t.Fatal("the original was loaded too")
	}
	// Each container is known by the sizes of its images for an H100.
	containers := func(path string) map[string]int {
		counts := map[string]int{}
		for _, c := range decode[verify.InventoryJSON](t, s.run("archc inspect --json "+path)).Files[0].Containers {
			counts[fmt.Sprint(list.Filter(c.Images, func(img verify.ImageInventory) bool { return strings.HasPrefix(img.Name, "sm_90") }))]++
		}
		return counts
	}
	registered := containers("registered.fatbin")
	for container, n := range containers("$DEV_TORCH/lib/libtorch_cuda.so") {
		if registered[container] < n {
			t.Errorf("%s does not register", container)
		}
	}
}
