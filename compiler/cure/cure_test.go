package cure

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/text"
)

func curesOf(f Failure) string { return strings.Join(text.Strings(f.Cures()), "; ") }

// said has the words of nvcc, GCC and clang, with the cures that they call for.
var said = map[string]string{
	`k.cu(2): error: identifier "FLT_MAX" is undefined`:                        "-include cfloat",
	`k.cu(2): error: namespace "std" has no member "uintptr_t"`:                "-include cstdint",
	`k.cu(9): error: namespace "thrust" has no member "device"`:                "-include thrust/execution_policy.h",
	"a.cpp:1:1: error: ‘uint32_t’ does not name a type":                        "-include cstdint",
	"a.cpp:3:8: error: ‘numeric_limits’ is not a member of ‘std’":              "-include limits",
	"note: ‘std::deque’ is defined in header ‘<deque>’; did you forget":        "-include deque",
	"a.cpp:3:8: error: no member named 'iota' in namespace 'std'":              "-include numeric",
	"#error C++20 or later compatible compiler is required to use PyTorch.":    "-std=c++20",
	`k.cu(7): error: identifier "CHECK_EQ" is undefined`:                       "-DCHECK_EQ=TORCH_CHECK_EQ",
	"error: ‘AT_CHECK’ was not declared in this scope":                         "-DAT_CHECK=TORCH_CHECK",
	"cannot convert ‘const at::DeprecatedTypeProperties’ to ‘c10::ScalarType’": "a header of archc's",
	"a.cpp:1:10: fatal error: THC/THC.h: No such file":                         "a THC/THC.h of archc's",
	"You need C++20 to compile PyTorch; 'exchange' is not a member of 'std'":   "-std=c++20",

	`k.cu(2): error: identifier "FLT_MAXIMUM" is undefined`:      "",
	`k.cu(2): error: namespace "mine" has no member "uintptr_t"`: "",
	"a.cpp:1:10: fatal error: THC/THCBlas.h: No such file":       "",
}

func TestAnErrorCallsForItsCure(t *testing.T) {
	for words, want := range said {
		if got := curesOf(Failure{Said: words, Standard: "c++17"}); got != want {
			t.Errorf("%s: got %q, want %q", words, got, want)
		}
	}
}

func TestAStandardIsOnlyRaised(t *testing.T) {
	for standard, want := range map[string]string{
		"": "-std=c++17", "gnu++14": "-std=c++17", "c++98": "-std=c++17", "c++1z": "", "c++17": "", "gnu++2a": "",
	} {
		if got := curesOf(Failure{Said: "You need C++17 to compile PyTorch", Standard: standard}); got != want {
			t.Errorf("%q: got %q", standard, got)
		}
	}
}

func TestNoHeaderComesBeforeASourcesOwnSetUp(t *testing.T) {
	for source, want := range map[string]string{
		"#define NDEBUG\nint x;": "", " # undef _GLIBCXX_USE_CXX11_ABI": "", "#define N 4": "-include cassert",
	} {
		f := Failure{Said: `identifier "assert" is undefined`, SetsUpHeaders: SetsUpHeaders([]byte(source))}
		if got := curesOf(f); got != want {
			t.Errorf("%q: got %q", source, got)
		}
	}
}

func TestEveryRowIsWhole(t *testing.T) {
	for _, r := range rows() {
		for _, pattern := range append(r.Errors, r.Undeclared) {
			regexp.MustCompile(pattern)
		}
		c := r.filledIn("x", "x")
		if (r.Undeclared == "") == (len(r.Errors) == 0) || c.Reason == "" || c.Change == "" {
			t.Errorf("%+v", r)
		}
	}
}

func TestProbes(t *testing.T) {
	for path, want := range map[string]bool{
		"/b/CMakeFiles/CMakeScratch/TryCompile-x/src.cxx": true, "/b/conftest.cpp": true,
		"/b/meson-private/tmpab12cd_f/testfile.cpp": true, "/tmp/tmpk3j2h1g0.cpp": true, "/tmp/tmpk3j2h1g0/a.cu": true,
		"/tmp/pip-req-build-k3j2h1g0/csrc/ops.cpp": false, "/src/tests/test.cpp": false,
	} {
		if got := MayBeProbe(path); got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
}

// Whatever a compiler says, the retries end, and nothing of its words but a header's name or a year becomes a flag.
func TestCuresEndAndStayPlain(t *testing.T) {
	plain := regexp.MustCompile(`^(-include [\w/.]+|-std=c\+\+\d\d|-D\w+=\w+|a [\w./]+ of archc's)$`)
	var known []string
	for words := range said {
		known = append(known, words)
	}
	slices.Sort(known)
	odd := rapid.Custom(func(t *rapid.T) string {
		return "is defined in header '<" + rapid.StringOf(rapid.RuneFrom([]rune("a/.,$ '>-"))).Draw(t, "name") + ">'"
	})
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(known), odd, rapid.String())).Draw(t, "lines")
		f := Failure{Said: strings.Join(lines, "\n")}
		for range 2 { // a standard is tried by itself
			f.Tried = append(f.Tried, f.Cures()...)
		}
		if more := f.Cures(); len(more) > 0 {
			t.Fatalf("%v again", more)
		}
		for _, c := range f.Tried {
			if !plain.MatchString(c.String()) {
				t.Fatal(c)
			}
		}
	})
}
