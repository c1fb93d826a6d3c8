package loss

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// module has one kernel, k, whose %rd1 is the address of its output and whose %rd2 is that of its input.
func module(body string) string {
	return `.version 8.8
.target sm_75
.address_size 64
.visible .entry k(.param .u64 k_param_0, .param .u64 k_param_1)
{
.reg .pred %p<2>;
.reg .b32 %r<9>;
.reg .b64 %rd<9>;
ld.param.u64 %rd1, [k_param_0];
ld.param.u64 %rd2, [k_param_1];
` + body + `
ret;
}
.visible .entry other(.param .u64 other_param_0)
{
.reg .b64 %rd<2>;
ld.param.u64 %rd1, [other_param_0];
st.global.u32 [%rd1], 1;
ret;
}
`
}

const (
	copies   = "ld.global.u32 %r1, [%rd2];\nst.global.u32 [%rd1], %r1;"
	roundway = "ld.global.u32 %r1, [%rd2];\nadd.s32 %r2, %r1, 1;\nsub.s32 %r3, %r2, 1;\nst.global.u32 [%rd1], %r3;"
	zeros    = "mov.u32 %r1, 0;\nst.global.u32 [%rd1], %r1;"
)

func parsed(t *testing.T, text string) *Module {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestCompare(t *testing.T) {
	const setsInput = "st.global.u32 [%rd2], 7;\n"
	for name, c := range map[string]struct {
		added string
		own   []string
		want  string
	}{
		"the same":                       {copies, []string{copies}, "[]"},
		"a slower way":                   {roundway, []string{copies}, "[]"},
		"nothing left":                   {"", []string{copies}, "[{k empty}]"},
		"its input is not read":          {zeros, []string{copies}, "[{k blind}]"},
		"it does not read a result back": {setsInput + "st.global.u32 [%rd1], 7;", []string{setsInput + copies}, "[]"},
		"a trap":                         {"trap;", []string{copies}, "[{k traps}]"},
		"idle everywhere":                {"", []string{""}, "[]"},
		"it gains work":                  {copies, []string{""}, "[]"},
		"as one of the project's own":    {zeros, []string{copies, zeros}, "[]"},
		"empty where an own one is too":  {"", []string{copies, ""}, "[{k empty}]"},
	} {
		var own []*Module
		for _, body := range c.own {
			own = append(own, parsed(t, module(body)))
		}
		if got := fmt.Sprint(Compare(parsed(t, module(c.added)), own, false)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnOutputIsLostOnlyIfNothingElseChanged(t *testing.T) {
	const alsoClears = "\nst.global.u32 [%rd2], 7;"
	const mayAlsoClear = "\nsetp.eq.s32 %p1, %r1, 0;\n@%p1 bra DONE;\nst.global.u32 [%rd2], 7;\nDONE:"
	const fills = "mov.u32 %r1, %tid.x;\nst.global.u32 [%rd1], %r1;"
	added := parsed(t, module(fills))
	for own, want := range map[string]string{
		alsoClears: "[{k mute}] [{k mute}]", mayAlsoClear: "[] [{k mute}]", "": "[] []",
	} {
		reference := parsed(t, module(fills+own))
		if got := fmt.Sprint(Compare(added, []*Module{reference}, false), Lacks(added, reference)); got != want {
			t.Errorf("%q: got %s, want %s", own, got, want)
		}
	}
}

func TestWithoutTakesOnlyTheLoss(t *testing.T) {
	added, own := parsed(t, module(zeros)), parsed(t, module(copies))
	losses := Compare(added, []*Module{own}, false)
	if lacking := Names(Lacks(parsed(t, added.Without(losses, false)), own)); !slices.Equal(lacking, []string{"k"}) {
		t.Errorf("the module lacks %v", lacking)
	}
	relocatable := parsed(t, added.Without(losses, true))
	if got := fmt.Sprint(Compare(relocatable, []*Module{own}, false)); got != "[{k traps}]" {
		t.Errorf("in relocatable code: %s", got)
	}
}

// Whatever is cut from a module or put into it, it is refused or read, and then loses nothing beside itself.
func TestNoTextIsTooOdd(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"{", "}", "(", ")", "[", "]", ";", ",", ":", "\"", "/*", "//", "\n", "@", "@!%p1 ",
		"bra L;", "L:", "call k, ();", "call.uni (a), f, (b);",
		".func f()", ".entry", "ld.param.u64", "st.local.u32 [%rd1+4], %r1;", "trap;", "%r1", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := module(roundway)
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			end := min(len(text), at+rapid.IntRange(0, 12).Draw(t, "cut"))
			text = text[:at] + strings.Join(rapid.SliceOfN(pieces, 0, 3).Draw(t, "pieces"), " ") + text[end:]
		}
		m, err := Parse(text)
		if err != nil {
			return
		}
		same, _ := Parse(text + "\n")
		if losses := Compare(m, []*Module{same}, true); len(losses) > 0 {
			t.Fatalf("%v in\n%s", losses, text)
		}
		whole, _ := Parse(module(copies))
		m.Without(Compare(m, []*Module{whole}, false), false)
	})
}
