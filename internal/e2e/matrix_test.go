//go:build toolkits

package e2e

import (
	"os"
	"strings"
	"testing"
)

// TestToolkits runs the shim's tests on the toolkits besides 12.9, which ./dev test covers, and on Debian's where that is installed.
func TestToolkits(t *testing.T) {
	all := []string{"DEV_CUDA_12_0", "DEV_CUDA_13_2"}
	if _, err := os.Stat("/usr/lib/nvidia-cuda-toolkit/bin/nvcc"); err == nil {
		t.Setenv("DEV_DEBIAN", "/usr")
		all = append(all, "DEV_DEBIAN")
	} else {
		t.Log("Debian's nvidia-cuda-toolkit is not installed")
	}
	for _, toolkit := range all {
		t.Run(toolkit, func(t *testing.T) {
			t.Run("lines", func(t *testing.T) { testLines(t, toolkit, tableLines(t)) })
			t.Run("host side", func(t *testing.T) { testHostSide(t, toolkit) })
			t.Run("kills", func(t *testing.T) { testKills(t, toolkit, 12) })
			scripts := []string{"outputs", "routes", "hollow", "blame"}
			if toolkit == "DEV_CUDA_13_2" {
				scripts = scripts[:1] // the others build for GPUs that it has dropped
			}
			for _, script := range scripts {
				t.Run(script, func(t *testing.T) { runScripts(t, "scripts/"+script, toolkit) })
			}
			// Two runs of nvcc 11.2 differ, so this compares within one.
			t.Run("fast", func(t *testing.T) {
				did, r := newSandbox(t, toolkit).underFast("check", corpusLine+"-c $TESTDATA/fast/language.cu"+gencodes("75", "80", "86"))
				if r.status != 0 || did != "same: 3 trimmed; max same" {
					t.Errorf("%s: %+v", did, r)
				}
			})
		})
	}
}

func TestToolkitsLines(t *testing.T) { testLines(t, "DEV_TOOLS", tableLines(t)) }

func TestToolkitsFastCorpus(t *testing.T) {
	testCorpus(t, map[string]string{
		"language.cu -c -lineinfo":        "used: 7 trimmed",
		"language.cu -dc -frandom-seed=1": "used: 7 trimmed",
		"thrust_cub.cu -c":                "used: 7 trimmed",
	})
}

func TestToolkitsManyKills(t *testing.T) { testKills(t, "DEV_TOOLS", 200) }

func TestToolkitsFast(t *testing.T) {
	for _, toolkit := range toolkits {
		t.Run(toolkit, func(t *testing.T) {
			t.Parallel()
			newSandbox(t, toolkit).sameAsNVCC("true", corpusLine+"-c $TESTDATA/fast/language.cu"+gencodes("75", "80", "86", "90"), "used: 3 trimmed")
		})
	}
}

func TestToolkitsMax(t *testing.T) {
	for _, toolkit := range toolkits {
		for _, source := range []string{"language.cu -c -lineinfo", "language.cu -dc -frandom-seed=1", "host.cu -c -O3", "branches.cu -fatbin", "thrust_cub.cu -c", "thrust_cub.cu -c -std=c++20 -w"} {
			if toolkit == "DEV_CUDA_12_0" && strings.Contains(source, "-frandom-seed") {
				continue // it lacks the flag, so two of its runs differ
			}
			newest := "90"
			if toolkit == "DEV_CUDA_12_0" && strings.Contains(source, "-lineinfo") {
				newest = "89" // its ptxas crashes on this source for sm_90, under plain nvcc too
			}
			t.Run(toolkit+"/"+source, func(t *testing.T) {
				t.Parallel()
				testMax(t, toolkit, source, "75", "80", newest)
			})
		}
	}
}
