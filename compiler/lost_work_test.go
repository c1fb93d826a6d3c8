package compiler

import (
	"fmt"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/record"
	"archc/testdata/fixture"
)

func TestAKernelThatLosesItsWorkIsLeftOut(t *testing.T) {
	routesUnder := map[string]string{"PIPELINE=true": "one-source", noPipeline: "pipeline-off,one-source"}
	for setting, routes := range routesUnder {
		r := newSandbox(t, source("hollow 75"), setting).nvcc(compileK)
		r.want(0, routes).wantImages("k.o", "sm_75, sm_80").wantKernelIn("k.o", "sm_80")
	}
}

func TestOnlyGapsOnAddedArchitecturesAreWarnedOf(t *testing.T) {
	sm75, sm80 := archdb.Capability(75).Plain().As(archdb.SASS), archdb.Capability(80).Plain().As(archdb.SASS)
	e := record.Entry{Source: "k.cu", Added: []archdb.Code{sm75}, Missing: []fatbin.Hollow{
		{Kernel: "_Z3addPi", On: []archdb.Code{sm75, sm80}}, {Kernel: "theirs", On: []archdb.Code{sm80}},
	}}
	c := madeUpShim(t).newCall(t.Context(), nil, &report{isSilent: true})
	c.warnOfGaps(e)
	c.warnOfGaps(e)
	fixture.WantEqual(t, "warnings", len(c.event.Warnings), 1)
	fixture.WantEqual(t, "the warning",
		c.event.Warnings[0].Text, "k.cu has no working code for some kernels on sm_75, "+
			"which archc added; launching them there fails: add(int*)")
}

func TestARuleKeepsHollowKernels(t *testing.T) {
	project := fixture.Files{"k.cu": "hollow 75", "archc.toml": "[[rule]]\nmatch = \"k.cu\"\nallow_hollow = true\n"}
	newSandbox(t, project, noPipeline).nvcc(compileK).want(0, "pipeline-off").wantKernelIn("k.o", "sm_75, sm_80")
}

func TestAGPUKeepsTheLinesOwnCodeWhereThatDoesMore(t *testing.T) {
	newSandbox(t, source("hollow 86"), "TARGETS=sm_86").nvcc(compileK).
		want(0, "one-source", "lose their work on sm_86, so that GPU keeps the build's own code, for sm_80: k").
		wantImages("k.o", "sm_80")
}

func TestSeveralSourcesAreCompiledApartToLeaveAKernelOut(t *testing.T) {
	newSandbox(t, fixture.Files{"k.cu": "hollow 75", "other.cu": ""}).nvcc("-c k.cu other.cu "+forA100).
		want(0, "not-one-source,one-source").wantKernelIn("k.o", "sm_80").wantKernelIn("other.o", "sm_75, sm_80")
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
		fixture.WantEqual(t, "compiles to PTX",
			list.Count(s.nvcc(compileK).want(0, "pipeline-off").calls, isToPTX), want)
	}
}

func TestAKernelThatIsEmptyAsAskedIsNoted(t *testing.T) {
	s := newSandbox(t, source("hollow 75"), noPipeline)
	entry := s.nvcc("-c k.cu -arch=sm_75").want(0, "pipeline-off").event().Entries[0]
	fixture.WantEqual(t, "hollow, and hollow as asked", fmt.Sprint(len(entry.Hollow), len(entry.HollowAsAsked)), "0 1")
}

func TestLoosePTXForAnExportedArchitectureLosesNoWork(t *testing.T) {
	s := newSandbox(t, source("hollow 75"), "EXPORTED=CUDA_COMPUTE_CAP::sm_75,compute_75")
	r := s.nvcc("-ptx k.cu -arch=sm_75").want(0, "no-fatbin", "on sm_75, which archc chose for the build: k")
	fixture.WantEqual(t, "the kernel stays", strings.Contains(read(s.path("k.ptx")), ".entry k("), false)
	fixture.WantEqual(t, "loose", r.event().Loose, true)
}
