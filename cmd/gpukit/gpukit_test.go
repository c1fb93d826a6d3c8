package main

import (
	"testing"

	"archc/archdb"
	"archc/internal/verdict"
)

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		verdict            verdict.Verdict
		worked, withoutJIT bool
		want               Agreement
	}{
		{verdict.Native, true, true, Agrees}, {verdict.Native, true, false, WrongWay}, {verdict.Native, false, false, FalsePass},
		{verdict.JIT, true, false, Agrees}, {verdict.JIT, true, true, WrongWay}, {verdict.JIT, false, false, FalsePass},
		{verdict.Fail, false, false, Agrees}, {verdict.Fail, true, false, FalseAlarm},
		{verdict.Partial, false, false, Agrees}, {verdict.Partial, true, true, FalseAlarm},
		{verdict.Unknown, true, true, NoClaim}, {verdict.Unknown, false, false, NoClaim},
	} {
		got := Compare(c.verdict, OutcomeOf(c.worked, c.withoutJIT))
		if got != c.want || got.IsWrong() != (c.want == WrongWay || c.want == FalsePass || c.want == FalseAlarm) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestEachRuleGetsTheNearestProbe(t *testing.T) {
	for gpu, want := range map[archdb.Capability]map[string]string{
		86: {
			"SASS of this GPU": "sm_86", "SASS of an older minor": "sm_80", "SASS of a newer minor": "sm_89", "SASS of a newer Jetson": "sm_87",
			"SASS of an older major": "sm_75", "PTX of a newer major": "compute_90", `"a" SASS of a newer major`: "sm_90a", "compressed with zstd": "zstd",
		},
		103: {`"a" SASS of this GPU`: "sm_103a", `"a" SASS of an older minor`: "sm_100a", `"f" SASS of an older minor`: "sm_100f", `"a" PTX of an older major`: "compute_90a"},
	} {
		got := map[string]string{}
		for _, p := range For(gpu) {
			if got[p.Rule] != "" {
				t.Errorf("%s is tried twice", p.Rule)
			}
			got[p.Rule] = p.Name
		}
		for rule, name := range want {
			if got[rule] != name {
				t.Errorf("on %d, %s is tried with %q, not %s", gpu, rule, got[rule], name)
			}
		}
	}
}
