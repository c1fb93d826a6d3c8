package host

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"archc/archdb"
)

func tree(contents map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, content := range contents {
		root[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return root
}

func TestGPUs(t *testing.T) {
	for want, c := range map[string]struct {
		files    map[string]string
		smi, old string // what nvidia-smi prints with and without compute_cap
	}{
		"a100@535.104.05,t4@535.104.05": {smi: "NVIDIA A100-SXM4-80GB, 535.104.05, 8.0\nNVIDIA A100-SXM4-80GB, 535.104.05, 8.0\nTesla T4, 535.104.05, 7.5\n"},
		"gtx-1060@470.82.01":            {old: "GeForce GTX 1060 with Max-Q Design, 470.82.01\r\n"},
		"rtx-4070@566.03":               {smi: "WARNING: infoROM is corrupted\nNVIDIA GeForce RTX 4070 Laptop GPU, 566.03, 8.9\n"},
		"sm_130@700.01":                 {smi: "NVIDIA Z9000, 700.01, 13.0\n"},
		"jetson-nano@jetpack-4.4": {files: map[string]string{
			"proc/device-tree/compatible": "nvidia,p3449\x00nvidia,tegra210\x00", "etc/nv_tegra_release": "# R32 (release), REVISION: 7.1, GCID: 1",
		}},
		"jetson-orin-nano@jetpack-6.1": {files: map[string]string{
			"sys/firmware/devicetree/base/compatible": "nvidia,tegra234\x00nvidia,p3768\x00",
			"sys/firmware/devicetree/base/model":      "NVIDIA Jetson Orin Nano Developer Kit\x00",
			"etc/nv_tegra_release":                    "# R36 (release), REVISION: 4.3, GCID: 1",
		}},
		"cannot tell it from the name": {old: "GeForce Mystery, 390.1\n"},
		"no NVIDIA GPU":                {},
	} {
		targets, err := machine{tree(c.files), func(fields string) (string, error) {
			switch {
			case c.smi != "":
				return c.smi, nil
			case c.old == "":
				return "", exec.ErrNotFound
			case strings.Contains(fields, "compute_cap"):
				return "", errors.New("not a valid field")
			}
			return c.old, nil
		}}.gpus()
		if archdb.Names(targets) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("got %v, %v; want %s", targets, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const meminfo = "MemTotal: 8000000 kB\nMemFree: 1 kB\n"
	for want, contents := range map[Limits]map[string]string{
		{16, 8192000000}: {"proc/meminfo": meminfo, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n", "sys/fs/cgroup/cpu.max": "max 100000\n"},
		{3, 2000}:        {"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "2000\n", "sys/fs/cgroup/a/b/cpu.max": "250000 100000\n"},
		{2, 3000}: {
			"proc/meminfo": meminfo, "proc/self/cgroup": "4:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "3000",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "200000", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
		},
	} {
		if got := limitsIn(tree(contents), 16); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
