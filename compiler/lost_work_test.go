package compiler

import (
	"fmt"
	"strings"
	"testing"

	"archc/internal/list"
	"archc/testdata/fixture"
)

func TestAKernelThatLosesItsWorkIsLeftOut(t *testing.T) {
	for setting, routes := range map[string]string{"PIPELINE=true": "one-source", noPipeline: "pipeline-off,one-source"} {
		r := newSandbox(t, source("hollow 75"), setting).nvcc(compileK)
		r.want(0, routes, "no working code for some kernels on sm_75", "allow_hollow = true")
		r.wantImages("k.o", "sm_75, sm_80")
		wantEqual(t, "missing", fmt.Sprint(r.event().Entries[0].Missing[0].On), "[sm_75]")
	}
}

func TestARuleKeepsHollowKernels(t *testing.T) {
	project := fixture.Files{"k.cu": "hollow 75", "archc.toml": "[[rule]]\nmatch = \"k.cu\"\nallow_hollow = true\n"}
	r := newSandbox(t, project, noPipeline).nvcc(compileK).want(0, "pipeline-off")
	wantEqual(t, "missing", len(r.event().Entries[0].Missing), 0)
}

func TestAGPUKeepsTheLinesOwnCodeWhereThatDoesMore(t *testing.T) {
	newSandbox(t, source("hollow 86"), "TARGETS=sm_86").nvcc(compileK).
		want(0, "one-source", "lose their work on sm_86, so that GPU keeps the build's own code, for sm_80: k").
		wantImages("k.o", "sm_80")
}

func TestSeveralSourcesAreCompiledApartToLeaveAKernelOut(t *testing.T) {
	newSandbox(t, fixture.Files{"k.cu": "hollow 75", "other.cu": ""}).nvcc("-c k.cu other.cu "+forA100).
		want(0, "not-one-source,one-source", "k.cu has no working code").
		wantImages("k.o", "sm_75, sm_80").wantImages("other.o", "sm_75, sm_80")
}

func TestWithoutThePipelineALossyArchitectureIsNotAdded(t *testing.T) {
	s := newSandbox(t, source("hollow 75"))
	fixture.Files{"bin/wrapped/nvcc": toolScript}.Write(t, s.machine)
	s.set("NVCC=" + s.own("bin/wrapped/nvcc"))
	s.nvcc(compileK).want(0, "wrapper", "k.cu gets no code for sm_75").wantImages("k.o", "sm_80")
}

func TestAHealthySourceIsComparedOnce(t *testing.T) {
	s := newSandbox(t, source("declares 75"), noPipeline) // so that its text differs
	isToPTX := func(call string) bool { return strings.Contains(call, "-ptx") }
	for _, want := range []int{2, 0} {
		wantEqual(t, "compiles to PTX", list.Count(s.nvcc(compileK).want(0, "pipeline-off").calls, isToPTX), want)
	}
}

func TestAKernelThatIsEmptyAsAskedIsNoted(t *testing.T) {
	s := newSandbox(t, source("hollow 75"), noPipeline)
	entry := s.nvcc("-c k.cu -arch=sm_75").want(0, "pipeline-off").event().Entries[0]
	wantEqual(t, "hollow, and hollow as asked", fmt.Sprint(len(entry.Hollow), len(entry.HollowAsAsked)), "0 1")
}

func TestLoosePTXForAnExportedArchitectureLosesNoWork(t *testing.T) {
	s := newSandbox(t, source("hollow 75"), "EXPORTED=CUDA_COMPUTE_CAP::sm_75")
	r := s.nvcc("-ptx k.cu -arch=sm_75").want(0, "no-fatbin", "on sm_75, which archc chose for the build: k")
	wantEqual(t, "the kernel stays", strings.Contains(read(s.path("k.ptx")), ".entry k("), false)
	wantEqual(t, "loose", r.event().Loose, true)
}
