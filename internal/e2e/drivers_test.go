//go:build published

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// TestDriversTakeThePTXThatTheTableSays asks each driver's own compiler, for the version before and after its newest.
// Debian's non-free packages of older drivers count too, if they are installed or unpacked under DEV_MORE_DRIVERS.
func TestDriversTakeThePTXThatTheTableSays(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.run("gcc $TESTDATA/gpu-kit/jit.c -ldl -o jit")
	const name = "libnvidia-ptxjitcompiler.so."
	folders := []string{tool(t, "DEV_DRIVER_575"), tool(t, "DEV_DRIVER_590"), tool(t, "DEV_DRIVER_595"), "/usr/lib/x86_64-linux-gnu/nvidia", os.Getenv("DEV_MORE_DRIVERS")}
	libraries := strings.Fields(s.run("find " + strings.Join(list.Map(list.Filter(folders, files.IsDir), text.Quote), " ") + " -type f -name '" + name + "*'"))
	if len(libraries) < 3 {
		t.Fatalf("only %v", libraries)
	}
	for _, library := range libraries {
		driver := must(archdb.ParseDriver(strings.TrimPrefix(filepath.Base(library), name)))
		var newest archdb.ISA
		for v := archdb.NewCUDA(10, 0); v <= archdb.NewestToolkit(); v++ {
			if !v.Known() {
				continue
			}
			isa := v.Info().ISA
			r := s.try(fmt.Sprintf("./jit %s %s", text.Quote(library), isa))
			if promised := driver.Meets(archdb.NeedOfPTX(isa)) == archdb.Yes; r.status > 1 || promised != (r.status == 0) {
				t.Errorf("%s ends with %d on PTX %s, and archc says that it takes it: %v", driver, r.status, isa, promised)
			}
			if r.status == 0 {
				newest = isa
			}
		}
		t.Logf("%s takes PTX up to %s", driver, newest)
	}
}

func TestDriversUnderCompat(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.run("nvcc -c $TESTDATA/sources/k.cu -arch=compute_75")
	const compat = "LD_LIBRARY_PATH=$DEV_DRIVER_575/cuda-compat "
	for _, c := range []struct {
		gpu, env string
		status   int
	}{{"Tesla T4, 535.104.05, 7.5", "", 1}, {"Tesla T4, 535.104.05, 7.5", compat, 0}, {"NVIDIA GeForce RTX 2080, 535.104.05, 7.5", compat, 1}} {
		if r := s.try("PATH=" + s.showGPU(c.gpu) + ":$PATH " + c.env + "archc verify --allow-jit k.o"); r.status != c.status {
			t.Errorf("%+v: %+v", c, r)
		}
	}
}

// pretendH100 stands in for the GPU: it runs what NVIDIA's documents say that an H100 with CUDA 12.9 runs.
const pretendH100 = `#!/bin/sh
test $# = 0 && echo "9.0 12.9 Pretend H100" && exit
case $(basename "$1" .so) in
  sm_90 | sm_90a | lz4 | zstd | linked | slimmed* | repacked | repaired | relinked | $ALSO) exit 0 ;;
  compute_89 | compute_90 | compute_90a | old-ptx | unlinked) test -z "$CUDA_DISABLE_PTX_JIT" && exit 0 ;;
esac
echo "no kernel image"
exit 1
`

func TestDriversKit(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	makeKit := exec.Command("go", "run", "archc/cmd/gpukit", filepath.Join(s.dir, "kit"))
	makeKit.Dir = "../.."
	if said, err := makeKit.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", makeKit, err, said)
	}
	if size := must(strconv.Atoi(strings.Fields(s.run("du -sb kit"))[0])); size >= 30e6 {
		t.Errorf("the kit has %d bytes", size)
	}
	if needs := s.run(`find kit -type f ! -name libcudart.so.13 | xargs readelf -d 2>/dev/null | grep -o 'Shared library: .*' | grep -vE 'lib(c|m|dl|rt|pthread|cudart|visionops)\.so|ld-linux' || true`); needs != "" {
		t.Errorf("it needs more than a driver:\n%s", needs)
	}
	for _, driver := range []string{"", "LD_LIBRARY_PATH=$DEV_DRIVER_575/cuda-compat "} {
		if r := s.try(driver + "kit/check"); r.status != 2 || !strings.Contains(r.stderr, "there is no GPU") {
			t.Errorf("%q: %+v", driver, r)
		}
	}
	// Every file loads, and gets as far as asking for the driver.
	s.run(`cd kit; for probe in probes/*; do (LD_LIBRARY_PATH=lib ./launch $probe || true) | grep 'driver version is insufficient'; done
		for ops in ops/*; do (LD_LIBRARY_PATH=lib:$ops $ops/visionops_check || true) | grep 'no GPU'; done`)

	if edited := s.run("archc inspect kit/probes | grep -c 'edited by'"); edited != "6\n" {
		t.Errorf("the probes have had %s edits", edited)
	}

	s.write("kit/launch", pretendH100)
	s.write("kit/ops/plain/visionops_check", "#!/bin/sh\nexit 1\n")
	s.write("kit/ops/archc/visionops_check", "#!/bin/sh\n")
	if out := s.run("ALSO=none kit/check"); strings.Count(out, "agrees") < 29 || strings.Contains(out, "no claim") {
		t.Error(out)
	}
	if r := s.try("ALSO=hollow kit/check"); r.status != 1 || !regexp.MustCompile(`a hollow kernel .* partial +ran +FALSE ALARM`).MatchString(r.stdout) {
		t.Errorf("%+v", r)
	}
}
