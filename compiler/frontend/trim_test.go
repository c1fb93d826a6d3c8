package frontend

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var spelled = strings.NewReplacer("DEVICE", "__attribute__((device))", "KERNEL", "__attribute__((global))")

// preprocessed is a user's source that includes a library.
func preprocessed(library, user string) []byte {
	return []byte(spelled.Replace("# 1 \"k.cu\"\n# 1 \"/usr/include/library.h\" 1 3\n" + library + "\n# 2 \"k.cu\" 2\n" + user + "\n"))
}

type fataler interface{ Fatal(...any) }

func mustTrim(t fataler, text []byte) ([]byte, Shape) {
	trimmed, shape, err := TrimTrusting(text, func(header string) bool { return strings.HasPrefix(header, "/env/torch/") })
	if err != nil {
		t.Fatal(err)
	}
	return trimmed, shape
}

// In each library, every "stays" must stay and every "goes" must go.
func TestTrim(t *testing.T) {
	for _, c := range []struct{ name, library, user string }{
		{"a chain", "struct stays {}; using B = stays; struct goes {}; B f(); goes g();", "auto x = f();"},
		{"overloads anywhere", "void f(int stays); namespace a::b { void f(long stays); void g(int goes); }", "int x = f(1);"},
		{"specialisations", "template <class> struct T; template <class U> struct T<U*> { int stays; }; template <> struct T<int> { int stays; };", "T<int> x;"},
		{"a comparison among parameters", "template <int N, bool = N < 3> void f() { stays; } template <class T> T operator>(T, T stays);", ""},
		{"operators", "template <class T> bool operator==(T, T stays); int operator\"\"_km(long double stays); using a::operator+, b::stays;", ""},
		{"parenthesised names", "int (max)(int stays); void (*handler)(int stays); T (x); T (&r)[3] = stays; void (*other)(int goes);", "auto y = max(handler, r);"},
		{"several declarators", "int a = f<1, 2>(), *b = stays; int c(), d(int stays); typedef struct { int stays; } E, *F;", "F y = b + d();"},
		{"enumerators", "enum { a = 1 << 2, b, stays }; enum class E : int { c, goes }; static union { int stays; };", "int y = b + c;"},
		{"host bodies", "inline int f() { return goes; } struct S { S() : m{stays}, n(1) { goes; } ~S() { goes; } int m; };", "S s = f();"},
		{"evaluated bodies", "constexpr int f() { return stays; } auto f(int) { return stays; } auto f(long) -> int { return goes; } " +
			"decltype(auto) f(char) { return stays; } struct S { friend int f(S) { return stays; } operator auto() { return stays; } };", "S s = f();"},
		{"device bodies", "DEVICE inline int f() { return stays; } DEVICE inline int g() { return goes; } DEVICE int h(); inline int h() { return stays; }", "int x = f() + h();"},
		{"members out of their class", "struct S { DEVICE virtual void v(); void h(); }; inline void S::v() { stays; } inline void S::h(int goes) { 1; } " +
			"inline S::operator int(stays) { goes; } struct U; inline DEVICE void U::v() { goes; }", "S s;"},
		{"a namespace with a class's name", "struct n {}; namespace n { template <class> DEVICE int f(); } template <> DEVICE inline int n::f<int>() { return stays; }", "int x = f<int>();"},
		{"what is emitted unnamed", "DEVICE int stays; DEVICE T stays(1); DEVICE int f() { stays; } KERNEL void k() { stays; } template struct S<stays>; " +
			"template <class> KERNEL void unused() { goes; } DEVICE int prototype(int goes); asm(\"stays\");", ""},
		{"launchers", "namespace l { template <class> KERNEL void k() { stays; } template <class T> void run() { k<T><<<1, stays>>>(); } inline void go() { run<stays>(); } } " +
			"namespace m { inline void go(int) { run<goes>(); } inline void far() { l::run<stays>(); } }", ""},
		{"what the compiler looks up", "namespace std { template <class> class initializer_list { int stays; }; } int begin(R stays);", ""},
		{"pragmas", "#pragma pack(stays)\n#pragma nv_exec_check_disable goes\nvoid g();\n#pragma new_to_us stays\nvoid h(int stays);\nvoid f() {\n#pragma unroll goes\n" +
			"for (;;);\n#pragma GCC diagnostic stays\n}", "int x = f();"},
		{"brackets in literals", "void g() { R\"x(}\n)x\"; '}'; 1'000; \"\\\"}\"; /* } */ goes; } int f(int stays);", "int x = f();"},
		{"concepts", "template <class T> concept C = requires { stays; }; template <class T> requires requires (T t) { stays; } void f(T) requires (C<T>) { goes; }", "int x = f(1);"},
		{"function try blocks", "void g() try { stays; } catch (...) { stays; } int after;", ""},
		{"a static_assert that is not C++", "static_assert a (stays; b;) c;", ""},
		{"the user's own", "", "static int unused() { return stays; }"},
	} {
		source := preprocessed(c.library, c.user)
		trimmed, _ := mustTrim(t, source)
		if stays := []byte("stays"); bytes.Count(trimmed, stays) != bytes.Count(source, stays) || bytes.Contains(trimmed, []byte("goes")) {
			t.Errorf("%s:\n%s", c.name, trimmed)
		}
	}
}

func TestTrimRefuses(t *testing.T) {
	for _, user := range []string{"void f() {", "(]", "\"open", "R\"x(open)\"", "/* open", "void f() <% %>"} {
		if _, _, err := Trim(preprocessed("", user)); err == nil {
			t.Errorf("%q was trimmed", user)
		}
	}
}

func TestBranches(t *testing.T) {
	shape := func(folder, library, user string) Shape {
		_, s := mustTrim(t, bytes.ReplaceAll(preprocessed(library, user), []byte("/usr/include/"), []byte(folder)))
		return s
	}
	const torch = "/env/torch/include/"
	base := shape(torch, "int a;\nint unused = 80;\nint b;", "int x = a + b;")
	if s := shape(torch, "int a;\nlong unused = 86;\nint b;", "int x = a + b;"); s.Branches != base.Branches {
		t.Error("a branch in PyTorch needs a witness")
	}
	if s := shape(torch, "int a;\nint unused = 80;\nint b;", "int x = a - b;"); s.Branches == base.Branches {
		t.Error("the user's branch needs no witness")
	}
	for _, folder := range []string{"/opt/other/", "/project/include/torch/"} {
		if shape(folder, "int a = 80;", "").Branches == shape(folder, "int a = 86;", "").Branches {
			t.Errorf("a branch in %s needs no witness", folder)
		}
	}
}

// places lists each token with its file and line, but for the bodies that trimming writes.
func places(t fataler, text []byte) (list []string) {
	s, err := lex(bytes.ReplaceAll(text, []byte(emptyBody), []byte("{}")), nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, token := range s.tokens {
		var last directive
		for _, d := range s.directives {
			if d.kind == marker && d.next <= i {
				last = d
			}
		}
		if spelling := string(s.text[token.start:token.end]); spelling != "}" {
			list = append(list, fmt.Sprint(last.file.name, ":", last.line-1+bytes.Count(s.text[last.end:token.start], []byte("\n")), " ", spelling))
		}
	}
	return list
}

func isSubsequence(part, whole []string) bool {
	for _, item := range whole {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func TestTrimKeepsJustWhatIsReached(t *testing.T) {
	// Each form declares its first name and uses its second; the last two are host functions, which use nothing.
	forms := []string{"struct %s : %s {};", "template <class T = int> using %s = A<B<%s>>;", "constexpr int %s[] = {%s, 1};", "typedef void (*%s)(%s);",
		"template <int N> constexpr int %s()\n{ return %s; }", "enum { %s = %s };", "struct %s { public: DEVICE int m() const { return %s; } };",
		"inline void %s()\n\n{ %s(); }", "class %s { int m() { return %s; } };"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.Custom(func(t *rapid.T) string { return fmt.Sprint("n", rapid.IntRange(0, 9).Draw(t, "")) })
		type entry struct{ declares, uses, text string }
		var entries []entry
		var library strings.Builder
		for i := range rapid.IntRange(0, 15).Draw(t, "declarations") {
			form, e := rapid.IntRange(0, len(forms)-1).Draw(t, "form"), entry{declares: name.Draw(t, "declares"), uses: name.Draw(t, "uses")}
			if e.text = fmt.Sprintf(`[[tag("%d")]] `, i) + fmt.Sprintf(forms[form], e.declares, e.uses); form >= len(forms)-2 {
				e.uses = ""
			}
			entries = append(entries, e)
			fmt.Fprintf(&library, rapid.SampledFrom([]string{"%s ", "\n\n%s\n", "namespace a { %s }", "extern \"C\" {\n%s }", "\n# 70 \"/usr/include/library.h\" 3\n%s"}).Draw(t, "around"), e.text)
		}
		reached := []string{name.Draw(t, "root")}
		source := preprocessed(library.String(), "int x = "+reached[0]+";")
		for i := 0; i < len(reached); i++ {
			for _, e := range entries {
				if e.declares == reached[i] && !slices.Contains(reached, e.uses) {
					reached = append(reached, e.uses)
				}
			}
		}
		trimmed, _ := mustTrim(t, source)
		for i, e := range entries {
			if got := bytes.Contains(trimmed, fmt.Appendf(nil, `"%d"`, i)); got != slices.Contains(reached, e.declares) {
				t.Fatalf("%s stays: %v\n%s", e.text, got, trimmed)
			}
		}
		if !isSubsequence(places(t, trimmed), places(t, source)) {
			t.Fatalf("a token has moved:\n%s", trimmed)
		}
	})
}

// Whatever the tokens, trimming ends, moves none, and keeps all of the user's.
func TestTrimTakesAnything(t *testing.T) {
	words := strings.Fields(`a b a<b> < > , ; ; : :: = -> ~ * && <<< 1 "s" namespace inline extern template using operator auto struct enum public
		decltype requires static_assert try int DEVICE KERNEL final __attribute__ () {} []`)
	var soup func(t *rapid.T, depth int) string
	soup = func(t *rapid.T, depth int) string {
		var parts []string
		for range rapid.IntRange(0, 8).Draw(t, "length") {
			if brackets := rapid.SampledFrom([]string{"", "", "", "", "()", "{}"}).Draw(t, "brackets"); brackets != "" && depth < 3 {
				parts = append(parts, brackets[:1]+soup(t, depth+1)+brackets[1:])
			} else {
				parts = append(parts, rapid.SampledFrom(words).Draw(t, "word"))
			}
		}
		return strings.Join(parts, rapid.SampledFrom([]string{" ", "\n"}).Draw(t, "gap"))
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			source := preprocessed(soup(t, 0), soup(t, 0))
			trimmed, _ := mustTrim(t, source)
			before, after := places(t, source), places(t, trimmed)
			users := slices.DeleteFunc(slices.Clone(before), func(place string) bool { return !strings.HasPrefix(place, "k.cu") })
			if !isSubsequence(after, before) || !isSubsequence(users, after) {
				t.Fatalf("%s\nbecame\n%s", source, trimmed)
			}
		}
	})
}

func FuzzTrim(f *testing.F) {
	f.Add(preprocessed("template <class T> struct S : B<T> { S() : m{1} {} operator int() const; };\n#pragma unroll\nint (f)(int);", "S<int> s;"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if trimmed, _, err := Trim(text); err == nil && !bytes.HasSuffix(trimmed, []byte("\n")) {
			t.Errorf("%q", trimmed)
		}
	})
}
