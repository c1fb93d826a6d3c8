package verdict

import (
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

func codesOf(names string) (codes []archdb.Code) {
	for name := range strings.FieldsSeq(names) {
		code, _ := archdb.ParseCode(name)
		codes = append(codes, code)
	}
	return codes
}

// TestVerdictsAfterSlimming holds for an edit with its cuts, and for one as the first release noted it.
func TestVerdictsAfterSlimming(t *testing.T) {
	for _, c := range []struct {
		had, kept, target string
		judged, want      Verdict
	}{
		{"sm_80 sm_86", "sm_80", "a10", Native, Unknown},
		{"sm_80 sm_86", "sm_80", "l4", Native, Unknown},
		{"sm_80 sm_89", "sm_80", "a10", Native, Native},
		{"sm_80 compute_80 compute_86", "sm_80", "a10", Native, Native},
		{"sm_80 sm_90 compute_80", "sm_80 compute_80", "h100", JIT, Unknown},
		{"sm_80 sm_90 compute_90", "sm_80 compute_90", "h100", JIT, JIT},
		{"sm_80 sm_90 sm_90a compute_90", "sm_80 compute_90", "h100", JIT, Unknown},
		{"sm_80 compute_80 compute_90", "sm_80 compute_90", "b200", JIT, JIT},
		{"sm_75 compute_75 compute_86", "sm_75 compute_75", "a10", JIT, Unknown},
		{"sm_90a sm_100a", "sm_90a", "b200", Exempt, Unknown},
		{"sm_75 sm_80", "sm_80", "t4", Fail, Fail},
	} {
		had, kept := codesOf(c.had), codesOf(c.kept)
		dropped := list.Filter(had, func(code archdb.Code) bool { return !slices.Contains(kept, code) })
		targets, err := archdb.ParseTargets([]string{c.target}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, cuts := range [][]fatbin.Cut{{{Had: had, Kept: kept}}, nil} {
			r := Reading{edits: []fatbin.Edit{{Dropped: dropped, Cuts: cuts}}, codes: kept}
			if got := r.withSlimming(Finding{Target: targets[0], Verdict: c.judged}).Verdict; got != c.want {
				t.Errorf("%+v with the cuts %v is %s", c, cuts, got)
			}
		}
	}
}
