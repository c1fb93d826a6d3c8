package compiler

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
	"archc/testdata/fixture"
)

const (
	forA100    = "-gencode=arch=compute_80,code=sm_80"
	compileK   = "-c k.cu " + forA100
	noPipeline = "PIPELINE=false"
)

func source(directives ...string) fixture.Files {
	return fixture.Files{"k.cu": strings.Join(directives, "\n")}
}

func stepNames(e record.Event) string {
	return strings.Join(list.Distinct(list.Map(e.Steps, func(s record.Step) string { return s.Name })), ", ")
}

func TestOneSourceTakesThePipeline(t *testing.T) {
	s := newSandbox(t, source(), "PTX=highest")
	r := s.nvcc(compileK).want(0, "one-source").wantImages("k.o", "sm_75, sm_80, compute_75")
	fixture.WantEqual(t, "calls of nvcc", len(r.calls), 1) // the dry run
	e := r.event()
	fixture.WantEqual(t, "added", text.List(e.Added), "sm_75, compute_75")
	fixture.WantEqual(t, "files",
		fmt.Sprint(e.Sources, e.Outputs), fmt.Sprintf("[%s] [%s]", s.path("k.cu"), s.path("k.o")))
	fixture.WantEqual(t, "asked", text.List(e.Entries[0].Asked), "sm_80")
	fixture.WantEqual(t, "ptxas has run", strings.Contains(stepNames(e), "ptxas sm_75, ptxas sm_80"), true)
}

func TestAWholeLineGetsThreads(t *testing.T) {
	s := newSandbox(t, source(), noPipeline, "JOBS=4", "MEMORY=64GiB", "FAST=true")
	r := s.nvcc(compileK+" --threads 8").want(0, "pipeline-off").wantImages("k.o", "sm_75, sm_80")
	args, _, _ := strings.Cut(r.lastCall(), " --keep ")
	fixture.WantEqual(t, "arguments", args, "-gencode=arch=compute_75,code=sm_75 -c k.cu "+forA100+" --threads 2")
	e := r.event()
	fixture.WantEqual(t, "steps", stepNames(e), "nvcc")
	fixture.WantEqual(t, "fast", e.Fast[0], record.Fast{Source: "k.cu", Outcome: record.SteppedAside, Why: e.Whole})
}

func TestLinesThatPassUnchanged(t *testing.T) {
	for _, c := range []struct{ setting, line, route string }{
		{setting: "DISABLE=1", line: compileK, route: "disabled"},
		{setting: "CALLED=/another/nvcc", line: compileK, route: "nested"},
		{setting: "TARGETS=", line: compileK, route: "no-targets"},
		{setting: "JOBS=broken", line: "-c conftest.cu", route: "probe"},
		{setting: "JOBS=1", line: "-ptx k.cu", route: "no-fatbin"},
	} {
		r := newSandbox(t, source(), c.setting).nvcc(c.line).want(0, c.route)
		fixture.WantEqual(t, c.route, fmt.Sprint(r.calls), "["+c.line+"]")
		fixture.WantEqual(t, "told of a loose file", len(r.events) == 1 && r.event().Loose, c.route == "no-fatbin")
	}
}

func TestCMakeLearnsThatNativeIsTheTargets(t *testing.T) {
	s := newSandbox(t, nil, "TARGETS=t4,h100")
	const line = "-c CMakeScratch/CMakeCUDACompilerABI.cu -arch=all"
	fixture.WantEqual(t, "arguments", s.nvcc(line).want(0, "probe").lastCall(), line+" -include archc_native.h")
	fixture.WantEqual(t, "the targets are listed", strings.Contains(read(s.path("archc_native.h")), "{75, 90}"), true)
}

func TestTheShimsOwnErrors(t *testing.T) {
	for _, c := range []struct {
		setting, says string
		status        int
	}{
		{setting: "JOBS=broken", says: "archc: ARCHC_JOBS", status: 2},
		{setting: "NVCC=/missing", says: "archc: no real nvcc is at /missing", status: 2},
		{setting: "LAUNCHER=missing", says: "archc: the launcher cannot be run", status: 2},
		{setting: "REMOTE=slurm", says: "archc: fix:", status: 2},
		{setting: "TARGETS=sm_35", says: "archc: fix:", status: 1},
	} {
		r := newSandbox(t, source(), c.setting).nvcc(compileK).want(c.status, "error", c.says).wantImages("k.o", "")
		if e := r.event(); !e.Failed || e.Refusal == nil {
			t.Errorf("%s: %+v", c.setting, e)
		}
	}
}

func TestNVCCRefusesALineItself(t *testing.T) {
	newSandbox(t, source()).nvcc(compileK+" --unknown").want(1, "refused", "nvcc fatal")
}

func TestAnOutputWithoutAPromisedImageIsDeleted(t *testing.T) {
	newSandbox(t, source("drops 75"), noPipeline).nvcc(compileK).
		want(1, "pipeline-off", "k.o lacks sm_75, so it is deleted").wantImages("k.o", "")
}

func TestAStarvedLineRunsAgainAlone(t *testing.T) {
	r := newSandbox(t, source("starves"), noPipeline).nvcc(compileK).
		want(0, "pipeline-off", "running the line again, alone").wantImages("k.o", "sm_75, sm_80")
	fixture.WantEqual(t, "steps", len(r.event().Steps), 2)
}

func TestASourceOnStandardInputCanBeCompiledTwice(t *testing.T) {
	s := newSandbox(t, nil, "TARGETS=h100")
	s.stdin = "fails 90"
	s.nvcc("-c -x cu - -o k.o "+forA100).want(0, "special-file", "sm_90a").wantImages("k.o", "sm_80, sm_90a")
}

func TestAnOptionsFileIsCopiedAndNotChanged(t *testing.T) {
	s := newSandbox(t, fixture.Files{"k.cu": "", "flags": "-O3 " + forA100}, noPipeline, "PRUNE=true")
	r := s.nvcc("-c k.cu --options-file flags").want(0, "pipeline-off").wantImages("k.o", "sm_75")
	fixture.WantEqual(t, "the user's file", read(s.path("flags")), "-O3 "+forA100)
	fixture.WantEqual(t, "the copy is used", strings.Contains(r.lastCall(), s.own(".cache/archc/"+OptionsFolder)), true)
}

func TestPruneKeepsWhatTheHostSideNeeds(t *testing.T) {
	newSandbox(t, source("declares 80"), noPipeline, "PRUNE=true").nvcc(compileK).
		want(0, "pipeline-off").wantImages("k.o", "sm_75, compute_80")
}

func TestKeptFilesHaveTheirUsualNames(t *testing.T) {
	s := newSandbox(t, fixture.Files{"k.cu": "", "k.compute_80.ptx": "as built"}, noPipeline)
	s.nvcc(compileK+" --keep").want(0, "pipeline-off")
	fixture.WantEqual(t, "k.ptx", read(s.path("k.ptx")), "as built")
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	s := newSandbox(t, source("hangs"), noPipeline)
	cmd := s.command(compileK)
	fixture.Check(t, cmd.Start())
	for start := time.Now(); !files.Exists(s.path("k.o")) && time.Since(start) < 30*time.Second; {
		time.Sleep(5 * time.Millisecond)
	}
	fixture.Check(t, cmd.Process.Signal(syscall.SIGTERM))
	fixture.WantEqual(t, "the end", fmt.Sprint(cmd.Wait()), "signal: terminated")
	fixture.WantEqual(t, "a partial output is left", files.Exists(s.path("k.o")), false)
	s.wantNoScratch()
}

const ruleForOther = "[[rule]]\nmatch = \"other.cu\"\nmin = \"sm_80\"\n"

func TestALineIsSplitWhereRulesDiffer(t *testing.T) {
	s := newSandbox(t, fixture.Files{"k.cu": "", "other.cu": "", "archc.toml": ruleForOther}, noPipeline)
	s.nvcc("-c k.cu other.cu "+forA100).want(0, "pipeline-off").
		wantImages("k.o", "sm_75, sm_80").wantImages("other.o", "sm_80")
	kept := list.Filter(record.Kept(s.dir), func(e record.Entry) bool { return strings.HasPrefix(e.Source, s.dir) })
	if len(kept) != 1 || kept[0].Source != s.path("other.cu") || len(kept[0].Rules) != 1 {
		t.Errorf("the record beside the build has %+v", kept)
	}
}

func TestADeviceLinkNeedsEachTargetOfEachInput(t *testing.T) {
	s := newSandbox(t, fixture.Files{
		"k.o":           string(fixture.Fatbin("sm_75 sm_80")),
		"lib/libnew.a":  string(fixture.Fatbin("sm_80")),
		"lib/libnone.a": "",
	})
	const link = "-dlink k.o -Llib -lnone -lnew -o linked.o " + forA100
	s.nvcc(link).want(1, "error", "archc: fix:").wantImages("linked.o", "")

	fixture.Files{"archc.toml": strings.Replace(ruleForOther, "other.cu", "libnew.a", 1)}.Write(t, s.dir)
	r := s.nvcc(link).want(0, "not-one-source").wantImages("linked.o", "sm_75, sm_80")
	fixture.WantEqual(t, "the exempt input", r.event().Entries[0].Source, s.path("lib/libnew.a"))
}

func TestAHostLinkIsPlain(t *testing.T) {
	r := newSandbox(t, fixture.Files{"main.o": ""}).nvcc("main.o -o app").want(0, "host-link")
	fixture.WantEqual(t, "calls", fmt.Sprint(r.calls), "[main.o -o app]")
}

func TestAnEditOfThePolicyRecompilesOnlyWhatItChanges(t *testing.T) {
	s := newSandbox(t, fixture.Files{"k.cu": "", "build.ninja": "", "archc.toml": ""}, noPipeline)
	const line = compileK + " -MD -MF k.d"
	s.nvcc(line).want(0, "pipeline-off")
	rules := read(s.path("k.d"))
	fixture.WantEqual(t, "stamps", strings.Count(rules, s.path(record.Folder)), 4) // two files, each with an empty rule
	fixture.WantEqual(t, "the folder is stamped", files.Exists(s.path(mirror.StampFile)), true)

	edit := func(content string) ran {
		fixture.Files{"archc.toml": content}.Write(t, s.dir)
		fixture.Check(t, os.Chtimes(s.path("archc.toml"), time.Time{}, time.Now().Add(time.Hour)))
		return s.nvcc(line)
	}
	fixture.WantEqual(t, "calls of nvcc", len(edit(ruleForOther).want(0, "").calls), 0)
	fixture.WantEqual(t, "the dependency file", read(s.path("k.d")), rules)
	edit(strings.Replace(ruleForOther, "other.cu", "k.cu", 1)).want(0, "pipeline-off").wantImages("k.o", "sm_80")
}

func TestADryRunShowsTheTargets(t *testing.T) {
	r := newSandbox(t, source()).nvcc(compileK+" --dryrun").want(0, "dry-run", "-arch=sm_75").wantImages("k.o", "")
	fixture.WantEqual(t, "events", len(r.events), 0)
}

func TestAMissOfCcacheTakesThePipeline(t *testing.T) {
	s := newSandbox(t, source(), "LAUNCHER=ccache", "FAST=true")
	missed := s.nvcc(compileK).want(0, "launcher").wantImages("k.o", "sm_75, sm_80")
	fixture.WantEqual(t, "the miss's steps are told",
		strings.Contains(stepNames(missed.event()), "cicc compute_75"), true)

	hit := s.nvcc(compileK).want(0, "launcher").wantImages("k.o", "sm_75, sm_80")
	fixture.WantEqual(t, "calls of nvcc", len(hit.calls), 0)
	fixture.WantEqual(t, "fast", hit.event().Fast[0].Why, "the cache had a result of this level")
}

func TestAMissOfCcacheReportsBack(t *testing.T) {
	newSandbox(t, source("starves"), "LAUNCHER=ccache", noPipeline).nvcc(compileK).
		want(0, "launcher", "running the line again, alone")
	newSandbox(t, source("hollow 86"), "LAUNCHER=ccache", "TARGETS=sm_86").nvcc(compileK).
		want(0, "launcher,one-source", "keeps the build's own code").wantImages("k.o", "sm_80")
}

func TestAnotherLauncherRunsNVCCItself(t *testing.T) {
	r := newSandbox(t, source(), "LAUNCHER=sccache").nvcc(compileK)
	r.want(0, "launcher").wantImages("k.o", "sm_75, sm_80")
	fixture.WantEqual(t, "steps", stepNames(r.event()), "nvcc")
}

func TestACcacheInFrontLearnsOfAllThatIsRead(t *testing.T) {
	s := newSandbox(t, fixture.Files{"k.cu": "", "k.h": "int a;"})
	// The shim knows ccache by the name of its parent's program.
	fixture.Check(t, files.Write(s.own("front/ccache"), []byte(read("/bin/sh")), 0o755))
	ask := func() string {
		cmd := s.command("-E k.cu -o k.ii " + forA100)
		cmd.Args = append([]string{"sh", "-c", `"$@"; exit`, "sh"}, cmd.Args...)
		cmd.Path = s.own("front/ccache")
		s.run(cmd).want(0, "ccache-asks")
		return read(s.path("k.ii"))
	}
	first := ask()
	fixture.WantEqual(t, "the header is named", strings.Contains(first, `# 1 "k.h"`), true)
	fixture.WantEqual(t, "the same question", ask(), first)
	s.set("TARGETS=h100")
	fixture.WantEqual(t, "other targets get the same answer", ask() == first, false)
}
