package fatbin

import (
	"fmt"
	"testing"
)

func TestKernelsFromG(t *testing.T) {
	const functions = `.version 8.8
.target sm_75, debug
.func __trap() { trap; ret; }
.func fill(.param .b64 p) { ld.param.u64 %rd1, [p]; st.u32 [%rd1], 1; ret; }
.func again() { call.uni again, (); ret; }
`
	const load = "ld.param.u64 %rd1, [p]; "
	for body, want := range map[string]string{
		load + "mov.b64 %rd2, %rd1;":                                "hollow",
		load + "st.u64 [%SP+0], %rd1;":                              "hollow",
		load + "add.u64 %rd2, %SP, 8; st.u64 [%rd2], %rd1;":         "hollow",
		load + "{ call.uni (r), vprintf, (a, b); }":                 "hollow",
		load + "call.uni again, ();":                                "hollow",
		load + "call.uni __trap, ();":                               "traps",
		load + "ld.u32 %r1, [%rd1]; @%p1 call.uni __trap, ();":      "works",
		load + "st.u32 [%rd1], %r1;":                                "works",
		load + "atom.add.u32 %r1, [%rd1], 1;":                       "works",
		load + "st.param.b64 [a], %rd1; call.uni fill, (a);":        "works",
		load + "st.param.b64 [a], %rd1; call.uni elsewhere, (a);":   "works",
		load + "st.param.b64 [a], %rd1; call (r), %rd1, (a), type;": "works",
	} {
		c, err := parsePTX(fmt.Appendf(nil, "%s.entry k(.param .u64 p) { %s ret; }", functions, body))
		if err != nil {
			t.Fatal(err)
		}
		kinds := map[Kernel]string{
			{Name: "k"}: "works", {Name: "k", Hollow: true}: "hollow", {Name: "k", Hollow: true, traps: true}: "traps",
		}
		if got := kinds[c.Kernels[0]]; got != want {
			t.Errorf("%s: it %s, want %s", body, got, want)
		}
	}
}
