package pipeline

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"archc/compiler/trim"
	"archc/internal/policy"
	"archc/internal/process"
)

func heavySource() string {
	header := strings.Repeat("struct Unused { int "+strings.Repeat("x", 1000)+"; };\n", trim.Light/1000)
	return "# 1 \"k.cu\"\n# 1 \"/usr/include/library.h\" 1 3\n" + header + "# 2 \"k.cu\" 2\n__global__ void k() {}\n"
}

type fastCase struct {
	mode     policy.Fast
	light    bool
	fails    string // a step
	want     string
	ciccRuns int // for an architecture that is not the witness
	warnings int
}

func TestFast(t *testing.T) {
	for name, c := range map[string]fastCase{
		"used":    {mode: policy.FastOn, want: "used 2 "},
		"light":   {mode: policy.FastOn, light: true, want: "stepped-aside 0 a light source", ciccRuns: 1},
		"a check": {mode: policy.FastCheck, want: "same 3 ", ciccRuns: 1},
		"a trimmed cicc fails": {
			mode: policy.FastOn, fails: "cicc-trimmed compute_80",
			want: "fell-back 0 the trimmed source does not compile for compute_80", ciccRuns: 1,
		},
		"a check that finds a flaw": {
			mode: policy.FastCheck, fails: "cicc-trimmed compute_75",
			want: "fell-back 0 the trimmed source does not compile for compute_75", ciccRuns: 1, warnings: 1,
		},
	} {
		t.Run(name, c.test)
	}
}

func (c fastCase) test(t *testing.T) {
	k := newToolkit(t)
	if !c.light {
		k.source = heavySource()
	}
	k.before = func(_ context.Context, call Call, _ int) process.Status {
		if call.Step.Tool == Cicc {
			_, _ = io.WriteString(call.Stderr, "a warning;")
		}
		if call.Step.Name() == c.fails {
			return process.Status{Code: 1}
		}
		return process.Status{}
	}
	g, err := Parse(k.plan("75", "80", "90"))
	if err != nil {
		t.Fatal(err)
	}
	withoutProofOfMax := func(ctx context.Context, j Job) (Result, error) { return j.run(ctx, j.Graph) }
	r := k.runWith(t, g, 2, c.mode, withoutProofOfMax)
	if got := r.fastOutcome(); got != c.want || len(r.warnings) != c.warnings {
		t.Errorf("got %q, %q", got, r.warnings)
	}
	hadHugePages := slices.Contains(k.withHugePages, "cicc compute_90")
	if k.runs("cicc compute_75") != c.ciccRuns || k.runs("cicc compute_90") != 1 || hadHugePages == c.light {
		t.Errorf("%v ran, %v with huge pages", k.started, k.withHugePages)
	}
	ptx := read(k.scratch + "/75.ptx")
	warnings := strings.Repeat("a warning;", 3)
	if r.object != "compiled with 3 images" || r.stderr != warnings || ptx != "PTX for compute_75" {
		t.Errorf("the result is not nvcc's: %+v", r)
	}
}

// The held compiles come before the witness in nvcc's order, so their errors are the ones to show.
func TestFastLetsGoWhenTheWitnessFails(t *testing.T) {
	k := newToolkit(t)
	k.source = heavySource()
	k.before = func(_ context.Context, c Call, _ int) process.Status {
		if c.Step.Tool != Cicc {
			return process.Status{}
		}
		_, _ = io.WriteString(c.Stderr, c.Step.Name())
		return process.Status{Code: 2}
	}
	if r := k.compile(t, 2, policy.FastOn, "75", "80", "90"); r.Status.Code != 2 || r.stderr != "cicc compute_75" {
		t.Errorf("%+v", r)
	}
}

func TestFastStepsAsideBeforeItStarts(t *testing.T) {
	k := newToolkit(t)
	two := k.plan("75", "80")
	for want, plan := range map[string]string{
		"one architecture":       k.plan("75"),
		"device debugging":       strings.ReplaceAll(two, "cicc ", "cicc -g "),
		"link-time optimisation": strings.Replace(two, `75.ptx"`+"\n", `75.ptx" -olto "/t/75.ltoir"`+"\n", 1),
		"an unusual plan":        strings.ReplaceAll(two, "--gen_device_file_name", "--renamed"),
	} {
		g, err := Parse(plan)
		if err != nil {
			t.Fatal(err)
		}
		if f := newFast(Job{Fast: policy.FastOn}, g); f.applies() || f.result.Why != want {
			t.Errorf("got %+v, want %s", f.result, want)
		}
	}
}
