package slurm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"archc/compiler/budget"
	"archc/internal/text"
)

// Terms are how Slurm runs a job's steps.
type Terms struct {
	Hosts     []string     // the nodes' names; none if scontrol does not give them
	Capacity  budget.Share // a CPU for each step that can run at once; no memory if Slurm does not count that
	StepLimit int64        // how many steps the job may start in all
	StepFlags []string     // give a step its share of a node, and no more
	// CheckFlags let a step of Check run beside the steps that hold the CPUs. Stored notes have the key ProbeFlags.
	CheckFlags []string `json:"ProbeFlags"`
}

// answers are what Slurm's programs printed. Any of them may be empty, since a site can hide or wrap each.
type answers struct {
	hostnames, config, nodes, job string   // of scontrol show
	refused                       []string // the options that srun does not know
}

// The options that srun gained in Slurm 20.11.3 and 20.11.0.
const exact, overlap = "--exact", "--overlap"

// defaultStepLimit is Slurm's own MaxStepCount.
const defaultStepLimit = 40000

// terms decides from the answers. Where one is missing, it goes by the job's variables and Slurm's defaults.
func (a Allocation) terms(said answers) Terms {
	config := parseConfig(said.config)
	t := Terms{Hosts: strings.Fields(said.hostnames), StepLimit: cmp.Or(config.stepLimit, defaultStepLimit)}

	t.StepFlags = []string{exact}
	if slices.Contains(said.refused, exact) {
		t.StepFlags = []string{"--exclusive"}
	}
	if !slices.Contains(said.refused, overlap) { // in an older Slurm, steps overlap unless they say otherwise
		t.CheckFlags = []string{overlap}
	}

	cores, mustAskForCore := a.cores(t.Hosts, parseCPUsPerCore(said.nodes), config)
	if mustAskForCore {
		t.StepFlags = append(t.StepFlags, "--threads-per-core=1")
	}

	t.Capacity = budget.Share{CPUs: cores, Memory: a.memory}
	if config.countsMemory || a.gpuMemory != 0 {
		t.Capacity.Memory = cmp.Or(a.memory, parseJobMemory(said.job), a.gpuMemory)
	}
	return t
}

// cores counts the steps that can run at once. Whatever SelectTypeParameters says, Slurm gives a step a whole core.
//
// Where a core is several CPUs, a step also has to ask for all of it. Otherwise Slurm counts the other threads as free,
// sends a step to a node that has no core for it, and lets that step sleep for two minutes.
func (a Allocation) cores(hosts []string, cpusPerCore map[string]int, c config) (cores int, mustAskForCore bool) {
	for i, cpus := range a.cpus {
		perCore := 0 // if it is not known
		if i < len(hosts) {
			perCore = cpusPerCore[hosts[i]]
		}
		mayHaveThreads := cmp.Or(perCore, cpus) > 1
		mustAskForCore = mustAskForCore || mayHaveThreads
		if a.threadsPerCore != 0 && !c.listsIdleThreads {
			perCore = min(perCore, a.threadsPerCore)
		}
		cores += cpus / max(1, perCore)
	}
	if cores == 0 { // the job has only part of a core on each node, and a step that asked for a whole core is refused
		return a.Nodes(), false
	}
	return cores, mustAskForCore
}

// config is what counts of `scontrol show config`.
type config struct {
	stepLimit        int64
	countsMemory     bool
	listsIdleThreads bool // SLURM_JOB_CPUS_PER_NODE counts the threads that a job with --threads-per-core leaves idle
}

func parseConfig(shown string) config {
	values := map[string]string{}
	for line := range strings.Lines(shown) {
		key, value, _ := strings.Cut(line, "=")
		values[strings.TrimSpace(key)] = strings.ToUpper(strings.TrimSpace(value))
	}
	consumed := values["SelectTypeParameters"]
	return config{
		stepLimit:        int64(number(values["MaxStepCount"])),
		countsMemory:     strings.Contains(consumed, "MEMORY"),
		listsIdleThreads: strings.Contains(consumed, "CR_CPU") || strings.Contains(values["SelectType"], "LINEAR"),
	}
}

// parseCPUsPerCore reads `scontrol show node`, and returns how many of Slurm's CPUs a core is on each node. That is
// zero for a node that does not say.
func parseCPUsPerCore(shown string) map[string]int {
	nodes := map[string]map[string]int{} // each node's numbers
	numbers := map[string]int{}
	for field := range strings.FieldsSeq(shown) {
		key, value, _ := strings.Cut(field, "=")
		if key == "NodeName" {
			numbers = map[string]int{}
			nodes[value] = numbers
		}
		numbers[key] = number(value)
	}
	perCore := map[string]int{}
	for name, node := range nodes {
		threads := node["ThreadsPerCore"]
		if cpus := node["CPUTot"]; cpus != 0 && cpus == node["Sockets"]*node["CoresPerSocket"] {
			threads = min(threads, 1) // the site counts cores
		}
		perCore[name] = threads
	}
	return perCore
}

var jobMemory = text.Pattern(`\b(?:Alloc)?TRES=(?:\S*,)?mem=([\d.]+)([KMGTP])`)

// parseJobMemory reads `scontrol show job`, and returns the memory on all its nodes, or zero.
func parseJobMemory(shown string) int64 {
	m := jobMemory().FindStringSubmatch(shown)
	if m == nil {
		return 0
	}
	amount, _ := strconv.ParseFloat(m[1], 64)
	unit := int64(1024) << (10 * strings.Index("KMGTP", m[2]))
	return int64(amount * float64(unit))
}
