package host

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"

	"archc/internal/files"
)

// Limits is what this process may use.
type Limits struct {
	CPUs   int
	Memory int64 // bytes; zero if unknown
}

// ReadLimits returns the machine's cores and memory, or less where the CPU affinity or a cgroup says so.
func ReadLimits() Limits { return limitsIn(os.DirFS("/"), runtime.NumCPU()) }

func limitsIn(root fs.FS, cpus int) Limits {
	l := Limits{CPUs: cpus}
	if kB := numbersIn(root, "proc", "meminfo"); len(kB) > 0 {
		l.Memory = kB[0] << 10 // MemTotal is the first line
	}
	for _, dir := range cgroupFolders(root) {
		for _, limit := range numbersIn(root, dir, "memory.max", "memory.high", "memory.limit_in_bytes") {
			l.Memory = min(l.Memory, limit)
		}
		if quota := numbersIn(root, dir, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"); len(quota) == 2 {
			l.CPUs = min(l.CPUs, int(math.Ceil(float64(quota[0])/float64(quota[1]))))
		}
	}
	return l
}

// cgroupFolders lists this process's groups for memory and CPUs, and the groups above them, whose limits apply too.
func cgroupFolders(root fs.FS) (folders []string) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		controllers := fields[1] // none in version 2; version 1 has a tree for each
		if controllers == "" || controllers == "memory" || strings.Contains(controllers+",", "cpu,") {
			for _, group := range files.Upward(path.Clean("/" + fields[2])) {
				folders = append(folders, path.Join("sys/fs/cgroup", controllers, group))
			}
		}
	}
	return folders
}

// numbersIn returns the positive numbers in some files of a folder. So it leaves out "max" and -1, which mean no limit.
func numbersIn(root fs.FS, dir string, names ...string) (numbers []int64) {
	for _, name := range names {
		data, _ := fs.ReadFile(root, dir+"/"+name)
		for field := range strings.FieldsSeq(string(data)) {
			if n, err := strconv.ParseInt(field, 10, 64); err == nil && n > 0 {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}
