package trim

import (
	"bytes"
	"fmt"
	"maps"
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

func isTorchs(header string) bool { return strings.HasPrefix(header, "/env/torch/") }

func mustTrim(t fataler, text []byte) ([]byte, Shape) {
	trimmed, shape, err := Trim(text, isTorchs)
	if err != nil {
		t.Fatal(err)
	}
	return trimmed, shape
}

// In each library, every "stays" must stay and every "goes" must go.
func TestTrim(t *testing.T) {
	for _, c := range []struct{ name, library, user string }{
		{"a chain", "struct stays {}; using B = stays; struct goes {}; B f(); goes g();", "auto x = f();"},
		{"overloads that an argument finds", "void f(int stays); namespace a::b { struct S; void f(long stays); void g(int goes); } namespace c { void f(int goes); }",
			"a::b::S* s; int x = f(s);"},
		{"qualified names", "namespace a { int n = stays; namespace b { int n = goes; } } namespace c { int m = stays, o; } namespace d { int m = goes; }", "int x = a::n + ::c::m;"},
		{"outer namespaces", "namespace a { int n = stays; namespace b { int m = n; } namespace c { int n = goes; } }", "int x = a::b::m;"},
		{"inline and unnamed namespaces", "namespace a { inline namespace v1 { int n = stays; } namespace v1 { int m = stays; } namespace { int k = stays; } }",
			"int x = a::n + a::m + a::v1::k;"},
		{"nominated namespaces", "namespace a { int n = stays; } namespace b { using namespace a; } namespace c { int m = stays; } namespace d { int m = goes; }",
			"int x = b::n; int f() { using namespace ::c; return m; }"},
		{"renamed namespaces", "namespace a::b { int n = stays, o; int m = stays; } namespace c = a::b;", "int x = c::n; int f() { namespace d = c; return d::m; }"},
		{"using-declarations", "namespace a { int f(int stays); int operator+(S, S stays); } namespace b { using a::f; using a::operator+; }", "int x = b::f(1);"},
		{"C linkage", "namespace a { extern \"C\" int f(int stays); extern \"C\" { int g(int stays); extern \"C++\" { int h(int goes); } } }", "auto x = {f, g, h};"},
		{"operators out of sight", "namespace a { struct S; bool operator<(S, S stays); } namespace b { struct S; bool operator<(S, S goes); }", "a::S* s;"},
		{"a member is no namespace's", "int n = goes; struct R { int stays; };", "int x = s.n + p->n; auto f() -> R;"},
		{"an ellipsis is no member's dot", "constexpr int last = stays;", "void f() { switch (1) case 0 ... last:; }"},
		{"members", "struct B { virtual void v(); }; struct S : B { S(int stays); ~S() noexcept(stays); int used(int stays); int unused(int goes); void v(int stays); " +
			"template <class T> T neither(T goes); operator stays(); typedef void F(int stays); const T (stays); int : f(stays); struct N { void n(int goes); }; " +
			"int a(int stays), b(); friend void g(S stays); };", "int x = S().used();"},
		{"members of an explicit instantiation", "template <class> struct S { void f(int stays); void g(); }; template <class T> void S<T>::g(int stays) {}", "template struct S<int>;"},
		{"a member's namespace", "namespace a { int n = stays; namespace b { struct S { void f(); }; } } using namespace a::b; namespace c { int n = goes; }", "void S::f() { n; }"},
		{"a member under another name", "namespace a { int n = stays; struct S { void f(); }; } using T = a::S;", "void T::f() { n; }"},
		{"operators for a class", "template <class> struct V; template <class> struct W; struct A; struct B; template <class T> int operator+(const V<T>& a, int goes); " +
			"template <class T> int operator+(W<T>, int stays); template <class> struct X; template <class T> int operator-(X<typename T::t>, T stays); int operator<<(A& a, int goes); " +
			"int operator*(const B&, int stays);", "W<int> w;"},
		{"a class with a deduction guide", "template <class> struct V; V(int) -> V<goes>; template <class T> V<T>& V<T>::operator=(goes) {}", ""},
		{"specialisations for a class", "template <class> struct T; struct A; struct B; namespace n { template <class> struct V; } using C = int; " +
			"template <> struct T<A> { int stays; }; template <> struct T<const B*> { int goes; }; template <class U> struct T<n::V<U>> { int goes; }; " +
			"template <> struct T<C> { int stays; }; struct D; template <class D> struct T<D*> { int stays; }; struct E; template <> struct T<E::type> { int stays; };", "T<A> x;"},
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
		{"a namespace with a class's name", "struct n {}; namespace n { template <class> DEVICE int f(); } template <> DEVICE inline int n::f<int>() { return stays; }", "int x = n::f<int>();"},
		{"what is emitted unnamed", "DEVICE int stays; DEVICE T stays(1); DEVICE int f() { stays; } KERNEL void k() { stays; } template struct S<stays>; " +
			"template <class> KERNEL void unused() { goes; } DEVICE int prototype(int goes); asm(\"stays\"); __extension__ __asm(\"stays\"); " +
			"[[a]] asm(\"stays\"); extern int labelled asm(\"goes\");", ""},
		{"launchers", "namespace l { template <class> KERNEL void k() { stays; } template <class T> void run() { k<T><<<1, stays>>>(); } inline void go() { run<stays>(); } } " +
			"namespace m { inline void go(int) { run<goes>(); } inline void far() { l::run<stays>(); } }", ""},
		{"what the compiler looks up", "namespace std { template <class> class initializer_list { int stays; }; } int begin(R stays);", ""},
		{"pragmas", "#pragma pack(stays)\n#pragma nv_exec_check_disable goes\nvoid g();\n#pragma new_to_us stays\nvoid h(int stays);\nvoid f() {\n#pragma unroll goes\n" +
			"for (;;);\n#pragma GCC diagnostic stays\n}", "int x = f();"},
		{"a name in a pragma", "namespace a { constexpr int n = stays; }", "void f() {\n#pragma unroll (a::n)\nfor (;;); }"},
		{"brackets in literals", "void g() { R\"x(}\n)x\"; '}'; 1'000; \"\\\"}\"; /* } */ goes; } int f(int stays);", "int x = f();"},
		{"concepts", "template <class T> concept C = requires { stays; }; template <class T> requires requires (T t) { stays; } void f(T) requires (C<T>) { goes; }", "int x = f(1);"},
		{"requirements", "template <class T> requires requires(T& t) { t(); } && (!C<T>) struct S<T> { int stays; }; template <class> struct U { int goes; }; " +
			"template <class T> requires (A<T>) || n::B<T>::template v<T> && __is_enum(T) && true struct S<T*> { int stays; }; " +
			"template <class T> requires C<T> && (N > 1) int f(T stays) requires D<T> && requires { stays; } { goes; } struct V { int goes; };", "S<int> s = f(1);"},
		{"function try blocks", "void g() try { stays; } catch (...) { stays; } int after;", ""},
		{"a static_assert that is not C++", "static_assert a (stays; b;) c;", ""},
		{"the user's own", "", "static int unused() { return stays; }"},
	} {
		source := preprocessed(c.library, c.user)
		trimmed, _ := mustTrim(t, source)
		expectTrimmed(t, c.name, source, trimmed)
	}
}

func expectTrimmed(t *testing.T, name string, source, trimmed []byte) {
	if stays := []byte("stays"); bytes.Count(trimmed, stays) != bytes.Count(source, stays) || bytes.Contains(trimmed, []byte("goes")) {
		t.Errorf("%s:\n%s", name, trimmed)
	}
}

func TestTrimForHost(t *testing.T) {
	const torch, unknown = "/env/torch/", "/usr/include/"
	for _, c := range []struct{ name, folder, library, user string }{
		{"no body is emptied", torch, "inline int f() { return stays; } inline int g() { return goes; }", "int x = f();"},
		{"functions", torch, "int f() { stays; } template <> int t<int>() { stays; } void S::m() { stays; } static int g() { goes; } int (h)() { stays; } " +
			"__attribute__((constructor)) static void c() { stays; } [[gnu::used]] inline void u() { stays; } struct U { [[gnu::destructor]] static void d() { stays; } };", ""},
		{"variables", torch, "int stays; static R stays; const S s = stays; struct {} stays; struct T {} stays; inline R r{stays}; extern const int e = stays; " +
			"thread_local R stays; template <> R V<int>::v = stays; void (*p)(stays); constexpr int C::stays; int f(), stays; extern \"C\" int (*g(stays))() {} extern void (*q)() = stays; extern R goes; constexpr int c = goes; " +
			"template <class> R w = goes; typedef R goes; using A = goes; enum { goes }; struct goes;", ""},
		{"a variable with arguments", torch, "struct A; R a(stays); R b(1, stays); R c(x * stays); R d(int(stays)); R e(not stays); R f(A(), stays); R g([](int z) { stays; }); " +
			"R h(int goes); R i(const goes&); R j(T goes); void k(goes); R l(goes*); R m(A, goes); R n(A* goes); goes o(); typedef int I; R p(I* goes); R q(V<A> goes = {}); constexpr R r(goes);", ""},
		{"inline members", torch, "struct A { static inline R stays{}; }; struct B { struct C { inline static int n = stays; }; }; " +
			"struct D { static constexpr int goes = 1; static R r; }; template <class> struct E { static inline R goes; };", ""},
		{"templates that register", torch, "template <class> struct R { static bool done; static const int n; }; template <class T> bool R<T>::done = add(stays); " +
			"template <class> struct I { static inline E e{stays}; }; template <class T> using A = I<T>; template <class T> void f() { A<T>::e; } " +
			"inline void g() { R<stays>::done; } inline void h() { f<stays>(); } struct S : R<stays> {}; struct U { void m() { f<stays>(); } void o() { goes; } }; " +
			"template <class> struct C { static const int c; }; template <class T> const int C<T>::c = 1; inline void i() { C<goes>::c; }", ""},
		{"an unknown library", unknown, "inline void f() { Registers<stays>::now(); } struct S { void m() { stays; } template <class> void t() { stays; } }; " +
			"using A = T<stays>; static_assert(sizeof(A) == stays); template <class> void g() { goes; }", ""},
	} {
		source := bytes.ReplaceAll(preprocessed(c.library, c.user), []byte(unknown), []byte(c.folder))
		trimmed, err := TrimForHost(source, isTorchs)
		if err != nil {
			t.Fatal(err)
		}
		expectTrimmed(t, c.name, source, trimmed)
	}
}

func TestTrimForDevice(t *testing.T) {
	const library = "inline int f() { return goes; } template <class F> void g(F) { stays; } void h(auto) { stays; } int i(C auto) { stays; } " +
		"template <class> struct S { void m() { stays; } }; struct U { template <class> void m() { stays; } void n() { goes; } };"
	whole := strings.ReplaceAll(library, "goes", "stays")
	for _, c := range []struct{ name, folder, library string }{
		{"a known library", "/env/torch/", library},
		{"one with kernels to instantiate", "/env/torch/", whole + "namespace far { template <class> KERNEL void k(); }"},
		{"an unknown one", "/usr/include/", whole},
	} {
		source := bytes.ReplaceAll(preprocessed(c.library, "int x = f(g, S<U>().m().n());"), []byte("/usr/include/"), []byte(c.folder))
		trimmed, err := TrimForDevice(source, isTorchs)
		if err != nil {
			t.Fatal(err)
		}
		expectTrimmed(t, c.name, source, trimmed)
	}
}

func TestTrimRefuses(t *testing.T) {
	for _, user := range []string{"void f() {", "(]", "\"open", "R\"x(open)\"", "/* open", "void f() <% %>"} {
		if _, _, err := Trim(preprocessed("", user), nil); err == nil {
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

// All that C++ would look up stays, and nothing that no name leads to.
func TestTrimKeepsWhatIsReached(t *testing.T) {
	// Each form declares its first name and uses its second; the last three are host functions, which use nothing.
	forms := []string{"struct %s : %s {};", "template <class T = int> using %s = A<B<%s>>;", "constexpr int %s[] = {%s, 1};", "typedef void (*%s)(%s);",
		"template <int N> constexpr int %s()\n{ return %s; }", "enum { %s = %s };", "struct %s { public: DEVICE int operator()() const { return %s; } };",
		"inline void %s()\n\n{ %s(); }", "class %s { int m() { return %s; } };", "struct %s { DEVICE int unused() { return %s; } };"}
	// Each place says where an unqualified name in it is looked up.
	arounds := map[string][]string{
		"%s ": {""}, "\n\n%s\n": {""}, "extern \"C\" {\n%s }": {""}, "\n# 70 \"/usr/include/library.h\" 3\n%s": {""}, "namespace { %s }": {""},
		"namespace a { %s }": {"a::", ""}, "namespace a::b { %s }": {"a::b::", "a::", ""}, "namespace c { using namespace a::b; %s }": {"c::", "a::b::", ""},
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.Custom(func(t *rapid.T) string { return fmt.Sprint("n", rapid.IntRange(0, 5).Draw(t, "")) })
		qualifier := rapid.SampledFrom([]string{"", "", "a::", "a::b::", "c::"})
		type entry struct {
			space, declares, uses string
			searches              []string
		}
		entries := []entry{{uses: name.Draw(t, "root"), searches: []string{qualifier.Draw(t, "qualifier")}}}
		var library strings.Builder
		for i := range rapid.IntRange(0, 20).Draw(t, "declarations") {
			form, around := rapid.IntRange(0, len(forms)-1).Draw(t, "form"), rapid.SampledFrom(slices.Sorted(maps.Keys(arounds))).Draw(t, "around")
			e, q := entry{arounds[around][0], name.Draw(t, "declares"), name.Draw(t, "uses"), arounds[around]}, qualifier.Draw(t, "qualifier")
			fmt.Fprintf(&library, around, fmt.Sprintf(`[[tag("%d")]] `, i+1)+fmt.Sprintf(forms[form], e.declares, q+e.uses))
			if q != "" {
				e.searches = []string{q}
			}
			if form >= len(forms)-3 {
				e.uses = ""
			}
			entries = append(entries, e)
		}
		reached := func(finds func(from, to entry) bool) []int {
			all := []int{0}
			for i := 0; i < len(all); i++ {
				for n, e := range entries {
					if from := entries[all[i]]; from.uses == e.declares && finds(from, e) && !slices.Contains(all, n) {
						all = append(all, n)
					}
				}
			}
			return all
		}
		least := reached(func(from, to entry) bool { return slices.Contains(from.searches, to.space) })
		most := reached(func(entry, entry) bool { return true })
		source := preprocessed(library.String(), "int x = "+entries[0].searches[0]+entries[0].uses+";")
		trimmed, _ := mustTrim(t, source)
		for i := 1; i < len(entries); i++ {
			if stays := bytes.Contains(trimmed, fmt.Appendf(nil, `"%d"`, i)); stays && !slices.Contains(most, i) || !stays && slices.Contains(least, i) {
				t.Fatalf("declaration %d stays: %v\n%s\nbecame\n%s", i, stays, source, trimmed)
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
		decltype requires static_assert try int virtual friend const . ... DEVICE KERNEL final __attribute__ () {} []`)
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
			if rapid.Bool().Draw(t, "alone") {
				trimmed, _ = TrimForHost(source, func(header string) bool { return header != "k.cu" })
			}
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
		if trimmed, _, err := Trim(text, nil); err == nil && !bytes.HasSuffix(trimmed, []byte("\n")) {
			t.Errorf("%q", trimmed)
		}
		if trimmed, err := TrimForHost(text, isTorchs); err == nil && !bytes.HasSuffix(trimmed, []byte("\n")) {
			t.Errorf("%q", trimmed)
		}
	})
}
