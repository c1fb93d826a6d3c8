package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// knownLibraryLine is corpusLine with the library in a folder that has the signs of Python's headers, which `max`
// trims further.
func (s *sandbox) knownLibraryLine() string {
	s.run("cp -r $TESTDATA/fast/library known; touch known/{Python,patchlevel,pyport}.h")
	return "nvcc -std=c++17 --extended-lambda -I known "
}

// testMax holds a source against nvcc, with its library first unknown to archc and then known.
func testMax(t *testing.T, toolkit, source string, archs ...string) {
	s := newSandbox(t, toolkit)
	want := fmt.Sprintf("used: %d trimmed", len(archs))
	for _, line := range []string{corpusLine, s.knownLibraryLine()} {
		s.sameAsNVCC("max", line+"$TESTDATA/fast/"+source+gencodes(archs...), want)
	}
}

func TestMaxCorpus(t *testing.T) {
	t.Parallel()
	testMax(t, "DEV_TOOLS", "language.cu -c -MD", "80")
}

func TestMaxLosesNothingOfTheHosts(t *testing.T) {
	t.Parallel()
	const source = "-O2 -c $TESTDATA/fast/host.cu -arch=sm_80"
	const linkAndDescribe = `nvcc host.o -o host; ./host
		nm --defined-only --extern-only host.o | cut -c18-; nm host.o | grep 'U abort'
		readelf -x .nv_fatbin host.o | cksum`
	s := newSandbox(t, "DEV_TOOLS")
	for _, line := range []string{corpusLine, s.knownLibraryLine()} {
		s.run(line + source)
		want := s.run(linkAndDescribe)
		if !strings.Contains(want, "a template's member") || !strings.Contains(want, "unnamed_member") {
			t.Fatal(want)
		}
		if did, r := s.underFast("max", line+source); did != "used: 1 trimmed" {
			t.Fatal(did, r.stderr)
		}
		if got := s.run(linkAndDescribe); got != want {
			t.Errorf("%s gave\n%s\nand nvcc\n%s", line, got, want)
		}
	}
}

func TestMaxLeavesTheOrdinaryCompile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ source, want string }{
		"light":            {source: "__global__ void k() { int unused; }", want: "stepped-aside: a light source"},
		"the user's error": {source: withLibrary + "__global__ void k() { int unused; undeclared(); }"},
		"the host's error": {source: withLibrary + `__attribute__((error("no"))) void f(); void g() { f(); }`},
		"by a callback":    {source: byCallback, want: "used: 1 trimmed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.write("k.cu", c.source)
			s.sameAsNVCC("max", s.knownLibraryLine()+"-c k.cu"+gencodes("80"), c.want)
		})
	}
}

func TestMaxFallsBackAndCheckSeesTheRest(t *testing.T) {
	t.Parallel()
	line := corpusLine + "-c $TESTDATA/fast/host.cu" + gencodes("80")
	plain := newSandbox(t, "DEV_TOOLS").withPlainNVCC(line)
	t.Run("an error", func(t *testing.T) {
		t.Parallel()
		s := damaging(t, "host", "s/struct Sized/struct struct/")
		s.sameAs(plain, "max", line, "fell-back: cudafe++ fails on the trimmed source")
	})

	// The check reports on fast = true first, which loses a kernel of this source to a callback.
	const underTrue = "fell-back: the PTX for compute_80 differs when trimmed; max "
	for name, c := range map[string]struct{ edit, want string }{
		"nothing":            {want: "same"},
		"a lost overload":    {edit: "/found by its argument/s/.*//", want: "differs: host::far::describe is lost"},
		"a lost initialiser": {edit: "/a static variable/s/.*//", want: "differs: host::plain is lost"},
		"a lost directive":   {edit: "/globl abort/s/.*//", want: "differs: abort is lost"},
		"a changed constant": {
			edit: "s/the exact operator/the wrong operator/", want: "differs: host::far::operator+ differs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			damaging(t, "host", c.edit).sameAs(plain, "check", line, underTrue+c.want)
		})
	}
}

func TestCacheAndPipeline(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.setenv("ARCHC_LAUNCHER=ccache", "ARCHC_JOBS=1")
	s.run("cp $TESTDATA/fast/language.cu .; touch -d '1 minute ago' language.cu")
	line := corpusLine + "-c language.cu" + gencodes("80", "86", "89")
	const hit = "stepped-aside: the cache had a result of this level"
	var first result
	for i, c := range []struct{ level, want string }{
		{level: "max", want: "used: 3 trimmed"},
		{level: "max", want: hit},
		{level: "true", want: "used: 2 trimmed"},
		{level: "false"},
		{level: "true", want: hit},
	} {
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
	s.write("k.cu", `#include <cstdio>
static __global__ void k() {}
static int launched = (k<<<1, 1>>>(), std::puts(__TIME__));
`)
	if did, r := s.underFast("check", "nvcc -c k.cu"+gencodes("80")); did != "same: 1 trimmed; max same" {
		t.Error(did, r.stderr)
	}
}

func TestMaxStillFindsAKernelThatIsHollowInEveryImage(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("k.cu", withLibrary+`__global__ void hopper(int* out) {
#if __CUDA_ARCH__ >= 900
*out = 1;
#endif
}
__global__ void empty(int*) {}
`)
	said := s.try("ARCHC_TARGETS=80 ARCHC_FAST=max archc " + corpusLine + "-c k.cu").stderr
	if !strings.Contains(said, "would load and not do their work: hopper(int*)\n") {
		t.Error(said)
	}
}
