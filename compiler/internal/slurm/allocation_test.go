package slurm

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func environment(variables string) func(string) string {
	return func(name string) string {
		for variable := range strings.FieldsSeq(variables) {
			if value, ok := strings.CutPrefix("SLURM_"+variable, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func TestParse(t *testing.T) {
	for variables, want := range map[string]string{
		"JOB_ID=7 JOB_CPUS_PER_NODE=32(x2),16":                   "3 nodes, 80 CPUs, 0 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4(x2) MEM_PER_NODE=1000":     "2 nodes, 8 CPUs, 2000 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4(x2) MEM_PER_CPU=1000":      "2 nodes, 8 CPUs, 8000 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4 STEP_ID=4294967290":        "1 nodes, 4 CPUs, 0 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4 STEP_ID=0":                 "runs under srun",
		"JOB_ID=7":                                               "does not say what job 7 has",
		"JOB_ID=7 JOB_CPUS_PER_NODE=0":                           "does not say what job 7 has",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4(x99999999999999999999999)": "does not say what job 7 has",
		"JOB_CPUS_PER_NODE=4":                                    "in no allocation",
	} {
		a, err := parse(environment(variables))
		if got := fmt.Sprintf("%d nodes, %d CPUs, %d MB %v", a.Nodes, a.Capacity.CPUs, a.Capacity.Memory>>20, err); !strings.Contains(got, want) {
			t.Errorf("%s: %s", variables, got)
		}
	}
}

func TestParseCountsEveryCPU(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var groups []string
		var nodes, cpus int
		for range rapid.IntRange(1, 5).Draw(t, "groups") {
			each, times := rapid.IntRange(1, 512).Draw(t, "cpus"), rapid.IntRange(1, 1000).Draw(t, "nodes")
			groups, nodes, cpus = append(groups, strings.TrimSuffix(fmt.Sprintf("%d(x%d)", each, times), "(x1)")), nodes+times, cpus+each*times
		}
		if a, err := parse(environment("JOB_ID=1 JOB_CPUS_PER_NODE=" + strings.Join(groups, ","))); err != nil || a.Nodes != nodes || a.Capacity.CPUs != cpus {
			t.Fatalf("%+v, %v", a, err)
		}
	})
}

func TestTotal(t *testing.T) {
	if got := total("0m0.000000s 0m0.010000s\n1m2.500s 0m0.490s\n"); got != 63*time.Second {
		t.Error(got)
	}
}
