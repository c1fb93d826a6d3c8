//go:build cluster

package e2e

import (
	"strings"
	"testing"
	"time"

	"archc/internal/run"
)

const (
	throughJob = " archc run --json --remote slurm --target 80 --ptx none --allow-jit --trace trace.json -- "
	smallLine  = "nvcc -Wno-deprecated-gpu-targets -c $TESTDATA/sources/k.cu -o out/k.o "
	twoThreads = "Sockets=1 CoresPerSocket=2 ThreadsPerCore=2"
)

// buildIn compiles for eight architectures in a new allocation, and returns how many steps ran at once.
func (c *cluster) buildIn(request, want string) (atOnce int) {
	c.t.Helper()
	start := time.Now()
	r := decode[run.JSON](c.t, c.run("salloc --quiet "+request+throughJob+smallLine+gencodes(eightArchs...)))
	if c.made() != want || r.Warnings != nil {
		c.t.Errorf("%+v", r)
	}
	const slurmsSleep = 2 * time.Minute // of a step that found no core
	if took := time.Since(start); took >= slurmsSleep {
		c.t.Errorf("the build stalled, and took %s", took)
	}
	return mostAtOnce(c.traced())
}

func TestClusterWithTwoThreadsToACore(t *testing.T) {
	for selects, cores := range map[string]map[string]int{
		"CR_Core_Memory": {
			"--nodes 2 --ntasks 8":                               4,
			"--nodes 1 --ntasks 2":                               1,
			"--nodes 1 --ntasks 2 --hint nomultithread":          2,
			"--nodes 1 --ntasks 4 : --nodes 1 --ntasks 1":        2,
			"--nodes 1 --ntasks 4 --gres gpu:2 --mem-per-gpu 2G": 2,
		},
		"CR_CPU_Memory": {"--nodes 2 --ntasks 8": 4, "--nodes 1 --ntasks 3": 1, "--nodes 1 --ntasks 1": 1},
	} {
		t.Run(selects, func(t *testing.T) {
			const settings = "DefMemPerCPU=2000\nGresTypes=gpu\nSchedulerParameters=bf_interval=1\nSelectTypeParameters="
			whole := startCluster(t, site{settings + selects, twoThreads + " Gres=gpu:2"})
			want := whole.byNVCC(smallLine + gencodes(eightArchs...))
			for request, cores := range cores {
				t.Run(request, func(t *testing.T) {
					if atOnce := whole.in(t).buildIn(request, want); atOnce != cores {
						t.Errorf("%d steps ran at once on %d cores", atOnce, cores)
					}
				})
			}
		})
	}
}

func TestClusterWithLittleMemoryForEachGPU(t *testing.T) {
	c := startCluster(t, site{"GresTypes=gpu\nSelectTypeParameters=CR_Core_Memory", "CPUs=2 Gres=gpu:2"})
	want := c.byNVCC(smallLine + gencodes(eightArchs...))
	if atOnce := c.buildIn("--nodes 2 --ntasks 4 --gres gpu:1 --mem-per-gpu 20M", want); atOnce != 1 {
		t.Errorf("%d steps ran at once in 40 MB", atOnce)
	}
}

func TestClusterWithFewSteps(t *testing.T) {
	c := startCluster(t, site{plainSite.settings + "\nMaxStepCount=20", plainSite.node})
	line := smallLine + gencodes(eightArchs...)
	want := c.byNVCC(line)
	c.write("twice", "#!/bin/sh\nset -e\n"+line+"\n"+line+"\n")
	c.write("job", "#!/bin/sh\nset -e\n"+throughJob+"./twice\nsrun --ntasks 1 --nodes 1 touch later\n")
	r := decode[run.JSON](t, c.run(allocate+"./job"))
	if c.made() != want || len(r.Nodes) == 0 || !strings.Contains(strings.Join(r.Warnings, "\n"), "limit on steps") {
		t.Errorf("%+v", r)
	}
	if c.try("test -e later").status != 0 {
		t.Error("the build left the job no step of its own")
	}
}
