package doctor

import (
	"errors"
	"strings"
	"testing"

	"archc/internal/python"
	"archc/internal/ui"
	"archc/internal/verdict"
	"archc/testdata/fixture"
)

func diagnose(m *Machine) Diagnosis { return DiagnosisOf(m, m.Problems(false)) }

func printed(printTo func(ui.Printer)) string {
	var out strings.Builder
	printTo(ui.Printer{Out: &out})
	return out.String()
}

func TestADiagnosisAsText(t *testing.T) {
	m := machine(t, "t4@535", toolkit(13, 0), cuda129, torchFor(12, 8), brokenOps, compiles("cupy", NVRTC, 12, 2))
	m.gpus = fixture.Targets(t, "t4@535")
	m.env = &python.Env{Interpreter: "/env/bin/python", Version: "3.12"}
	m.loading.NotChecked = 2
	const want = `problem: ops will not run on t4@535
  /site/ops/_C.so
    it has a fault
fix: build it again:
  archc run --target t4@535 -- pip install /src/ops

warning: a build would take /cuda-13.0/bin/nvcc: CUDA 13.0 does not go with a PyTorch for CUDA 12.8
fix: have builds take CUDA 12.9:
  export CUDA_HOME=/cuda-12.9; export PATH="$CUDA_HOME/bin:$PATH"

GPU      t4 (sm_75), driver 535 (CUDA 12.2)
toolkit  CUDA 13.0 at /cuda-13.0/bin/nvcc, with gcc 14.2.0; a build takes this one
toolkit  CUDA 12.9 at /cuda-12.9/bin/nvcc, with gcc 14.2.0
Python   3.12 at /env/bin/python
PyTorch  2.8.0 for CUDA 12.8
NVRTC    12.2 at /env/site-packages/nvidia/NVRTC, for cupy
loading  not checked for 2 files, made for another system

PACKAGE  t4@535  HOLDS
ops      fail

not ok: 1 problem
`
	if got := printed(diagnose(m).Print); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOnlyJudgedCodeIsOK(t *testing.T) {
	sound := has("ops", Extension, verdict.Native, "")
	ownDriverFails := func(m *Machine) {
		m.isForOthers = true
		m.driverSaid = "no"
	}
	for want, m := range map[string]*Machine{
		"ok: no problem found for t4":                              machine(t, "t4", sound),
		"no problem found, but no device code was judged;":         machine(t, "t4"),
		"no problem found, but nothing was judged for a GPU;":      machine(t, ""),
		"no problem found for t4, but this machine's own driver d": machine(t, "t4", sound, ownDriverFails),
	} {
		d := diagnose(m)
		if got := printed(d.Print); !strings.Contains(got, "\n"+want) || d.OK != strings.HasPrefix(want, "ok") {
			t.Errorf("OK is %v in\n%s\nwant %s", d.OK, got, want)
		}
	}
}

func TestMarkdownHasALongerFenceThanItsText(t *testing.T) {
	m := machine(t, "t4", func(m *Machine) { m.gpusErr = errors.New("```") })
	got := printed(diagnose(m).PrintMarkdown)
	if !strings.Contains(got, "\n````text\nGPU      ```\n") || !strings.HasSuffix(got, "\n````\n") {
		t.Error(got)
	}
}
