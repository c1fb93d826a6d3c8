package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// corpusLine starts a compile of a source in testdata/fast.
const corpusLine = "nvcc -std=c++17 --extended-lambda -isystem $TESTDATA/fast/library "

// underFast runs a line through archc, and returns what `fast` did and what the line said.
func (s *sandbox) underFast(level, line string) (did string, r result) {
	s.t.Helper()
	r = s.try("archc run --json --target 80 --ptx none --allow-jit --fast=" + level + " -- " + line)
	for _, source := range decode[runJSON](s.t, r.stdout).Fast {
		did = source.String()
	}
	return did, r
}

// String gives an outcome as the tests expect it, such as "used: 7 trimmed" or "same: 1 trimmed; max same".
func (f fastJSON) String() string {
	did := f.Outcome + ": " + f.Why
	if f.Why == "" {
		did += fmt.Sprint(f.Trimmed, " trimmed")
	}
	if f.Max != nil {
		did += strings.TrimSuffix("; max "+f.Max.Outcome+": "+f.Max.Why, ": ")
	}
	return did
}

// compiled is what a compile into the folder "out" said and made.
type compiled struct {
	result
	products string
	external string // the products without their local symbols
}

// takeOutput describes the folder "out" after a compile, and removes it.
func (s *sandbox) takeOutput(r result) compiled {
	external := strings.Replace(products, `nm "$f"`, `nm --extern-only "$f" | cut -c18-`, 1)
	c := compiled{result: r, products: s.run("cd out; " + products), external: s.run("cd out; " + external)}
	s.run("rm -r out")
	return c
}

func (s *sandbox) withPlainNVCC(line string) compiled {
	return s.takeOutput(s.try("mkdir out; " + line + " -odir out"))
}

// sameAsNVCC fails unless a line makes the same fatbin, symbols and diagnostics under `fast` as with nvcc alone.
func (s *sandbox) sameAsNVCC(level, line, outcome string) {
	s.t.Helper()
	s.sameAs(s.withPlainNVCC(line), level, line, outcome)
}

// sameAs is sameAsNVCC for several tests that share one plain compile.
func (s *sandbox) sameAs(plain compiled, level, line, outcome string) {
	s.t.Helper()
	s.run("mkdir out")
	did, r := s.underFast(level, line+" -odir out")
	fast := s.takeOutput(r)
	if did != outcome {
		s.t.Errorf("got %q, want %q", did, outcome)
	}
	if plain.status != fast.status || diagnostics(plain.stderr) != diagnostics(fast.stderr) {
		const format = "nvcc ends with %d:\n%s\nand archc with %d:\n%s"
		s.t.Errorf(format, plain.status, plain.stderr, fast.status, fast.stderr)
	}
	got, want := fast.products, plain.products
	if level == "max" { // without optimisation, nvcc's object also has the headers' unused constants
		got, want = fast.external, plain.external
	}
	if got != want {
		s.t.Errorf("%s made\n%.300s\nand nvcc\n%.300s", line, got, want)
	}
	if isMade := got != ""; isMade != (plain.status == 0) {
		s.t.Errorf("%s ends with %d, and made %q", line, plain.status, got)
	}
}

// notNVCCs matches archc's own lines, and the temporary names that differ between any two runs of nvcc.
var notNVCCs = regexp.MustCompile(`(?m)^archc: .*\n?|\S*tmpxft_[0-9a-f]{8}`)

func diagnostics(stderr string) string { return notNVCCs.ReplaceAllString(stderr, "") }

func TestFastCorpus(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"language.cu -c":                  "used: 7 trimmed",
		"language.cu -c -lineinfo":        "used: 7 trimmed",
		"language.cu -dc -frandom-seed=1": "used: 7 trimmed",
		"branches.cu -fatbin":             "used: 6 trimmed",
		"thrust_cub.cu -c":                "used: 7 trimmed",
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			line := corpusLine + "$TESTDATA/fast/" + source + gencodes(eightArchs...)
			newSandbox(t, "DEV_TOOLS").sameAsNVCC("true", line, want)
		})
	}
}

const (
	// withLibrary starts a source that is heavy enough for `fast`.
	withLibrary = "#include <library.h>\n"

	// byCallback has the library's host code call a lambda, and so instantiate a kernel, with nothing to show for it.
	byCallback = withLibrary + "void run() { library::with_float([](auto x) { library::launch_fill(&x); }); }"
)

func TestFastLeavesTheOrdinaryCompile(t *testing.T) {
	t.Parallel()
	kernel := func(value string) string { return "__global__ void k(int* out) { *out = " + value + "; }\n" }
	one, two, three := gencodes("80"), gencodes("80", "86"), gencodes("80", "86", "90")
	for name, c := range map[string]struct{ source, flags, want string }{
		"one architecture": {source: withLibrary + kernel("1"), flags: one, want: "stepped-aside: one architecture"},
		"light":            {source: kernel("1"), flags: two, want: "stepped-aside: a light source"},
		"no two alike": {
			source: withLibrary + kernel("\n#ifdef __CUDA_ARCH__\n__CUDA_ARCH__ +\n#endif\n1"), flags: two,
			want: "stepped-aside: its branches on __CUDA_ARCH__ need too many witnesses",
		},
		"an error in all": {source: withLibrary + kernel("undeclared"), flags: three},
		"an error in one": {
			source: withLibrary + kernel("1") + "#if __CUDA_ARCH__ == 860\nint x = undeclared;\n#endif\n", flags: three,
		},
		"a kernel that is lost": {
			source: byCallback, flags: three, want: "fell-back: the PTX for compute_90 differs when trimmed",
		},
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
	for flags, why := range map[string]string{
		"-G":               "device debugging",
		"-g":               "a light source",
		"--keep":           "the intermediate files are kept",
		"--time times.csv": "it asks nvcc to report on its own steps",
		"-rdc=true -gencode arch=compute_80,code=lto_80": "link-time optimisation",
	} {
		did, r := s.underFast("true", "nvcc -c $TESTDATA/sources/k.cu "+flags+gencodes("80", "90"))
		if did != "stepped-aside: "+why || r.status != 0 {
			t.Errorf("%s: %s\n%s", flags, did, r.stderr)
		}
	}
}

// damagingProgram is a program of the toolkit that first edits its trimmed source with sed, if its arguments hold
// some word. The blanks are the word, the edit and the real program.
const damagingProgram = `#!/bin/bash
for f; do [[ $f == */trimmed.*.ii && $* == *%s* ]] && sed -i '%s' $f; done
exec $DEV_TOOLS/%s "$@"
`

// damaging makes a toolkit whose cicc edits an architecture's trimmed source before it reads it. For the
// architecture "host", its cudafe++ does.
func damaging(t *testing.T, arch, edit string) *sandbox {
	s := newSandbox(t, "DEV_TOOLS")
	if arch == "host" {
		s.write("toolkit/cudafe++", fmt.Sprintf(damagingProgram, "", edit, "bin/cudafe++"))
	}
	s.write("toolkit/cicc", fmt.Sprintf(damagingProgram, "compute_"+arch, edit, "nvvm/bin/cicc"))
	s.run(`mkdir toolkit/bin; cp $DEV_TOOLS/bin/nvcc toolkit/bin; ln -s $DEV_TOOLS/targets toolkit
		sed -e "s,^CICC_PATH.*,CICC_PATH = $PWD/toolkit," -e "s,^PATH *+= *,&$PWD/toolkit:," \
			$DEV_TOOLS/bin/nvcc.profile >toolkit/bin/nvcc.profile`)
	s.setenv("ARCHC_NVCC=" + s.path("toolkit/bin/nvcc"))
	return s
}

func TestWitnessCatchesDamage(t *testing.T) {
	t.Parallel()
	line := corpusLine + "-c $TESTDATA/fast/language.cu" + gencodes("80", "86", "90")
	plain := newSandbox(t, "DEV_TOOLS").withPlainNVCC(line)
	for name, c := range map[string]struct{ level, arch, edit, want string }{
		"a lost specialisation": {
			level: "true", edit: "/struct Rank<double>/s/.*//",
			want: "fell-back: the PTX for compute_90 differs when trimmed",
		},
		"a syntax error": {
			level: "true", arch: "80", edit: "s/struct Marked/struct struct/",
			want: "fell-back: the trimmed source does not compile for compute_80",
		},
		"a body emptied wrongly": {
			level: "true", arch: "80", edit: `s/{ return x \* x + y \* y; }/{__asm__("archc_emptied_this");for(;;);}/`,
			want: "fell-back: the device code for compute_80 calls a host function",
		},
		"beyond the witness": {
			level: "check", arch: "80", edit: "/struct Rank<double>/s/.*//",
			want: "differs: the PTX for compute_80 differs when trimmed; max differs: the device code differs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			damaging(t, c.arch, c.edit).sameAs(plain, c.level, line, c.want)
		})
	}
}

func TestFastCheckAndSummary(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.write("archc.toml", "targets = [80, 86, 89]\nfast = \"check\"\n")
	const want = `archc: fast = true gives nvcc's own code for 1 source: 3 architectures trimmed
archc: fast = "max" gives nvcc's own code for 1 source: 3 architectures trimmed
`
	if got := s.run("archc run -- nvcc -arch=sm_80 -c $TESTDATA/sources/k.cu"); !strings.Contains(got, want) {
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
