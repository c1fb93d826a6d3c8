package why

import (
	"strings"
	"testing"

	"archc/internal/ui"
)

func printed(log string) string {
	var out strings.Builder
	explainPaste(log).Print(ui.Printer{Out: &out})
	return out.String()
}

func TestAnExplanationAsText(t *testing.T) {
	const want = "cause: a library has neither SASS nor PTX that runs on this GPU (CUDA error 209)\n" +
		"note: what follows is inferred from the log; on that machine, `archc doctor` reads the files themselves, " +
		"or `archc doctor PATH` a program's\n" + `
problem: the code that failed will not run on t4
    by the error, it has no image that runs on sm_75
fix: build it again for these targets:
  archc run --target t4 -- <the command that built it>

facts used: GPU t4, nvcc 12.4 (from collect_env)
`
	got := printed("no kernel image is available\nGPU 0: Tesla T4\nCUDA runtime version: 12.4.99")
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHowAnExplanationEnds(t *testing.T) {
	for log, want := range map[string]string{
		"Segmentation fault":      "adding the path of a program that is not Python:\n  archc doctor\n",
		"Could not find TensorRT": "so if something failed, the cause lies elsewhere\n",
		noImage:                   "add the output of `nvidia-smi` to the log, or name it with --target\n",
	} {
		if got := printed(log); !strings.HasSuffix(got, want) {
			t.Errorf("%s:\n%s", log, got)
		}
	}
}

func TestAFixIsShownOnce(t *testing.T) {
	got := printed(noImage + "CUDA error: named symbol not found")
	if strings.Count(got, "archc doctor") != 1 || !strings.Contains(got, "\nfix: the same\n") {
		t.Error(got)
	}
}
