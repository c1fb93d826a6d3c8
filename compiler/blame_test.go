package compiler

import (
	"strings"
	"testing"

	"archc/testdata/fixture"
)

func TestASourcesOwnErrorHasPlainNVCCsStatus(t *testing.T) {
	r := newSandbox(t, source("fails 80"), noPipeline, "JOBS=2", "MEMORY=64GiB").nvcc(compileK)
	e := r.want(1, "pipeline-off", "error: fails 80").event()
	if !e.Failed || e.Refusal != nil || strings.Contains(r.said, "archc:") {
		t.Errorf("archc takes the blame: %s", r.said)
	}
}

func TestAnOldTargetIsBlamedWithTheOldestThatCompiles(t *testing.T) {
	r := newSandbox(t, source("fails 52", "fails 60"), "TARGETS=sm_52").nvcc(compileK)
	r.want(1, "one-source", "error: fails 52", "k.cu does not compile for sm_52, which archc added for the target")
	fixture.WantEqual(t, "the rule", r.event().Refusal.Fix.Rule.String(), "[[rule]]\nmatch = \"k.cu\"\nmin = \"sm_70\"")
}

func TestANewTargetIsBlamedWithThoseThatCompile(t *testing.T) {
	newSandbox(t, source("fails 86"), "TARGETS=t4,sm_86", noPipeline).nvcc(compileK).
		want(1, "pipeline-off", "does not compile for sm_86", `targets = ["sm_75", "sm_80"]`)
}

func TestASourceThatNeedsTheSpecificFormGetsIt(t *testing.T) {
	r := newSandbox(t, source("fails 90"), "TARGETS=h100", noPipeline).nvcc(compileK)
	r.want(0, "pipeline-off", "compiles for sm_90a and not for sm_90").wantImages("k.o", "sm_80, sm_90a")
	fixture.WantEqual(t, "the first attempt's error is shown", strings.Contains(r.said, "error"), false)
	fixture.WantEqual(t, "steps", len(r.event().Steps), 2)
}

// The host's pass sees the list of architectures, so an added one can make it fail.
func TestAFailureOnTheHostNeverPassesForSuccess(t *testing.T) {
	newSandbox(t, source("fails 90", "host-fails 90"), "TARGETS=h100").nvcc(compileK).
		want(0, "one-source", "compiles for sm_90a").wantImages("k.o", "sm_80, sm_90a")
	newSandbox(t, source("host-fails 80")).nvcc(compileK).
		want(1, "one-source", "error: host-fails 80").wantImages("k.o", "")
}

func TestCMakesDefaultIsDroppedWhereItDoesNotCompile(t *testing.T) {
	const line = "-c k.cu --generate-code=arch=compute_52,code=[compute_52,sm_52]"
	newSandbox(t, source("fails 52"), noPipeline).nvcc(line).
		want(0, "pipeline-off", "dropped sm_52").wantImages("k.o", "sm_75")
}

func TestALineWithNoArchitectureLeftIsHeldAgainstTheNewest(t *testing.T) {
	newSandbox(t, source("fails 75"), noPipeline, "PRUNE=true").nvcc(compileK).
		want(1, "pipeline-off", "does not compile for sm_75", `min = "sm_80"`)
}

func TestAnOutputThatCannotBeWrittenIsNobodysFault(t *testing.T) {
	r := newSandbox(t, source()).nvcc(compileK+" -o missing/k.o").want(1, "special-file", "fatal:")
	fixture.WantEqual(t, "archc takes the blame", strings.Contains(r.said, "archc:"), false)
}
