package host

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// Limits is what this process may use.
type Limits struct {
	CPUs   int
	Memory int64 // bytes; zero if unknown
}

// ReadLimits returns the machine's cores and memory, or less where the CPU affinity or a cgroup says so.
func ReadLimits() Limits { return limitsIn(os.DirFS("/"), runtime.NumCPU()) }

func limitsIn(root fs.FS, cpus int) Limits {
	numbers := func(names ...string) (all []int64) {
		for _, name := range names {
			data, _ := fs.ReadFile(root, name)
			for field := range strings.FieldsSeq(string(data)) {
				if n, err := strconv.ParseInt(field, 10, 64); err == nil && n > 0 { // "max" and -1 mean no limit
					all = append(all, n)
				}
			}
		}
		return all
	}
	l := Limits{CPUs: cpus}
	if kB := numbers("proc/meminfo"); len(kB) > 0 {
		l.Memory = kB[0] << 10 // MemTotal is the first line
	}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 || fields[1] != "" && fields[1] != "memory" && !strings.Contains(fields[1]+",", "cpu,") {
			continue
		}
		// A limit on any group above applies too. Version 1 has a tree for each controller.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			dir := path.Join("sys/fs/cgroup", fields[1], group) + "/"
			for _, limit := range numbers(dir+"memory.max", dir+"memory.high", dir+"memory.limit_in_bytes") {
				l.Memory = min(l.Memory, limit)
			}
			if quota := numbers(dir+"cpu.max", dir+"cpu.cfs_quota_us", dir+"cpu.cfs_period_us"); len(quota) == 2 {
				l.CPUs = min(l.CPUs, int(math.Ceil(float64(quota[0])/float64(quota[1]))))
			}
			if group == "/" {
				break
			}
		}
	}
	return l
}
