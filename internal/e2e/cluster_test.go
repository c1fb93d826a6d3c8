//go:build cluster

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/run"
)

const (
	allocate    = "salloc --quiet --no-kill --nodes 2 --ntasks 4 "
	throughIt   = allocate + "archc run --json --remote slurm --target 80 --ptx none --allow-jit "
	clusterLine = corpusLine + "-MD -c $TESTDATA/fast/language.cu -o out/k.o"
)

// byNVCC returns the products of a line under plain nvcc, and leaves an empty folder for the next.
func (c *cluster) byNVCC(line string) string {
	c.run("rm -rf out; mkdir out; " + line)
	return c.made()
}

func (c *cluster) made() string { return c.run("(cd out; " + products + "); rm -r out; mkdir out") }

// traced returns the steps in trace.json that ran on a node.
func (c *cluster) traced() []run.TraceEvent {
	events := decode[run.Trace](c.t, c.read("trace.json")).Events
	return list.Filter(events, func(e run.TraceEvent) bool { return e.Args.Node != "" })
}

// in returns the cluster for a subtest.
func (c cluster) in(t *testing.T) *cluster {
	c.t, c.sandbox = t, &sandbox{t, c.dir, c.env}
	return &c
}

func TestCluster(t *testing.T) {
	whole := startCluster(t, plainSite)
	line := clusterLine + gencodes(eightArchs...)
	want := whole.byNVCC(line)

	for _, flags := range []string{"", "--fast", "--fast=max", "--launcher ccache"} {
		t.Run("both nodes make nvcc's result "+flags, func(t *testing.T) {
			c := whole.in(t)
			line, want := line, want
			if strings.Contains(flags, "ccache") { // which writes the dependency file in its own way
				line = strings.Replace(line, "-MD", "", 1)
				want = c.byNVCC(line)
			}
			r := decode[run.JSON](t, c.run(throughIt+flags+" --trace trace.json -- "+line))
			if c.made() != want || r.Nodes["n1"] == 0 || r.Nodes["n2"] == 0 || r.Warnings != nil {
				t.Errorf("%+v", r)
			}
			const cpus = 4
			onNodes := c.traced()
			for _, e := range onNodes {
				if e.Args.CPU == 0 && strings.Contains(e.Name, "cicc") {
					t.Errorf("%s took no CPU time", e.Name)
				}
			}
			if most := mostAtOnce(onNodes); most > cpus || most < 3 {
				t.Errorf("%d steps ran at once in an allocation of %d CPUs", most, cpus)
			}
		})
	}

	t.Run("the manual's commands", func(t *testing.T) {
		commands := strings.Replace(blocks(string(must(os.ReadFile("../../docs/cluster.md"))), "sh")[0], "--ntasks 64", "--ntasks 4", 1)
		const compileApart = `sed -i 's/self.spawn(.*"k.cu"/self.spawn(["nvcc", "-c", "-Xcompiler", "-fPIC", "k.cu"]); self.spawn(["nvcc", "-shared", "k.o"/' setup.py`
		for edit, want := range map[string]string{"": "no step ran on the cluster", compileApart: "steps ran on "} {
			out := whole.in(t).run("exec 2>&1; cd $(mktemp -d -p .); " + pythonProject + "\n" + edit + "\n" + commands)
			if !strings.Contains(out, "ok: 1 file with device code") || !strings.Contains(out, want) {
				t.Error(out)
			}
		}
	})

	t.Run("an error is nvcc's", func(t *testing.T) {
		c := whole.in(t)
		c.write("bad.cu", "__global__ void k() { int unused; undeclared(); }\n")
		plain, got := c.try("nvcc -arch=sm_80 -c bad.cu"), c.try(allocate+"env ARCHC_TARGETS=80 ARCHC_REMOTE=slurm archc nvcc -arch=sm_80 -c bad.cu")
		if got != plain {
			t.Errorf("got %+v, want %+v", got, plain)
		}
	})

	t.Run("ptxas's error is no loss", func(t *testing.T) {
		c := whole.in(t)
		c.write("bad.cu", `__global__ void k() { asm volatile("bogus;"); }`+"\n")
		r := c.try(throughIt + "--trace trace.json -- nvcc -arch=sm_80 -c bad.cu")
		tries := list.Filter(c.traced(), func(e run.TraceEvent) bool { return strings.Contains(e.Name, "ptxas") })
		if r.status != 255 || len(tries) != 1 {
			t.Errorf("ptxas went to a node %d times: %+v", len(tries), r)
		}
	})

	t.Run("refusals come before the build", func(t *testing.T) {
		c := whole.in(t)
		const build = "archc run --remote slurm --target 80 -- touch built"
		for line, message := range map[string]string{
			build: "the build is in no allocation",
			"env ARCHC_TARGETS=80 ARCHC_REMOTE=slurm archc nvcc -c $TESTDATA/sources/k.cu -o built": "the build is in no allocation",
			"TMPDIR=$PWD/private " + allocate + build:                                               "/private, is not shared with n2",
			"srun --ntasks 1 " + build:                                                              "the build runs under srun",
			"SLURM_JOB_ID=999 SLURM_JOB_NODELIST=n1 SLURM_JOB_CPUS_PER_NODE=2 " + build:             "no node of job 999 runs a step",
		} {
			if r := c.try(line); r.status != 2 || !strings.Contains(r.stderr, message) || !strings.Contains(r.stderr, "fix: ") || c.try("test -e built").status == 0 {
				t.Errorf("%s: %+v", line, r)
			}
		}
	})

	t.Run("a node without the build's folder", func(t *testing.T) {
		c := whole.in(t)
		c.run("mkdir private/build")
		r := decode[run.JSON](t, c.run("cd private/build; "+throughIt+"-- "+strings.Replace(line, "-MD", "", 1)+" -o k.o"))
		if !r.OK || !strings.Contains(strings.Join(r.Warnings, "\n"), "a step was lost on node n2, and ran again: the node does not have the folder") {
			t.Errorf("%+v", r)
		}
	})

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run("every step is cancelled when "+signal.String(), func(t *testing.T) {
			c := whole.in(t)
			c.write("stall/g++", stallingCompiler)
			c.write("job", `#!/bin/bash
				set -m; ARCHC_TARGETS=80 ARCHC_REMOTE=slurm archc nvcc -ccbin $PWD/stall/g++ -c $TESTDATA/sources/k.cu -o out/k.o & echo $! >pid
				wait $!; echo $? >status; until test -e looked; do sleep 0.1; done`)
			c.run("rm -f stalled status looked")
			job := c.start(allocate + "./job")
			waitFor(t, "the host compile", func() bool { return c.try("test -e stalled").status == 0 })
			if len(c.stepsOn("n1"))+len(c.stepsOn("n2")) == 0 {
				t.Error("the host compile is on no node")
			}
			c.run("kill -" + map[syscall.Signal]string{syscall.SIGINT: "INT", syscall.SIGTERM: "TERM"}[signal] + " $(cat pid)")
			waitFor(t, "the shim to end", func() bool { return c.try("test -s status").status == 0 })
			waitFor(t, "its steps to end", func() bool {
				return c.run("squeue -h --steps")+c.run("ls out") == "" && c.stepsOn("n1") == nil && c.stepsOn("n2") == nil
			})
			c.run("touch looked")
			if _ = job.Wait(); decode[int](t, c.read("status")) != 128+int(signal) {
				t.Errorf("the shim ended with %s", c.read("status"))
			}
		})
	}

	t.Run("a node is killed", func(t *testing.T) {
		c := whole.in(t)
		build := c.start(": >journal; ARCHC_JOURNAL=journal ARCHC_TARGETS=80 ARCHC_PTX=none ARCHC_REMOTE=slurm " + allocate + "archc " + line + " 2>said")
		waitFor(t, "a step on n2", func() bool { return c.stepsOn("n2") != nil })
		c.killNode("n2")
		if err := build.Wait(); err != nil || c.made() != want {
			t.Fatalf("%v: %s", err, c.read("said"))
		}
		if warnings := record.Journal(filepath.Join(c.dir, "journal"))[0].Notes; !strings.Contains(strings.Join(warnings, "\n"), "a step was lost on node n2") {
			t.Errorf("%q", warnings)
		}
	})
}
