//go:build torch

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"archc/internal/list"
	"archc/internal/record"
)

const (
	benchLine = "nvcc " + torchFlags + " -I${DEV_TORCH}/include/python3.13 -I${DEV_TORCH}/include/torch/csrc/api/include -c $TESTDATA/"
	journaled = "export ARCHC_TARGETS=80 ARCHC_PTX=none ARCHC_FAST=%s ARCHC_JOURNAL=$PWD/%[1]s.journal; : >$ARCHC_JOURNAL; "
)

func (s *sandbox) journal(level string) []record.Event {
	return record.Journal(filepath.Join(s.dir, level+".journal"))
}

// profile fails unless a level made nvcc's fatbin of trimmed source, and returns the CPU seconds of each tool in its last run.
func (s *sandbox) profile(level string) string {
	s.run("cmp <(readelf -x .nv_fatbin plain.o) <(readelf -x .nv_fatbin " + level + ".o)")
	event, seconds := s.journal(level)[0], map[string]float64{}
	if event.Fast[0].Outcome != record.Used {
		s.t.Fatalf("%+v", event.Fast)
	}
	for _, step := range event.Steps {
		seconds[strings.Fields(step.Name)[0]] += step.CPU
	}
	return strings.Join(list.Map(slices.Sorted(maps.Keys(seconds)), func(tool string) string { return fmt.Sprintf("%s %.1f", tool, seconds[tool]) }), ", ")
}

// BenchmarkMax is the everyday build: one architecture, and a compile on every core.
func BenchmarkMax(b *testing.B) {
	for _, name := range []string{"aten", "extension"} {
		b.Run(name, func(b *testing.B) {
			s, line := newSandbox(b, "DEV_TORCH"), benchLine+"bench/"+name+".cu"+gencodes("80")
			onEveryCore := func(line, object string) string {
				return fmt.Sprintf("seq %d | xargs -P0 -I@ %s -o @.o; mv 1.o %s", runtime.NumCPU(), line, object)
			}
			c := s.inTurn(3, onEveryCore(line, "plain.o"), fmt.Sprintf(journaled, "false")+onEveryCore("archc "+line, "false.o"),
				fmt.Sprintf(journaled, "max")+onEveryCore("archc "+line, "max.o"))
			b.Logf("\nnvcc    %s\ndefault %s\nmax     %s\n%s", c[0], c[1], c[2], s.profile("max"))
			b.ReportMetric(ratio(c[0].cpu, c[1].cpu), "default-x-less-cpu")
			b.ReportMetric(ratio(c[0].cpu, c[2].cpu), "x-less-cpu")
			b.ReportMetric(ratio(c[0].wall, c[2].wall), "x-less-wall")
		})
	}
}

// BenchmarkFast compares CPU time at eight architectures. Where `fast` steps aside, its peer is the pipeline without it.
func BenchmarkFast(b *testing.B) {
	at := func(level, line string) string {
		return fmt.Sprintf(journaled, level) + "archc " + line + " -o " + level + ".o"
	}
	for _, source := range []struct {
		name   string
		rounds int
	}{{"aten", 3}, {"extension", 1}} { // a round of the second takes over 20 minutes
		b.Run(source.name, func(b *testing.B) {
			s, line := newSandbox(b, "DEV_TORCH"), benchLine+"bench/"+source.name+".cu"+gencodes(eightArchs...)
			c := s.inTurn(source.rounds, fmt.Sprint(line, " -o plain.o --threads ", runtime.NumCPU()), at("true", line), at("max", line))
			b.Logf("\nthreads %s\ntrue    %s\n%s\nmax     %s\n%s", c[0], c[1], s.profile("true"), c[2], s.profile("max"))
			b.ReportMetric(ratio(c[0].cpu, c[1].cpu), "x-less-cpu")
			b.ReportMetric(ratio(c[0].cpu, c[2].cpu), "max-x-less-cpu")
		})
	}
	b.Run("aside", func(b *testing.B) {
		s, line := newSandbox(b, "DEV_TORCH"), benchLine+"visionops/csrc/nms.cu"+gencodes("75", "80", "90")
		c := s.inTurn(15, at("false", line), at("true", line), at("max", line))
		for i, level := range []string{"true", "max"} {
			if did := s.journal(level)[0].Fast[0]; did.Outcome != record.SteppedAside {
				b.Fatalf("%+v", did)
			}
			b.ReportMetric(ratio(c[i+1].cpu, c[0].cpu), level+"-cpu/without")
		}
	})
}
