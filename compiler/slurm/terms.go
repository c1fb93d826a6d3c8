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
	Hosts      []string     // the nodes' names; none if scontrol does not give them
	Capacity   budget.Share // a CPU for each step that can run at once; no memory if Slurm does not count that
	StepLimit  int64        // how many steps the job may start in all
	StepFlags  []string     // give a step its share of a node, and no more
	ProbeFlags []string     // let a step run beside those that hold the CPUs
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

// terms decides from the answers. Where one is missing, the job's variables and Slurm's defaults stand in.
func (a Allocation) terms(said answers) Terms {
	config := parseConfig(said.config)
	t := Terms{Hosts: strings.Fields(said.hostnames), StepLimit: cmp.Or(config.stepLimit, defaultStepLimit)}

	t.StepFlags, t.ProbeFlags = []string{exact}, []string{overlap}
	if slices.Contains(said.refused, exact) {
		t.StepFlags = []string{"--exclusive"}
	}
	if slices.Contains(said.refused, overlap) { // steps overlap there unless they say otherwise
		t.ProbeFlags = nil
	}

	var mustAskForCore bool
	if t.Capacity.CPUs, mustAskForCore = a.cores(t.Hosts, parseCPUsPerCore(said.nodes), config); mustAskForCore {
		t.StepFlags = append(t.StepFlags, "--threads-per-core=1")
	}

	t.Capacity.Memory = a.memory
	if t.Capacity.Memory == 0 && (config.countsMemory || a.gpuMemory != 0) {
		t.Capacity.Memory = cmp.Or(parseJobMemory(said.job), a.gpuMemory)
	}
	return t
}

// cores counts the steps that can run at once. Whatever SelectTypeParameters says, Slurm gives a step a whole core.
//
// Where a core is several CPUs, a step also has to ask for all of it. Otherwise Slurm counts the other threads as free,
// sends a step to a node that has no core for it, and lets that step sleep for two minutes.
func (a Allocation) cores(hosts []string, cpusPerCore map[string]int, c config) (cores int, mustAskForCore bool) {
	for i, cpus := range a.cpus {
		perCore, isKnown := 0, false
		if i < len(hosts) {
			perCore, isKnown = cpusPerCore[hosts[i]]
		}
		mustAskForCore = mustAskForCore || perCore > 1 || !isKnown && cpus > 1
		if a.threadsPerCore != 0 && !c.listsIdleThreads {
			perCore = min(perCore, a.threadsPerCore)
		}
		cores += cpus / max(1, perCore)
	}
	if cores == 0 { // it has only part of a core on each node, and a step that asked for all of one would be refused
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

// parseCPUsPerCore reads `scontrol show node`, and returns how many of Slurm's CPUs a core is on each node.
func parseCPUsPerCore(shown string) map[string]int {
	nodes, name := map[string]map[string]int{"": {}}, ""
	for field := range strings.FieldsSeq(shown) {
		key, value, _ := strings.Cut(field, "=")
		if key == "NodeName" {
			name, nodes[value] = value, map[string]int{}
		}
		nodes[name][key] = number(value)
	}
	perCore := map[string]int{}
	for name, node := range nodes {
		switch {
		case node["ThreadsPerCore"] == 0: // it does not say
		case node["CPUTot"] != 0 && node["CPUTot"] == node["Sockets"]*node["CoresPerSocket"]: // the site counts cores
			perCore[name] = 1
		default:
			perCore[name] = node["ThreadsPerCore"]
		}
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
