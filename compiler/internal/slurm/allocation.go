// Package slurm runs steps in the Slurm allocation that a build is in. Slurm places and carries them; the files are in
// a folder that the nodes share.
package slurm

import (
	"os/exec"
	"strconv"
	"strings"

	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/compiler/slots"
)

// Allocation is a job's share of the cluster.
type Allocation struct {
	Job      string
	Nodes    int
	Capacity slots.Share // with no memory if Slurm does not count that

	srun string
}

var (
	turnOff  = `; or set remote = "none"`
	nodeCPUs = text.Pattern(`^([1-9]\d{0,4})(?:\(x([1-9]\d{0,5})\))?$`)
)

// Find returns the allocation that this process is in.
func Find(getenv func(string) string) (Allocation, error) {
	a, err := parse(getenv)
	if err != nil {
		return a, err
	}
	if a.srun, err = exec.LookPath("srun"); err != nil {
		return a, fix.Advise("put Slurm's programs on PATH%s", turnOff).Errorf(`remote = "slurm", but srun cannot be run: %w`, err)
	}
	return a, nil
}

func parse(getenv func(string) string) (Allocation, error) {
	const firstSpecialStep = 0xfffffff0 // such as salloc's shell, which holds no CPU
	inAllocation := fix.Advise("start the build with `salloc --no-kill --ntasks 64 COMMAND`, or in a script of sbatch%s", turnOff)
	a := Allocation{Job: getenv("SLURM_JOB_ID")}
	if a.Job == "" {
		return a, inAllocation.Errorf(`remote = "slurm", but the build is in no allocation: SLURM_JOB_ID is not set`)
	}
	if step, err := strconv.ParseUint(getenv("SLURM_STEP_ID"), 10, 32); err == nil && step < firstSpecialStep {
		return a, inAllocation.Errorf(`remote = "slurm", but the build runs under srun, which holds the CPUs that its steps would need`)
	}
	listed := getenv("SLURM_JOB_CPUS_PER_NODE")
	for group := range strings.SplitSeq(listed, ",") { // as in 32(x2),16
		m := nodeCPUs().FindStringSubmatch(group)
		if m == nil {
			return a, inAllocation.Errorf("SLURM_JOB_CPUS_PER_NODE is %q, which does not say what job %s has", listed, text.Printable(a.Job))
		}
		cpus, nodes := number(m[1]), max(1, number(m[2]))
		a.Nodes, a.Capacity.CPUs = a.Nodes+nodes, a.Capacity.CPUs+nodes*cpus
	}
	megabytes := max(number(getenv("SLURM_MEM_PER_NODE"))*a.Nodes, number(getenv("SLURM_MEM_PER_CPU"))*a.Capacity.CPUs)
	a.Capacity.Memory = int64(megabytes) << 20
	return a, nil
}

func number(digits string) int {
	n, _ := strconv.ParseUint(digits, 10, 31)
	return int(n)
}
