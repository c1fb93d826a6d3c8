//go:build cluster

package e2e

import (
	"testing"
	"time"
)

var smallLine = "nvcc -Wno-deprecated-gpu-targets -c $TESTDATA/sources/k.cu -o out/k.o" + gencodes(eightArchs...)

// buildIn compiles smallLine in a new allocation, and returns how many steps ran at once.
func (c cluster) buildIn(request, want string) (atOnce int) {
	c.t.Helper()
	start := time.Now()
	r := decode[runJSON](c.t, c.run("salloc --quiet "+request+" "+remoteRun+"-- "+smallLine))
	if c.made() != want || len(r.Warnings) > 0 {
		c.t.Errorf("%+v", r)
	}
	const slurmsSleep = 2 * time.Minute // of a step that found no core
	if took := time.Since(start); took >= slurmsSleep {
		c.t.Errorf("the build stalled, and took %s", took)
	}
	return mostAtOnce(c.stepsOnNodes())
}

func TestClusterWithTwoThreadsToACore(t *testing.T) {
	const settings = "DefMemPerCPU=2000\nGresTypes=gpu\nSchedulerParameters=bf_interval=1\nSelectTypeParameters="
	const node = "Sockets=1 CoresPerSocket=2 ThreadsPerCore=2 Gres=gpu:2"
	for selects, coresByRequest := range map[string]map[string]int{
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
			c := startCluster(t, site{settings: settings + selects, node: node})
			want := c.byNVCC(smallLine)
			for request, cores := range coresByRequest {
				t.Run(request, func(t *testing.T) {
					if atOnce := c.in(t).buildIn(request, want); atOnce != cores {
						t.Errorf("%d steps ran at once on %d cores", atOnce, cores)
					}
				})
			}
		})
	}
}

func TestClusterWithLittleMemoryForEachGPU(t *testing.T) {
	const settings = "GresTypes=gpu\nSelectTypeParameters=CR_Core_Memory"
	c := startCluster(t, site{settings: settings, node: "CPUs=2 Gres=gpu:2"})
	want := c.byNVCC(smallLine)
	if atOnce := c.buildIn("--nodes 2 --ntasks 4 --gres gpu:1 --mem-per-gpu 20M", want); atOnce != 1 {
		t.Errorf("%d steps ran at once in 40 MB", atOnce)
	}
}

func TestClusterWithFewSteps(t *testing.T) {
	c := startCluster(t, site{settings: plainSite.settings + "\nMaxStepCount=20", node: plainSite.node})
	want := c.byNVCC(smallLine)
	c.write("twice", "#!/bin/sh\nset -e\n"+smallLine+"\n"+smallLine+"\n")
	c.write("job", "#!/bin/sh\nset -e\n"+remoteRun+"-- ./twice\nsrun --ntasks 1 --nodes 1 touch later\n")
	r := decode[runJSON](t, c.run(allocate+"./job"))
	if c.made() != want || len(r.StepsByNode) == 0 || !r.warns("limit on steps") {
		t.Errorf("%+v", r)
	}
	if !c.exists("later") {
		t.Error("the build left the job no step of its own")
	}
}
