package budget

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
)

// Share is an amount of the machine.
type Share struct {
	CPUs   int
	Memory int64
}

// Want asks for one CPU, and takes up to CPUs if they are free and nobody else waits. Memory is for each.
type Want Share

// Alone asks for a time when nothing else runs.
var Alone = Want{CPUs: 1, Memory: math.MaxInt32 << 20}

// entry is a claim on the budget. All of it is in its pipe's name.
type entry struct {
	holding bool
	ticket  int64 // when its shim started: the oldest goes first
	pid     int
	serial  int64
	Share
}

const waits, holds = ".waits", ".holds"

func (e entry) name() string {
	state := waits
	if e.holding {
		state = holds
	}
	return fmt.Sprintf("%d_%d_%d_%d_%d%s", e.ticket, e.pid, e.serial, e.CPUs, e.Memory, state)
}

func parseEntry(name string) (entry, bool) {
	state := filepath.Ext(name)
	var n []int64
	for field := range strings.SplitSeq(strings.TrimSuffix(name, state), "_") {
		number, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return entry{}, false
		}
		n = append(n, number)
	}
	if len(n) != 5 || state != waits && state != holds {
		return entry{}, false
	}
	return entry{state == holds, n[0], int(n[1]), n[2], Share{int(n[3]), n[4]}}, true
}

func (e entry) compare(o entry) int {
	return cmp.Or(cmp.Compare(e.ticket, o.ticket), cmp.Compare(e.pid, o.pid), cmp.Compare(e.serial, o.serial))
}

func (e entry) before(o entry) bool { return e.compare(o) < 0 }

func (e entry) is(o entry) bool { return e.compare(o) == 0 }

// shimMemory is what a shim holds itself, waiting or not. With dozens of them, that outgrows any reserve.
const shimMemory = 32 << 20

// admit returns how many CPUs a claim gets now, and how many claims wait before it. Those count as already
// served, so a large claim is never starved by small ones. One larger than the whole budget runs alone.
func admit(capacity Share, others []entry, me entry, want Want) (cpus, position int) {
	var used Share
	contended := false
	shims := map[int]bool{me.pid: true}
	for _, e := range others {
		if !shims[e.pid] {
			shims[e.pid], used.Memory = true, used.Memory+shimMemory
		}
		if !e.holding {
			contended = true
			if !e.before(me) {
				continue
			}
			position++
		}
		used.CPUs, used.Memory = used.CPUs+e.CPUs, used.Memory+e.Memory
	}
	cpus = min(want.CPUs, capacity.CPUs-used.CPUs)
	if want.Memory > 0 {
		cpus = int(min(int64(cpus), (capacity.Memory-used.Memory)/want.Memory))
	} else if used.Memory > capacity.Memory {
		cpus = 0
	}
	if contended {
		cpus = min(cpus, 1)
	}
	if used.CPUs == 0 {
		return max(cpus, 1), position
	}
	return max(cpus, 0), position
}
