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

		"JOB_ID=7 JOB_CPUS_PER_NODE=" + strings.Repeat("1(x99999),", 999) + "1": "does not say what job 7 has",

		"JOB_ID=7 JOB_CPUS_PER_NODE_HET_GROUP_0=2(x3) MEM_PER_CPU_HET_GROUP_0=10":    "3 nodes, 6 CPUs, 60 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE_PACK_GROUP_0=2 JOB_CPUS_PER_NODE_PACK_GROUP_1=8": "1 nodes, 2 CPUs, 0 MB",

		"JOB_ID=7 JOB_CPUS_PER_NODE=4(x2) MEM_PER_GPU=1000":                      "8 CPUs, 1000 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4(x2) MEM_PER_GPU=1000 GPUS=a100:2,t4:1":     "8 CPUs, 3000 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4(x2) MEM_PER_GPU=1000 GPUS_PER_NODE=2":      "8 CPUs, 4000 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4 MEM_PER_GPU=1000 GPUS_ON_NODE=2":           "4 CPUs, 2000 MB",
		"JOB_ID=7 JOB_CPUS_PER_NODE=4 MEM_PER_GPU=1000 GPUS_PER_TASK=1 NTASKS=4": "4 CPUs, 4000 MB",
	} {
		a, err := parse(environment(variables))
		has := a.terms(answers{}).Capacity
		got := fmt.Sprintf("%d nodes, %d CPUs, %d MB %v", a.Nodes(), has.CPUs, has.Memory>>20, err)
		if !strings.Contains(got, want) {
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
			groups = append(groups, strings.TrimSuffix(fmt.Sprintf("%d(x%d)", each, times), "(x1)"))
			nodes += times
			cpus += each * times
		}
		a, err := parse(environment("JOB_ID=1 JOB_CPUS_PER_NODE=" + strings.Join(groups, ",")))
		if err != nil || a.Nodes() != nodes || a.terms(answers{}).Capacity.CPUs != cpus {
			t.Fatalf("%+v, %v", a, err)
		}
	})
}

func TestIsSignal(t *testing.T) {
	for status, want := range map[int]bool{
		0: false, 1: false, 128: false, 137: true, 143: true, 192: true, 255: false,
	} {
		if isSignal(status) != want {
			t.Errorf("%d: want %v", status, want)
		}
	}
}

func TestTotal(t *testing.T) {
	if got := total("0m0.000000s 0m0.010000s\n1m2.500s 0m0.490s\n"); got != 63*time.Second {
		t.Error(got)
	}
}
