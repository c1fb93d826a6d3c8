//go:build torch

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zip"

	"archc/internal/record"
	"archc/internal/text"
)

// inTurn measures lines in turn, several times over, and returns the median cost of each.
func (s *sandbox) inTurn(rounds int, lines ...string) []cost {
	samples := make([][]cost, len(lines))
	for range rounds {
		for i, line := range lines {
			samples[i] = append(samples[i], s.measure(line))
		}
	}
	medians := make([]cost, len(lines))
	for i, costs := range samples {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
		medians[i] = costs[rounds/2]
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
		medians[i].cpu = costs[rounds/2].cpu
	}
	return medians
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

const torchFlags = "-std=c++17 -O3 --expt-relaxed-constexpr -Xcompiler -fPIC -I${DEV_TORCH}/include"

// BenchmarkOverhead gives the shim nothing to gain: one CPU, and a line that has its target already. A compile
// varies by more than the shim adds, so each run is compared with the time of its own steps. The pipeline
// stands in for nvcc's driver, whose time, that of a dry run, is taken off.
func BenchmarkOverhead(b *testing.B) {
	const rounds, line = 11, "nvcc -c $TESTDATA/sources/k.cu -arch=sm_75 -MD"
	s := newSandbox(b, "DEV_TOOLS")
	shim := strings.TrimSpace(s.run("archc home --target t4 --jobs 1 2>/dev/null")) + "/bin/"
	peers := s.inTurn(rounds, "exec /bin/true", "exec "+line+" --dryrun", "exec "+line)
	b.ReportMetric(peers[2].wall.Seconds()*1000, "nvcc-ms")
	for name, mode := range map[string]struct {
		pipeline bool
		besides  cost
	}{"added-ms": {true, peers[1]}, "added-without-pipeline-ms": {false, peers[0]}} {
		var added []float64
		for range rounds {
			s.write("journal", "")
			seconds := (s.measure(fmt.Sprint("ARCHC_JOURNAL=journal ARCHC_PIPELINE=", mode.pipeline, " exec ", shim, line)).wall - mode.besides.wall).Seconds()
			for _, step := range record.Journal(filepath.Join(s.dir, "journal"))[0].Steps {
				seconds -= step.Seconds
			}
			added = append(added, seconds*1000)
		}
		slices.Sort(added)
		b.ReportMetric(added[rounds/2], name)
	}
}

func BenchmarkCompile(b *testing.B) {
	const cold = `export SCCACHE_DIR=$(mktemp -d) SCCACHE_SERVER_UDS=$(mktemp -u -p /tmp); SCCACHE_START_SERVER=1 SCCACHE_NO_DAEMON=1 sccache >/dev/null &
		until test -S $SCCACHE_SERVER_UDS; do sleep 0.01; done; trap 'sccache --stop-server; wait; rm -f $SCCACHE_SERVER_UDS' EXIT; `
	for _, input := range []struct{ name, objects string }{
		{"light", "nms.o"}, {"aten", "aten.o"}, {"project", "nms.o sigmoid_focal_loss.o deform_conv.o torch_ops.o"},
	} {
		for _, archs := range [][]string{{"80"}, eightArchs} {
			b.Run(fmt.Sprint(input.name, "/", len(archs)), func(b *testing.B) {
				s := newSandbox(b, "DEV_TORCH")
				flags := torchFlags + gencodes(archs...)
				s.write("Makefile", "VPATH = $(TESTDATA)/bench:$(TESTDATA)/visionops/csrc\n%.o: %.cu\n\t$(WITH) "+flags+" -c $< -o $@\n%.o: %.cpp\n\tg++ -std=c++17 -fPIC "+
					"-I${DEV_TORCH}/include -I${DEV_TORCH}/include/python3.13 -I${DEV_TORCH}/targets/x86_64-linux/include -c $< -o $@\n")
				build := func(with string) string {
					return fmt.Sprintf("make -B -j%d %s WITH=%q", runtime.NumCPU(), input.objects, with)
				}
				c := s.inTurn(3, build("nvcc"), build(fmt.Sprint("nvcc --threads ", runtime.NumCPU())), cold+build("sccache nvcc"),
					"export ARCHC_JOURNAL=$PWD/journal ARCHC_TARGETS="+strings.Join(archs, ",")+"; : >journal; "+build("archc nvcc"))
				b.Logf("\nserial   %s\nthreads  %s\nsccache  %s\narchc    %s", c[0], c[1], c[2], c[3])
				b.ReportMetric(ratio(c[0].wall, c[3].wall), "x-serial")
				b.ReportMetric(ratio(c[1].wall, c[3].wall), "x-threads")
				b.ReportMetric(ratio(c[2].wall, c[3].wall), "x-sccache")
				b.ReportMetric(ratio(c[3].wall, c[3].cpu)*float64(runtime.NumCPU()), "wall/(cpu/cores)")
				for _, cores := range []int{8, 64} {
					b.ReportMetric(simulate(record.Journal(filepath.Join(s.dir, "journal")), cores, 0), fmt.Sprintf("simulated-%d-cores-s", cores))
				}
			})
		}
	}
}

// peak returns the most memory that a command held, in MB. Its parent is small, as a child starts with that.
func (s *sandbox) peak(line string) float64 {
	var kB float64
	_, _ = fmt.Sscan(s.run(`python -S -c 'import os, sys; print(os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", "exec >/dev/null " + sys.argv[1]], os.environ), 0)[2].ru_maxrss)' `+text.Quote(line)), &kB)
	return kB / 1000
}

func BenchmarkVerify(b *testing.B) {
	const verify = "archc verify --target t4,a100,h100 "
	library := tool(b, "DEV_TORCH") + "/lib/libtorch_cuda.so"
	b.Run("libtorch", func(b *testing.B) {
		s := newSandbox(b, "DEV_TOOLS")
		s.run("cat " + library + " >/dev/null")
		peer, own := s.inTurn(3, "exec cuobjdump -lelf -lptx "+library)[0], s.inTurn(21, "exec "+verify+library)[0]
		b.Logf("\ncuobjdump %s\narchc     %v", peer, own.wall)
		b.ReportMetric(ratio(peer.wall, own.wall), "x-cuobjdump")
		b.ReportMetric(s.peak(verify+library), "MB")
	})
	b.Run("vllm", func(b *testing.B) {
		s := newSandbox(b, "DEV_TOOLS")
		libraries := strings.Fields(s.run("find " + tool(b, "DEV_VLLM") + " -name '*_C.abi3.so'"))
		all := strings.Join(libraries, " ")
		s.run("cat " + all + " >/dev/null")
		own := "archc verify --target t4,a100,l4,h100,b200,rtx-5090 " + all
		c := s.inTurn(11, "for library in "+all+"; do cuobjdump -lelf -lptx $library; done", own+" || test $? = 1", own+" --json || test $? = 1")
		b.Logf("\ncuobjdump %s\narchc     %v\n--json    %v", c[0], c[1].wall, c[2].wall)
		b.ReportMetric(ratio(c[0].wall, c[1].wall), "x-cuobjdump")
		b.ReportMetric(ratio(c[0].wall, c[2].wall), "x-cuobjdump-json")
		b.ReportMetric(s.peak(own), "MB")
	})
	b.Run("wheel", func(b *testing.B) {
		s := newSandbox(b, "DEV_TOOLS")
		file, source := must(os.Create(filepath.Join(s.dir, "torch.whl"))), must(os.Open(library))
		wheel := zip.NewWriter(file)
		must(io.Copy(must(wheel.Create("torch/lib/libtorch_cuda.so")), source))
		must(0, errors.Join(wheel.Close(), file.Close(), source.Close()))
		c := s.inTurn(3, "unzip -t torch.whl", verify+"torch.whl")
		b.Logf("\nunzip -t %s\narchc    %s", c[0], c[1])
		b.ReportMetric(ratio(c[1].wall, c[0].wall), "time/unzip")
		b.ReportMetric(s.peak(verify+"torch.whl"), "MB")
	})
	b.Run("files", func(b *testing.B) {
		s := newSandbox(b, "DEV_TOOLS")
		s.run("nvcc -c $TESTDATA/sources/k.cu -arch=all-major -gencode arch=compute_75,code=sm_75")
		for folder, n := range map[string]int{"few": 1000, "many": 10000} {
			for i := range n {
				s.write(fmt.Sprintf("%s/%d/%d.o", folder, i%50, i), s.read("k.o"))
			}
		}
		c := s.inTurn(5, verify+"few", verify+"many")
		b.Logf("\n1,000 files  %s\n10,000 files %s", c[0], c[1])
		b.ReportMetric(ratio(c[1].wall, c[0].wall), "time-for-10x")
	})
	b.Run("doctor", func(b *testing.B) {
		b.ReportMetric(newSandbox(b, "DEV_TORCH").inTurn(5, "archc doctor --target t4")[0].wall.Seconds(), "s")
	})
	b.Run("environment", func(b *testing.B) {
		b.ReportMetric(newSandbox(b, "DEV_TORCH").inTurn(3, verify+"--python python")[0].wall.Seconds(), "s")
	})
}

// BenchmarkMemory starts sixteen heavy compiles at once, with CPUs enough for all.
func BenchmarkMemory(b *testing.B) {
	const budget = 4e9
	c := newSandbox(b, "DEV_TORCH").atOnce(16, "4GB", torchFlags+" $TESTDATA/bench/aten.cu")
	b.Log(c)
	if b.ReportMetric(float64(c.together)/1e6, "peak-MB"); c.together > budget {
		b.Errorf("the compiles held %d bytes at once", c.together)
	}
}
