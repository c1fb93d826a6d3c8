//go:build published

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// ptxCompiler is the name of a driver's compiler, up to the driver's version.
const ptxCompiler = "libnvidia-ptxjitcompiler.so."

// TestDriversTakeThePTXThatTheTableSays asks each driver's own compiler, for the version before and after its newest.
// Debian's non-free packages of older drivers count too, if they are installed or unpacked under DEV_MORE_DRIVERS.
func TestDriversTakeThePTXThatTheTableSays(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.run("gcc $TESTDATA/gpu-kit/jit.c -ldl -o jit")
	for _, library := range s.driversLibraries(ptxCompiler) {
		s.checkPTXCompiler(library)
	}
}

// driversLibraries finds a library in each driver, by its name up to the version.
func (s *sandbox) driversLibraries(name string) []string {
	folders := "$DEV_DRIVER_575 $DEV_DRIVER_590 $DEV_DRIVER_595"
	for _, folder := range []string{"/usr/lib/x86_64-linux-gnu/nvidia", os.Getenv("DEV_MORE_DRIVERS")} {
		if files.IsDir(folder) {
			folders += " " + text.Quote(folder)
		}
	}
	libraries := strings.Fields(s.run("find " + folders + " -type f -name '" + name + "*'"))
	if len(libraries) < 3 {
		s.t.Fatalf("only %v", libraries)
	}
	return libraries
}

// checkPTXCompiler gives a driver's compiler the PTX version of every toolkit.
func (s *sandbox) checkPTXCompiler(library string) {
	driver := must(archdb.ParseDriver(strings.TrimPrefix(filepath.Base(library), ptxCompiler)))
	var newest archdb.ISA
	for version := archdb.NewCUDA(10, 0); version <= archdb.NewestToolkit(); version++ {
		if !version.Known() {
			continue
		}
		isa := version.Info().ISA
		status := s.try(fmt.Sprintf("./jit %s %s", text.Quote(library), isa)).status
		isTaken := status == 0
		isPromised := driver.Meets(archdb.NeedOfPTX(isa)) == archdb.Yes
		if status > 1 || isTaken != isPromised {
			s.t.Errorf("%s ends with %d on PTX %s, and archc promises it: %v", driver, status, isa, isPromised)
		}
		if isTaken {
			newest = isa
		}
	}
	s.t.Logf("%s takes PTX up to %s", driver, newest)
}

// TestDriversHaveTheFunctionsThatTheTableSays holds each function of the newest driver against the older ones.
func TestDriversHaveTheFunctionsThatTheTableSays(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	exports := func(library string) []string {
		return strings.Fields(s.run("nm -D --defined-only " + library + " | grep -o ' cu[A-Z].*'"))
	}
	newest := exports("$DEV_DRIVER_595/cuda-compat/libcuda.so.1")
	for _, library := range s.driversLibraries("libcuda.so.") {
		driver := must(archdb.ParseDriver(strings.TrimPrefix(filepath.Base(library), "libcuda.so.")))
		has := list.Set(exports(text.Quote(library)))
		for _, name := range newest {
			if isPromised := driver.Meets(archdb.NeedOfFunction(name)) == archdb.Yes; isPromised != has[name] {
				t.Errorf("%s has %s: %v, and archc promises it: %v", driver, name, has[name], isPromised)
			}
		}
		t.Logf("%s has %d functions", driver, len(has))
	}
}

const withCompat = "LD_LIBRARY_PATH=$DEV_DRIVER_575/cuda-compat "

func TestDriversUnderCompat(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.run("nvcc -c $TESTDATA/sources/k.cu -arch=compute_75")
	for _, c := range []struct {
		gpu, env string
		status   int
	}{
		{gpu: "Tesla T4, 535.104.05, 7.5", status: 1},
		{gpu: "Tesla T4, 535.104.05, 7.5", env: withCompat, status: 0},
		{gpu: "NVIDIA GeForce RTX 2080, 535.104.05, 7.5", env: withCompat, status: 1},
	} {
		r := s.try("PATH=" + s.showGPU(c.gpu) + ":$PATH " + c.env + "archc verify --allow-jit k.o")
		if r.status != c.status {
			t.Errorf("%+v: %+v", c, r)
		}
	}
}

func TestDriversKit(t *testing.T) {
	s := newSandbox(t, "DEV_TOOLS")
	s.provide(toolkits...) // gpukit reads their variables
	if err := goCommand("run", "./cmd/gpukit", s.path("kit")); err != nil {
		t.Fatal(err)
	}
	if size := decode[int](t, s.run("du -sb kit | cut -f1")); size >= 30e6 {
		t.Errorf("the kit has %d bytes", size)
	}
	needs := s.run(`find kit -type f ! -name libcudart.so.13 | xargs readelf -d 2>/dev/null |
		grep -o 'Shared library: .*' | grep -vE 'lib(c|m|dl|rt|pthread|cudart|visionops)\.so|ld-linux' || true`)
	if needs != "" {
		t.Errorf("it needs more than a driver:\n%s", needs)
	}
	for _, driver := range []string{"", withCompat} {
		if r := s.try(driver + "kit/check"); r.status != 2 || !strings.Contains(r.stderr, "there is no GPU") {
			t.Errorf("%q: %+v", driver, r)
		}
	}
	// Every file loads, and gets as far as asking for the driver.
	s.run(`cd kit
		for probe in probes/*; do
			(LD_LIBRARY_PATH=lib ./launch $probe || true) | grep 'driver version is insufficient'
		done
		for ops in ops/*; do (LD_LIBRARY_PATH=lib:$ops $ops/visionops_check || true) | grep 'no GPU'; done`)
	if edited := s.run("archc inspect kit/probes | grep -c 'edited by'"); edited != "6\n" {
		t.Errorf("the probes have had %s edits", edited)
	}
	s.checkKitOnFakeH100()
}

// fakeH100 is a kit's launcher that runs what NVIDIA's documents say that an H100 with CUDA 12.9 runs, and $ALSO.
const fakeH100 = `#!/bin/sh
test $# = 0 && echo "9.0 12.9 Pretend H100" && exit
case $(basename "$1" .so) in
  sm_90 | sm_90a | lz4 | zstd | linked | slimmed* | repacked | repaired | relinked | $ALSO) exit 0 ;;
  compute_89 | compute_90 | compute_90a | old-ptx | unlinked) test -z "$CUDA_DISABLE_PTX_JIT" && exit 0 ;;
esac
echo "no kernel image"
exit 1
`

func (s *sandbox) checkKitOnFakeH100() {
	s.write("kit/launch", fakeH100)
	s.write("kit/ops/plain/visionops_check", "#!/bin/sh\nexit 1\n")
	s.write("kit/ops/archc/visionops_check", "#!/bin/sh\n")
	if out := s.run("ALSO=none kit/check"); strings.Count(out, "agrees") < 29 || strings.Contains(out, "no claim") {
		s.t.Error(out)
	}
	falseAlarm := regexp.MustCompile(`a hollow kernel .* partial +ran +FALSE ALARM`)
	if r := s.try("ALSO=hollow kit/check"); r.status != 1 || !falseAlarm.MatchString(r.stdout) {
		s.t.Errorf("%+v", r)
	}
}
