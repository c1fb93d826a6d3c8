package verdict

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/policy"
	"archc/internal/record"
)

func TestWhatPasses(t *testing.T) {
	onTrust := Finding{Verdict: Exempt, Gaps: []Gap{{Verdict: Exempt, Reason: OtherGPU}}}
	byRule := Finding{Verdict: Exempt, Gaps: []Gap{{Verdict: Exempt, Reason: ByRule}}}
	planned := Finding{Verdict: Unknown, Reason: AwaitsLink, Planned: true}
	for name, c := range map[string]struct {
		finding  Finding
		standard Standard
		want     bool
	}{
		"native":                      {Finding{Verdict: Native}, Standard{Strict: true}, true},
		"PTX":                         {Finding{Verdict: JIT}, Standard{}, false},
		"PTX that is allowed":         {Finding{Verdict: JIT}, Standard{AllowJIT: true}, true},
		"PTX that is made as it runs": {Finding{Verdict: JIT, Reason: RunTime}, Standard{}, true},
		"unknown":                     {Finding{Verdict: Unknown}, Standard{AllowJIT: true, AllowPlanned: true}, false},
		"partial":                     {Finding{Verdict: Partial}, Standard{AllowJIT: true, AllowPlanned: true}, false},
		"planned, by a build":         {planned, Standard{AllowPlanned: true}, true},
		"planned, later":              {planned, Standard{}, false},
		"taken on trust":              {onTrust, Standard{}, true},
		"taken on trust, strictly":    {onTrust, Standard{Strict: true}, false},
		"accepted by a rule":          {byRule, Standard{Strict: true}, true},
	} {
		if c.standard.Passes(c.finding) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestADescriptionFaresAsItsContainerDoes(t *testing.T) {
	names := strings.Fields("sm_53 sm_75 sm_80 sm_86 sm_90a sm_100f compute_75 compute_80 compute_90a")
	gpus := targets(t, "t4,t4@470,a10@535,h100,sm_87,b300")
	rapid.Check(t, func(r *rapid.T) {
		images := strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID).Draw(r, "images"), " ")
		described := Description{Codes: codesOf(images), Toolkit: archdb.NewCUDA(12, 9)}.Judge(gpus)
		for i, want := range judged(synthetic(t, images), gpus, Options{}).Findings {
			if got := described[i]; brief(got) != brief(want) || got.Message != want.Message || got.Fix != want.Fix {
				r.Fatalf("described: %+v\nread: %+v", got, want)
			}
		}
	})
}

func TestAFloorCanBeTakenBack(t *testing.T) {
	for _, c := range []struct {
		isFloor        bool
		unserved, want string
	}{{true, "k.cu", "fail:no-image"}, {true, "other.cu", "exempt:rule"}, {false, "k.cu", "exempt:rule"}} {
		entry := record.Entry{
			Source: "k.cu", Rules: policy.Rules{{Min: archdb.Capability(80).Plain(), Implied: c.isFloor}},
		}
		lookup := func(fatbin.Hash) (record.Entry, bool) { return entry, true }
		r := Read(synthetic(t, "sm_80"), targets(t, "t4"), Options{Record: lookup})
		if got := brief(r.WithoutFloors([]string{c.unserved}).Result().Findings[0]); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
