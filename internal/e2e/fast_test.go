package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/internal/record"
	"archc/internal/run"
)

var eightArchs = []string{"75", "80", "86", "87", "89", "90", "100", "120"}

// gencodes asks for SASS for each architecture, and PTX for the last.
func gencodes(archs ...string) string {
	var flags string
	for _, n := range archs {
		flags += fmt.Sprintf(" -gencode arch=compute_%s,code=sm_%[1]s", n)
	}
	return flags + fmt.Sprintf(" -gencode arch=compute_%s,code=compute_%[1]s", archs[len(archs)-1])
}

const corpusLine = "nvcc -std=c++17 --extended-lambda -isystem $TESTDATA/fast/library "

// underFast runs a line through archc, and returns what `fast` did and what the line said.
func (s *sandbox) underFast(mode, line string) (did string, r result) {
	s.t.Helper()
	r = s.try("archc run --json --target 80 --ptx none --allow-jit --fast=" + mode + " -- " + line)
	for _, f := range decode[run.JSON](s.t, r.stdout).Fast {
		if did = fmt.Sprint(f.Outcome, ": ", f.Why); f.Why == "" {
			did = fmt.Sprintf("%s: %d trimmed", f.Outcome, f.Trimmed)
		}
		if f.Max != nil {
			did += strings.TrimSuffix(fmt.Sprint("; max ", f.Max.Outcome, ": ", f.Max.Why), ": ")
		}
	}
	return did, r
}

// sameAsNVCC fails unless a line makes the same fatbin, symbols and diagnostics under `fast` as with nvcc alone.
func (s *sandbox) sameAsNVCC(mode, line, want string) {
	s.t.Helper()
	products := products
	if mode == "max" { // without optimisation, nvcc's object also has the headers' unused constants
		products = strings.Replace(products, `nm "$f"`, `nm --extern-only "$f" | cut -c18-`, 1)
	}
	made := func() string { return s.run("(cd out; " + products + "); rm -r out") }
	s.run("mkdir out")
	plain := s.try(line + " -odir out")
	wanted := made()
	s.run("mkdir out")
	did, r := s.underFast(mode, line+" -odir out")
	said := slices.DeleteFunc(strings.SplitAfter(r.stderr, "\n"), func(line string) bool { return strings.HasPrefix(line, "archc: ") })
	if did != want {
		s.t.Errorf("got %q, want %q", did, want)
	}
	if plain.status != r.status || withoutTemporaryNames(strings.Join(said, "")) != withoutTemporaryNames(plain.stderr) {
		s.t.Errorf("nvcc ends with %d:\n%s\nand archc with %d:\n%s", plain.status, plain.stderr, r.status, r.stderr)
	}
	if got := made(); got != wanted || (plain.status == 0) == (got == "") {
		s.t.Errorf("%s made\n%.300s\nand nvcc\n%.300s", line, got, wanted)
	}
}

// withoutTemporaryNames takes out of a message what differs between any two runs of nvcc.
func withoutTemporaryNames(message string) string {
	return regexp.MustCompile(`\S*tmpxft_[0-9a-f]{8}`).ReplaceAllString(message, "")
}

// TestFastCorpus has the quick sources, and TestToolkitsFastCorpus the others.
func TestFastCorpus(t *testing.T) {
	t.Parallel()
	testCorpus(t, map[string]string{"language.cu -c": "used: 7 trimmed", "branches.cu -fatbin": "used: 6 trimmed"})
}

func testCorpus(t *testing.T, outcomes map[string]string) {
	for source, want := range outcomes {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			newSandbox(t, "DEV_TOOLS").sameAsNVCC("true", corpusLine+"$TESTDATA/fast/"+source+gencodes(eightArchs...), want)
		})
	}
}

func TestFastLeavesTheOrdinaryCompile(t *testing.T) {
	t.Parallel()
	const kernel = "#include <library.h>\n__global__ void k(int* out) { *out = %s; }\n"
	for name, c := range map[string]struct{ source, flags, want string }{
		"one architecture": {fmt.Sprintf(kernel, "1"), gencodes("80"), "stepped-aside: one architecture"},
		"light":            {"__global__ void k(int* out) { *out = 1; }", gencodes("80", "86"), "stepped-aside: a light source"},
		"no two alike":     {fmt.Sprintf(kernel, "\n#ifdef __CUDA_ARCH__\n__CUDA_ARCH__ +\n#endif\n1"), gencodes("80", "86"), "stepped-aside: its branches on __CUDA_ARCH__ need too many witnesses"},
		"an error in all":  {fmt.Sprintf(kernel, "undeclared"), gencodes("80", "86", "90"), ""},
		"an error in one":  {fmt.Sprintf(kernel, "1") + "#if __CUDA_ARCH__ == 860\nint x = undeclared;\n#endif\n", gencodes("80", "86", "90"), ""},
		// The library's host code calls the lambda, and so instantiates the kernel, with nothing to show for it.
		"a kernel that is lost": {"#include <library.h>\nvoid run() { library::with_float([](auto x) { library::launch_fill(&x); }); }",
			gencodes("80", "86", "90"), "fell-back: the PTX for compute_90 differs when trimmed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.write("k.cu", c.source)
			s.sameAsNVCC("true", corpusLine+"-c k.cu"+c.flags, c.want)
		})
	}
}

func TestFastStepsAsideForSomeFlags(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	for flags, want := range map[string]string{
		"-G": "device debugging", "-g": "a light source", "--keep": "the intermediate files are kept",
		"-rdc=true -gencode arch=compute_80,code=lto_80": "link-time optimisation", "--time times.csv": "it asks nvcc to report on its own steps",
	} {
		if did, r := s.underFast("true", "nvcc -c $TESTDATA/sources/k.cu "+flags+gencodes("80", "90")); did != "stepped-aside: "+want || r.status != 0 {
			t.Errorf("%s: %s\n%s", flags, did, r.stderr)
		}
	}
}

// damaging makes a toolkit whose cicc edits an architecture's trimmed source before it reads it. For the
// architecture "host", its cudafe++ does.
func damaging(t *testing.T, arch, edit string) *sandbox {
	s := newSandbox(t, "DEV_TOOLS")
	if arch == "host" {
		s.write("toolkit/cudafe++", fmt.Sprintf("#!/bin/bash\nfor f; do [[ $f == */trimmed.*.ii ]] && sed -i '%s' $f; done\nexec $DEV_TOOLS/bin/cudafe++ \"$@\"\n", edit))
	}
	s.write("toolkit/cicc", fmt.Sprintf("#!/bin/bash\nfor f; do [[ $f == */trimmed.*.ii && $* == *compute_%s* ]] && sed -i '%s' $f; done\nexec $DEV_TOOLS/nvvm/bin/cicc \"$@\"\n", arch, edit))
	s.run(`mkdir toolkit/bin; cp $DEV_TOOLS/bin/nvcc toolkit/bin; ln -s $DEV_TOOLS/targets toolkit
		sed "s,^CICC_PATH.*,CICC_PATH = $PWD/toolkit,; s,^PATH *+= *,&$PWD/toolkit:," $DEV_TOOLS/bin/nvcc.profile >toolkit/bin/nvcc.profile`)
	s.env = append(s.env, "ARCHC_NVCC="+s.dir+"/toolkit/bin/nvcc")
	return s
}

func TestWitnessCatchesDamage(t *testing.T) {
	t.Parallel()
	line := corpusLine + "-c $TESTDATA/fast/language.cu" + gencodes("80", "86", "90")
	for name, c := range map[string]struct {
		mode, arch, edit string
		outcome          record.FastOutcome
		why              string
	}{
		"a lost specialisation": {"true", "", "/struct Rank<double>/s/.*//", record.FellBack, "the PTX for compute_90 differs when trimmed"},
		"a syntax error":        {"true", "80", "s/struct Marked/struct struct/", record.FellBack, "the trimmed source does not compile for compute_80"},
		"a body emptied wrongly": {"true", "80", `s/{ return x \* x + y \* y; }/{__asm__("archc_emptied_this");for(;;);}/`, record.FellBack,
			"the device code for compute_80 calls a host function"},
		"beyond the witness": {"check", "80", "/struct Rank<double>/s/.*//", record.Differs,
			"the PTX for compute_80 differs when trimmed; max differs: the device code differs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			damaging(t, c.arch, c.edit).sameAsNVCC(c.mode, line, fmt.Sprint(c.outcome, ": ", c.why))
		})
	}
}

func TestFastCheckAndSummary(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("archc.toml", "targets = [80, 86, 89]\nfast = \"check\"\n")
	if got := s.run("archc run -- nvcc -arch=sm_80 -c $TESTDATA/sources/k.cu"); !strings.Contains(got, "archc: fast = true gives nvcc's own code for 1 source: 3 architectures trimmed\n"+
		"archc: fast = \"max\" gives nvcc's own code for 1 source: 3 architectures trimmed\n") {
		t.Error(got)
	}
}

// Why no architecture takes another's PTX, though their sources are the same to the byte.
func TestOneSourceGivesEachArchitectureOtherPTX(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	line := corpusLine + "-fatbin $TESTDATA/fast/filter.cu" + gencodes("80", "86", "89")
	s.run(line + " --keep; cmp *_80.cpp1.ii *_86.cpp1.ii")
	if s.try("diff -I '^.target' *_80.ptx *_86.ptx").status != 1 {
		t.Error("the PTX differs only in its target")
	}
	s.sameAsNVCC("true", line, "used: 2 trimmed")
}
