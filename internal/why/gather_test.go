package why

import (
	"path/filepath"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/testdata/fixture"
)

func TestWhetherALogIsFromHere(t *testing.T) {
	here := fingerprint{
		gpus:  fixture.Targets(t, "t4@535"),
		torch: python.Torch{Version: "2.8.0+cu126", CUDA: archdb.NewCUDA(12, 6)},
	}
	for log, want := range map[string]bool{
		"no facts":               true,
		"GPU 0: Tesla T4":        true,
		"PyTorch version: 2.8.0": true,

		"GPU 0: NVIDIA L4": false,
		"GPU 0: Tesla T4 Nvidia driver version: 580.95": false,
		"GPU 0: Tesla T4 PyTorch version: 2.7.1":        false,
		"Cuda compilation tools, release 10.0":          false,
	} {
		if got := here.mayHaveMade(errlog.Read([]byte(log)).Facts(), false); got != want {
			t.Errorf("%q: got %v", log, got)
		}
	}
}

func TestATraceLeadsToTheFileAtFault(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("HOME", t.TempDir())
	site := filepath.Join(t.TempDir(), "lib/python3.12/site-packages")
	fixture.Files{"ops/_C.so": fixture.Shared("sm_90")}.AsDistribution("ops").Write(t, site)
	explain := func(log string) Error {
		req := doctor.Request{
			Policy: &policy.Policy{Targets: fixture.Targets(t, "t4")}, Named: true,
			Python: &python.Env{Interpreter: "/venv/bin/python", Sites: []string{site}},
		}
		return Explain(Gather(errlog.Read([]byte(log)), req, false)).Errors[0]
	}
	trace := `File "` + site + `/ops/run.py", line 3` + "\n" + noImage

	here := explain(trace)
	blamed := here.Problems[len(here.Problems)-1] // this machine's toolkit may come first
	if blamed.Package != "ops" || blamed.Faults[0].Path != site+"/ops/_C.so" || here.Note != "" {
		t.Errorf("a log from here: %+v", here)
	}
	if elsewhere := explain(trace + "torch 2.9.0+cu126"); !strings.Contains(elsewhere.Note, "inferred from the log") {
		t.Errorf("a log with a PyTorch that is not here: %+v", elsewhere)
	}
}
