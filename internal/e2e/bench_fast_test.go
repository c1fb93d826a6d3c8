package e2e

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// benchLine is a compile that goes on with a path in testdata.
const benchLine = "nvcc " + torchFlags +
	" -I${DEV_TORCH}/include/python3.13 -I${DEV_TORCH}/include/torch/csrc/api/include -c $TESTDATA/"

// atLevel starts a line of shell that compiles at a level of `fast`, with a new journal named for the level.
func atLevel(level string) string {
	return "export ARCHC_TARGETS=80 ARCHC_PTX=none ARCHC_FAST=" + level +
		" ARCHC_JOURNAL=$PWD/" + level + ".journal; : >$ARCHC_JOURNAL; "
}

// profile fails unless a level made nvcc's fatbin of trimmed source. It returns each program's CPU seconds in the
// level's last run.
func (s *sandbox) profile(level string) string {
	s.run("cmp <(readelf -x .nv_fatbin plain.o) <(readelf -x .nv_fatbin " + level + ".o)")
	event := s.journal(level + ".journal")[0]
	if event.Fast[0].Outcome != "used" {
		s.t.Fatal(event.Fast)
	}
	seconds := map[string]float64{}
	for _, step := range event.Steps {
		seconds[step.program()] += step.CPU
	}
	var parts []string
	for _, program := range slices.Sorted(maps.Keys(seconds)) {
		parts = append(parts, fmt.Sprintf("%s %.1f", program, seconds[program]))
	}
	return strings.Join(parts, ", ")
}

// BenchmarkMax is the everyday build: one architecture, and a compile on every core.
func BenchmarkMax(b *testing.B) {
	onEveryCore := func(line, object string) string {
		return fmt.Sprintf("seq %d | xargs -P0 -I@ %s -o @.o; mv 1.o %s", runtime.NumCPU(), line, object)
	}
	for _, name := range []string{"aten", "extension"} {
		b.Run(name, func(b *testing.B) {
			s := newSandbox(b, "DEV_TORCH")
			line := benchLine + "bench/" + name + ".cu" + gencodes("80")
			costs := s.inTurn(3,
				onEveryCore(line, "plain.o"),
				atLevel("false")+onEveryCore("archc "+line, "false.o"),
				atLevel("max")+onEveryCore("archc "+line, "max.o"))
			plain, byDefault, atMax := costs[0], costs[1], costs[2]
			b.Logf("\nnvcc    %s\ndefault %s\nmax     %s\n%s", plain, byDefault, atMax, s.profile("max"))
			b.ReportMetric(ratio(plain.cpu, byDefault.cpu), "default-x-less-cpu")
			b.ReportMetric(ratio(plain.cpu, atMax.cpu), "x-less-cpu")
			b.ReportMetric(ratio(plain.wall, atMax.wall), "x-less-wall")
		})
	}
}

// BenchmarkFast compares CPU time at eight architectures.
func BenchmarkFast(b *testing.B) {
	b.Run("aten", func(b *testing.B) { benchFast(b, "aten.cu", 3) })
	b.Run("extension", func(b *testing.B) { benchFast(b, "extension.cu", 1) }) // a round takes over 20 minutes
	b.Run("aside", benchSteppingAside)
}

func compileAtLevel(level, line string) string {
	return atLevel(level) + "archc " + line + " -o " + level + ".o"
}

func benchFast(b *testing.B, source string, rounds int) {
	s := newSandbox(b, "DEV_TORCH")
	line := benchLine + "bench/" + source + gencodes(eightArchs...)
	costs := s.inTurn(rounds,
		fmt.Sprint(line, " -o plain.o --threads ", runtime.NumCPU()),
		compileAtLevel("true", line),
		compileAtLevel("max", line))
	threads, atTrue, atMax := costs[0], costs[1], costs[2]
	b.Logf("\nthreads %s\ntrue    %s\n%s\nmax     %s\n%s", threads, atTrue, s.profile("true"), atMax, s.profile("max"))
	b.ReportMetric(ratio(threads.cpu, atTrue.cpu), "x-less-cpu")
	b.ReportMetric(ratio(threads.cpu, atMax.cpu), "max-x-less-cpu")
}

// benchSteppingAside takes a source that `fast` leaves alone. Its peer is the pipeline without `fast`.
func benchSteppingAside(b *testing.B) {
	s := newSandbox(b, "DEV_TORCH")
	line := benchLine + "visionops/csrc/nms.cu" + gencodes("75", "80", "90")
	costs := s.inTurn(15, compileAtLevel("false", line), compileAtLevel("true", line), compileAtLevel("max", line))
	for level, c := range map[string]cost{"true": costs[1], "max": costs[2]} {
		if did := s.journal(level + ".journal")[0].Fast[0]; did.Outcome != "stepped-aside" {
			b.Fatal(did)
		}
		b.ReportMetric(ratio(c.cpu, costs[0].cpu), level+"-cpu/without")
	}
}
