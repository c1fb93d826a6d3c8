package pipeline

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"archc/internal/policy"
	"archc/internal/process"
)

type maxCase struct {
	source string
	fails  Tool // on its first run
	want   string
	runs   int // of cudafe++
}

func TestMax(t *testing.T) {
	heavy := heavySource()
	for name, c := range map[string]maxCase{
		"used":         {source: heavy, want: "used 1 ", runs: 1},
		"light":        {source: "int x;", want: "stepped-aside 0 a light source", runs: 1},
		"it is no C++": {source: heavy + "}", want: "fell-back 0 the source cannot be trimmed", runs: 1},
		"the host fails": {
			source: heavy, fails: Host, want: "fell-back 0 the host compiler fails on the trimmed source", runs: 2,
		},
		"cudafe++ fails": {
			source: heavy, fails: FrontEnd, want: "fell-back 0 cudafe++ fails on the trimmed source", runs: 2,
		},
	} {
		t.Run(name, c.test)
	}
}

func (c maxCase) test(t *testing.T) {
	k := newToolkit(t)
	k.source = c.source
	var read int
	k.before = func(_ context.Context, call Call, run int) process.Status {
		if call.Step.Tool == FrontEnd {
			read = sizeOf(call.Step.Input)
			_, _ = io.WriteString(call.Stderr, "a warning;")
		}
		if call.Step.Tool == c.fails && run == 1 {
			_, _ = io.WriteString(call.Stderr, "an error;")
			return process.Status{Code: 1}
		}
		return process.Status{}
	}
	r := k.compile(t, 2, policy.FastMax, "80")
	if got := r.fastOutcome(); got != c.want || k.runs("cudafe++") != c.runs {
		t.Errorf("got %q after %v", got, k.started)
	}
	if strings.Contains(r.Fast.Error, "an error") != (c.fails != "") {
		t.Errorf("the error is %q", r.Fast.Error)
	}
	readTrimmed := read < len(c.source)
	if r.object != "compiled with 1 images" || r.stderr != "a warning;" || readTrimmed != (c.want == "used 1 ") {
		t.Errorf("cudafe++ read %d bytes: %+v", read, r)
	}
}

func TestMaxRefusesPTXThatRunsAnEmptiedBody(t *testing.T) {
	ptx := &Step{Output: t.TempDir() + "/k.ptx"}
	for content, isGood := range map[string]bool{"ret;": true, "archc_emptied_this": false} {
		err := os.WriteFile(ptx.Output, []byte(content), 0o600)
		if err != nil || (callsNoEmptied(ptx) == nil) != isGood {
			t.Error(content, err)
		}
	}
}

func TestMaxStepsAsideBeforeItStarts(t *testing.T) {
	k := newToolkit(t)
	one := k.plan("75")
	for want, plan := range map[string]string{
		"device debugging":          strings.ReplaceAll(one, "cicc ", "cicc -g "),
		"unused functions are kept": strings.ReplaceAll(one, "gcc -c", "gcc -fkeep-inline-functions -c"),
	} {
		g, err := Parse(plan)
		if err != nil {
			t.Fatal(err)
		}
		if r := k.run(t, g, 2, policy.FastMax); r.Fast.Why != want || !r.Status.OK() {
			t.Errorf("got %+v, want %s", r.Fast, want)
		}
	}
}
