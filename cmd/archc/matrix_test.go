//go:build toolkits

package main

import (
	"os"
	"testing"

	"archc/archdb"
	"archc/archdb/text"
	"archc/compiler/frontend"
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

// TestToolkitsShare measures the table of groups, and tries `fast` on each toolkit.
func TestToolkitsShare(t *testing.T) {
	for _, toolkit := range toolkits {
		t.Run(toolkit, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, toolkit)
			var release frontend.Release
			if err := release.UnmarshalText([]byte(s.run(`nvcc --version | sed -n 's/.*, V//p'`))); err != nil || release.Groups() == nil {
				t.Fatalf("%v is not in the table: %v", release, err)
			}
			for _, group := range release.Groups() {
				for _, flags := range []string{"codegen.cu", "codegen.cu --use_fast_math -lineinfo", "codegen.cu -rdc=true", "language.cu"} {
					if sums := s.codegen("$TESTDATA/fast/"+flags, text.Map(group, archdb.Arch.Number)...); len(distinct(sums)) != 1 {
						t.Errorf("%s: the PTX differs within %v: %q", flags, group, sums)
					}
				}
			}
			s.sameAsNVCC("true", corpusLine+"-c $TESTDATA/fast/language.cu"+gencodes("75", "80", "86", "90"), "used: 2 trimmed, 1 shared")
		})
	}
}
