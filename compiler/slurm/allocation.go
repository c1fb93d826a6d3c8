// Package slurm runs steps in the Slurm allocation that a build is in. Slurm places and carries them; the files are in
// a folder that the nodes share.
package slurm

import (
	"cmp"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"archc/internal/fix"
	"archc/internal/text"
)

// Allocation is a job's share of the cluster, as its variables describe it. Of a heterogeneous job it is the first
// component, where srun puts a step that names none.
type Allocation struct {
	Job string

	cluster, restarts string // tell the job from others of its number
	nodeList          string // as in n[1-4],m7
	cpus              []int  // on each node, in the order of nodeList
	threadsPerCore    int    // how many the job asked for, or zero
	memory            int64  // zero unless it was given for each node or CPU
	gpuMemory         int64  // the least memory that the job has, if memory was given for each GPU
	srun              string // the program's path
}

const (
	firstSpecialStep = 0xfffffff0 // where the ids begin of steps that hold no CPU, such as salloc's shell
	mostNodes        = 1 << 20    // far more than any cluster has

	turnOff = `; or set remote = "none"`
)

// nodeCPUs matches the CPUs of one node, as in 16, or of several, as in 32(x2).
var nodeCPUs = text.Pattern(`^([1-9]\d{0,4})(?:\(x([1-9]\d{0,4})\))?$`)

// Find returns the allocation that this process is in. It runs nothing.
func Find(getenv func(string) string) (Allocation, error) {
	a, err := parse(getenv)
	if err != nil {
		return a, err
	}
	if a.srun, err = exec.LookPath("srun"); err != nil {
		return a, fix.Advise("put Slurm's programs on PATH%s", turnOff).
			Errorf(`remote = "slurm", but srun cannot be run: %w`, err)
	}
	return a, nil
}

func parse(getenv func(string) string) (Allocation, error) {
	variable := func(name string) string {
		name = "SLURM_" + name
		return cmp.Or(getenv(name+"_HET_GROUP_0"), getenv(name+"_PACK_GROUP_0"), getenv(name))
	}
	inAllocation := fix.Advise(
		"start the build with `salloc --no-kill --ntasks 64 COMMAND`, or in a script of sbatch%s", turnOff)
	a := Allocation{
		Job: variable("JOB_ID"), cluster: variable("CLUSTER_NAME"), restarts: variable("RESTART_COUNT"),
		nodeList: variable("JOB_NODELIST"), threadsPerCore: number(variable("THREADS_PER_CORE")),
	}
	if a.Job == "" {
		return a, inAllocation.Errorf(`remote = "slurm", but the build is in no allocation: SLURM_JOB_ID is not set`)
	}
	if _, isInStep := stepID(variable("STEP_ID")); isInStep {
		return a, inAllocation.Errorf(
			`remote = "slurm", but the build runs under srun, which holds the CPUs that its steps would need`)
	}
	listed := variable("JOB_CPUS_PER_NODE")
	allCPUs := 0
	for group := range strings.SplitSeq(listed, ",") { // as in 32(x2),16
		m := nodeCPUs().FindStringSubmatch(group)
		if m == nil || a.Nodes() > mostNodes {
			return a, inAllocation.Errorf("SLURM_JOB_CPUS_PER_NODE is %q, which does not say what job %s has",
				listed, text.Printable(a.Job))
		}
		cpus, nodes := number(m[1]), max(1, number(m[2]))
		a.cpus = append(a.cpus, slices.Repeat([]int{cpus}, nodes)...)
		allCPUs += nodes * cpus
	}
	memoryFor := func(name string, count int) int64 { return int64(number(variable(name))) * int64(count) << 20 }
	a.memory = max(memoryFor("MEM_PER_NODE", a.Nodes()), memoryFor("MEM_PER_CPU", allCPUs))
	a.gpuMemory = memoryFor("MEM_PER_GPU", leastGPUs(variable, a.Nodes()))
	return a, nil
}

// Nodes counts the job's nodes.
func (a Allocation) Nodes() int { return len(a.cpus) }

// leastGPUs is how many GPUs a job that has any is sure to have. Which variable counts them depends on how they were
// asked for, and after `salloc --gres` none does.
func leastGPUs(variable func(string) string, nodes int) int {
	count := func(name string) (sum int) {
		for kind := range strings.SplitSeq(variable(name), ",") { // as in a100:2,t4:1
			sum += number(kind[strings.LastIndex(kind, ":")+1:])
		}
		return sum
	}
	return max(1, count("GPUS"), count("GPUS_ON_NODE"), count("GPUS_PER_NODE")*nodes,
		count("GPUS_PER_TASK")*number(variable("NTASKS")))
}

// stepID reads a value of SLURM_STEP_ID, and reports whether it is that of an ordinary step.
func stepID(value string) (id int64, ok bool) {
	id, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	return id, err == nil && id < firstSpecialStep
}

// number is zero for anything but digits.
func number(digits string) int {
	n, _ := strconv.ParseUint(digits, 10, 31)
	return int(n)
}
