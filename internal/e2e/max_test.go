package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// asKnown copies the library to a folder that has the signs of Python's headers, which `max` trims further.
func (s *sandbox) asKnown() (line string) {
	s.run("cp -r $TESTDATA/fast/library known; touch known/{Python,patchlevel,pyport}.h")
	return "nvcc -std=c++17 --extended-lambda -I known "
}

// testMax holds a source against nvcc, with its library first unknown to archc and then known.
func testMax(t *testing.T, toolkit, source string, archs ...string) {
	s := newSandbox(t, toolkit)
	for _, line := range []string{corpusLine, s.asKnown()} {
		s.sameAsNVCC("max", line+"$TESTDATA/fast/"+source+gencodes(archs...), fmt.Sprintf("used: %d trimmed", len(archs)))
	}
}

func TestMaxCorpus(t *testing.T) {
	t.Parallel()
	testMax(t, "DEV_TOOLS", "language.cu -c -MD", "80")
}

func TestMaxLosesNothingOfTheHosts(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	const source = "-O2 -c $TESTDATA/fast/host.cu -arch=sm_80"
	const outcome = `; nvcc host.o -o host; ./host; nm --defined-only --extern-only host.o | cut -c18-; nm host.o | grep 'U abort'; readelf -x .nv_fatbin host.o | cksum`
	for _, line := range []string{corpusLine, s.asKnown()} {
		want := s.run(line + source + outcome)
		if !strings.Contains(want, "a template's member") || !strings.Contains(want, "unnamed_member") {
			t.Fatal(want)
		}
		if did, r := s.underFast("max", line+source); did != "used: 1 trimmed" {
			t.Fatal(did, r.stderr)
		}
		if got := s.run(":" + outcome); got != want {
			t.Errorf("%s gave\n%s\nand nvcc\n%s", line, got, want)
		}
	}
}

func TestMaxLeavesTheOrdinaryCompile(t *testing.T) {
	t.Parallel()
	const heavy = "#include <library.h>\n"
	for name, c := range map[string]struct{ source, want string }{
		"light":                  {"__global__ void k() { int unused; }", "stepped-aside: a light source"},
		"the user's error":       {heavy + "__global__ void k() { int unused; undeclared(); }", ""},
		"the host's error":       {heavy + `__attribute__((error("no"))) void f(); void g() { f(); }`, ""},
		"a kernel by a callback": {heavy + "void run() { library::with_float([](auto x) { library::launch_fill(&x); }); }", "used: 1 trimmed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.write("k.cu", c.source)
			s.sameAsNVCC("max", s.asKnown()+"-c k.cu"+gencodes("80"), c.want)
		})
	}
}

func TestMaxFallsBackAndCheckSeesTheRest(t *testing.T) {
	t.Parallel()
	const lostKernel = "fell-back: the PTX for compute_80 differs when trimmed" // under fast = true, by a callback
	for name, c := range map[string]struct{ mode, edit, want string }{
		"an error":           {"max", "s/struct Sized/struct struct/", "fell-back: cudafe++ fails on the trimmed source"},
		"nothing":            {"check", "", lostKernel + "; max same"},
		"a lost overload":    {"check", "/found by its argument/s/.*//", lostKernel + "; max differs: host::far::describe is lost"},
		"a lost initialiser": {"check", "/a static variable/s/.*//", lostKernel + "; max differs: host::plain is lost"},
		"a lost directive":   {"check", "/globl abort/s/.*//", lostKernel + "; max differs: abort is lost"},
		"a changed constant": {"check", "s/the exact operator/the wrong operator/", lostKernel + "; max differs: host::far::operator+ differs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			damaging(t, "host", c.edit).sameAsNVCC(c.mode, corpusLine+"-c $TESTDATA/fast/host.cu"+gencodes("80"), c.want)
		})
	}
}

func TestCacheAndPipeline(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.env = append(s.env, "ARCHC_LAUNCHER=ccache", "ARCHC_JOBS=1")
	s.run("cp $TESTDATA/fast/language.cu .; touch -d '1 minute ago' language.cu")
	line := corpusLine + "-c language.cu" + gencodes("80", "86", "89")
	const hit = "stepped-aside: the cache had a result of this level"
	var first result
	for i, c := range []struct{ level, want string }{{"max", "used: 3 trimmed"}, {"max", hit}, {"true", "used: 2 trimmed"}, {"false", ""}, {"true", hit}} {
		did, r := s.underFast(c.level, line)
		r.stdout = s.run("rm -rf .archc; readelf -x .nv_fatbin language.o; rm language.o")
		if i == 0 {
			first = r
		}
		if did != c.want || r != first {
			t.Errorf("run %d, at level %s: %s\n%s", i, c.level, did, r.stderr)
		}
	}
	if got := s.run("ccache --print-stats"); !strings.Contains(got, "\ncache_miss\t3\n") {
		t.Errorf("each level should miss once:\n%s", got)
	}
}

// nvcc gives a source with no external symbol a random id.
func TestCheckIsNotMisledByWhatVaries(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("k.cu", "#include <cstdio>\nstatic __global__ void k() {}\nstatic int launched = (k<<<1, 1>>>(), std::puts(__TIME__));\n")
	if did, r := s.underFast("check", "nvcc -c k.cu"+gencodes("80")); did != "same: 1 trimmed; max same" {
		t.Error(did, r.stderr)
	}
}

func TestMaxStillFindsAKernelThatIsHollowInEveryImage(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("k.cu", "#include <library.h>\n__global__ void hopper(int* out) {\n#if __CUDA_ARCH__ >= 900\n*out = 1;\n#endif\n}\n__global__ void empty(int*) {}\n")
	s.env = append(s.env, "ARCHC_TARGETS=80", "ARCHC_FAST=max")
	if said := s.try("archc " + corpusLine + "-c k.cu").stderr; !strings.Contains(said, "would load and not do their work: hopper(int*)\n") {
		t.Error(said)
	}
}
