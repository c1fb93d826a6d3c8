package main

import (
	"slices"
	"testing"

	"archc/archdb"
	"archc/internal/verdict"
)

func TestCompare(t *testing.T) {
	wrong := []agreement{wrongWay, falsePass, falseAlarm}
	for _, c := range []struct {
		verdict            verdict.Verdict
		worked, withoutJIT bool
		want               agreement
	}{
		{verdict.Native, true, true, agrees},
		{verdict.Native, true, false, wrongWay},
		{verdict.Native, false, false, falsePass},
		{verdict.JIT, true, false, agrees},
		{verdict.JIT, true, true, wrongWay},
		{verdict.JIT, false, false, falsePass},
		{verdict.Fail, false, false, agrees},
		{verdict.Fail, true, false, falseAlarm},
		{verdict.Partial, false, false, agrees},
		{verdict.Partial, true, true, falseAlarm},
		{verdict.Unknown, true, true, noClaim},
		{verdict.Unknown, false, false, noClaim},
	} {
		got := compare(c.verdict, outcomeOf(c.worked, c.withoutJIT))
		if got != c.want || got.isWrong() != slices.Contains(wrong, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestEachRuleGetsTheNearestProbe(t *testing.T) {
	for gpu, want := range map[archdb.Capability]map[string]string{
		86: {
			"SASS of this GPU":          "sm_86",
			"SASS of an older minor":    "sm_80",
			"SASS of a newer minor":     "sm_89",
			"SASS of a newer Jetson":    "sm_87",
			"SASS of an older major":    "sm_75",
			"PTX of a newer major":      "compute_90",
			`"a" SASS of a newer major`: "sm_90a",
			"compressed with zstd":      "zstd",
		},
		103: {
			`"a" SASS of this GPU`:       "sm_103a",
			`"a" SASS of an older minor`: "sm_100a",
			`"f" SASS of an older minor`: "sm_100f",
			`"a" PTX of an older major`:  "compute_90a",
		},
	} {
		got := map[string]string{}
		for _, p := range probesFor(gpu) {
			if got[p.rule] != "" {
				t.Errorf("%s is tried twice", p.rule)
			}
			got[p.rule] = p.name
		}
		for rule, name := range want {
			if got[rule] != name {
				t.Errorf("on %d, %s is tried with %q, not %s", gpu, rule, got[rule], name)
			}
		}
	}
}
