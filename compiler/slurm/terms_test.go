package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func allocationOf(t *testing.T, variables string) Allocation {
	t.Helper()
	a, err := parse(environment("JOB_ID=7 JOB_NODELIST=n[1-2] " + variables))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// node is in the layout of `scontrol show node`, with one socket of four cores.
func node(name string, cpus, threads int) string {
	return fmt.Sprintf("NodeName=%s Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=2 CPUTot=%d\n   Sockets=1 Boards=1\n"+
		"   State=MIXED ThreadsPerCore=%d TmpDisk=0\n\n", name, cpus, threads)
}

func selecting(plugin, parameters string) string {
	return "SelectType              = select/" + plugin + "\nSelectTypeParameters    = " + parameters + "\n"
}

func TestStepsAtOnce(t *testing.T) {
	threaded := node("n1", 8, 2) + node("n2", 8, 2)
	byCore, byCPU := selecting("cons_tres", "CR_CORE_MEMORY"), selecting("cons_tres", "CR_CPU")
	const ownThreads = " THREADS_PER_CORE=1"
	for name, c := range map[string]struct {
		cpus, config, nodes string
		steps               int
		asksForCore         bool
	}{
		"one thread":                {"4(x2)", byCore, node("n1", 4, 1) + node("n2", 4, 1), 8, false},
		"two threads":               {"8,4", byCore, threaded, 6, true},
		"whole sockets":             {"8(x2)", selecting("cons_tres", "CR_SOCKET"), threaded, 8, true},
		"whole nodes":               {"8(x2)", selecting("linear", "(null)"), threaded, 8, true},
		"threads sold one by one":   {"3,4", byCPU, threaded, 3, true},
		"only half a core":          {"1(x2)", byCPU, threaded, 2, false},
		"nodes that differ":         {"8,4", byCore, node("n2", 4, 1) + node("n1", 16, 4), 6, true},
		"a site that counts cores":  {"4(x2)", byCore, node("n1", 4, 2) + node("n2", 4, 2), 8, false},
		"a job that counts cores":   {"4(x2)" + ownThreads, byCore, threaded, 8, true},
		"the same, on whole nodes":  {"8(x2)" + ownThreads, selecting("linear", "CR_MEMORY"), threaded, 8, true},
		"the same, sold by threads": {"4(x2)" + ownThreads, byCPU, threaded, 4, true},
		"no word of the config":     {"8(x2)", "", threaded, 8, true},
		"no word of one node":       {"8,4", byCore, node("n1", 8, 2), 8, true},
		"no word at all":            {"4(x2)", "", "", 8, true},
		"nonsense":                  {"1(x2)", "=\n=", "= ThreadsPerCore=-2 NodeName= NodeName=n1", 2, false},
	} {
		said := answers{hostnames: "n1\nn2\n", config: c.config, nodes: c.nodes}
		got := allocationOf(t, "JOB_CPUS_PER_NODE="+c.cpus).terms(said)
		asksForCore := strings.Contains(strings.Join(got.StepFlags, " "), "--threads-per-core=1")
		if got.Capacity.CPUs != c.steps || asksForCore != c.asksForCore {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestMemory(t *testing.T) {
	counted, uncounted := selecting("cons_tres", "CR_CORE_MEMORY"), selecting("cons_tres", "CR_CORE")
	for _, c := range []struct {
		variables, config, job string
		megabytes              int64
	}{
		{"MEM_PER_GPU=1000", "", "   TRES=cpu=2,mem=4000M,node=1,gres/gpu=4\n", 4000},
		{"", counted, "   ReqTRES=cpu=1,mem=500M\n   AllocTRES=cpu=2,mem=1.50G,node=1\n", 1536},
		{"MEM_PER_NODE=0", counted, "   TRES=cpu=2,mem=2T\n", 2 << 20},
		{"MEM_PER_NODE=700", counted, "   TRES=cpu=2,mem=2T\n", 700},
		{"", uncounted, "   TRES=cpu=2,mem=1M\n", 0}, // the default of a node whose memory was never described
		{"", counted, "   TRES=cpu=2,gres/gpumem=40G\n", 0},
	} {
		got := allocationOf(t, "JOB_CPUS_PER_NODE=2 "+c.variables).terms(answers{config: c.config, job: c.job})
		if got.Capacity.Memory>>20 != c.megabytes {
			t.Errorf("%+v: %d MB", c, got.Capacity.Memory>>20)
		}
	}
}

func TestFlagsOfOlderSlurms(t *testing.T) {
	for refused, want := range map[string]string{
		"": "[--exact] [--overlap]", "--exact": "[--exclusive] [--overlap]", "--exact --overlap": "[--exclusive] []",
	} {
		got := allocationOf(t, "JOB_CPUS_PER_NODE=1").terms(answers{refused: strings.Fields(refused)})
		if fmt.Sprint(got.StepFlags, got.CheckFlags) != want {
			t.Errorf("without %q: %+v", refused, got)
		}
	}
}

func TestWasLastStep(t *testing.T) {
	const refusal = "srun: error: Unable to create step for job 7: Step limit reached for this job"
	for _, c := range []struct {
		config, id, complaint string
		want                  bool
	}{
		{"", "37000\n", "", false}, {"", "37999\n", "", true},
		{"MaxStepCount = 100", "80", "", false}, {"MaxStepCount = 100", "95", "", true},
		{"", "4294967290", "", false}, {"", "", "srun: error: Node failure on n2", false}, {"", "", refusal, true},
	} {
		terms := allocationOf(t, "JOB_CPUS_PER_NODE=4").terms(answers{config: c.config})
		if terms.wasLastStep(c.id, c.complaint) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestSlurmIsAskedOnceForAJob(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("PATH", dir)
	script := "#!/bin/sh\necho $2 >>$0.log\ncase $2 in hostnames) echo n1 n2;; node) echo '" + node("n1", 8, 2) +
		"';; *) echo MaxStepCount = 1; exit 1;; esac\n"
	if err := os.WriteFile(filepath.Join(dir, "scontrol"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	a := allocationOf(t, "JOB_CPUS_PER_NODE=8,1")
	var shims sync.WaitGroup
	for range 8 {
		shims.Go(func() {
			if got := a.Terms(t.Context()); got.Capacity.CPUs != 5 || got.StepLimit != defaultStepLimit {
				t.Errorf("%+v", got)
			}
		})
	}
	shims.Wait()
	if asked, _ := os.ReadFile(filepath.Join(dir, "scontrol.log")); string(asked) != "hostnames\nconfig\nnode\njob\n" {
		t.Errorf("scontrol was asked for %q", asked)
	}
}
