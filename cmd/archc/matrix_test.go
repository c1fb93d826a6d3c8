//go:build toolkits

package main

import (
	"os"
	"testing"
)

// TestToolkits runs the table of lines on the toolkits besides 12.9, which TestLines covers, and on Debian's where that is installed.
func TestToolkits(t *testing.T) {
	all := []string{"DEV_CUDA_12_0", "DEV_CUDA_13_2"}
	if _, err := os.Stat("/usr/lib/nvidia-cuda-toolkit/bin/nvcc"); err == nil {
		t.Setenv("DEV_DEBIAN", "/usr")
		all = append(all, "DEV_DEBIAN")
	} else {
		t.Log("Debian's nvidia-cuda-toolkit is not installed")
	}
	for _, toolkit := range all {
		t.Run(toolkit, func(t *testing.T) { testLines(t, toolkit) })
	}
}

func TestToolkitsManyKills(t *testing.T) { testKills(t, 200) }

func TestToolkitsFast(t *testing.T) {
	for _, toolkit := range toolkits {
		t.Run(toolkit, func(t *testing.T) {
			t.Parallel()
			newSandbox(t, toolkit).sameAsNVCC("true", corpusLine+"-c $TESTDATA/fast/language.cu"+gencodes("75", "80", "86", "90"), "used: 3 trimmed")
		})
	}
}
