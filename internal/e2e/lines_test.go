package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/list"
)

// tableLine is a row of testdata/lines.txt, which explains its columns.
type tableLine struct {
	name, kind, output, shell string
	isCommon, isPiped         bool
}

func tableLines(t *testing.T) []tableLine {
	t.Helper()
	var lines []tableLine
	for i, row := range strings.Split(string(must(os.ReadFile(filepath.Join(testdata, "lines.txt")))), "\n") {
		head, shell, isRow := strings.Cut(row, "  ")
		if !isRow || strings.HasPrefix(row, "#") {
			continue
		}
		marked, output, _ := strings.Cut(head, " ")
		kind := strings.Trim(marked, "+*")
		lines = append(lines, tableLine{
			name: fmt.Sprint(kind, "-", i+1), kind: kind, output: output, shell: shell,
			isCommon: strings.HasPrefix(marked, "+"), isPiped: strings.HasSuffix(marked, "*"),
		})
	}
	if len(lines) < 60 {
		t.Fatalf("the table has only %d lines", len(lines))
	}
	return lines
}

func TestLinesCommon(t *testing.T) {
	t.Parallel()
	testLines(t, "DEV_TOOLS", list.Filter(tableLines(t), func(line tableLine) bool { return line.isCommon }))
}

func TestLinesRare(t *testing.T) {
	t.Parallel()
	testLines(t, "DEV_TOOLS", list.Filter(tableLines(t), func(line tableLine) bool { return !line.isCommon }))
}

// testLines runs each line with plain nvcc and with the shim, and compares the two as the line's kind says.
func testLines(t *testing.T, toolkit string, lines []tableLine) {
	for _, line := range lines {
		t.Run(line.name, func(t *testing.T) {
			t.Parallel()
			testLine(t, toolkit, line)
		})
	}
}

var (
	// tooNew is how an old nvcc refuses an architecture or a flag that came later.
	tooNew = regexp.MustCompile(
		`(Unsupported gpu architecture|Value) '((sm|compute)_(90|100)|all)|Unknown option '-optix-ir'`)

	// cannotLinkLTO is how the toolkits in withoutLTO fail, with or without the shim.
	cannotLinkLTO = regexp.MustCompile(`nvlink fatal +: (elfLink|can't load libnvvm)`)
	withoutLTO    = []string{"DEV_CUDA_12_0", "DEV_DEBIAN"}
)

// comparison is a line that has run in the sandbox's folders "plain" and "shimmed".
type comparison struct {
	*sandbox
	line           tableLine
	plain, shimmed result
}

var checksByKind = map[string]func(comparison){
	"covers":  comparison.checkCovers,
	"links":   comparison.checkLinks,
	"hosts":   comparison.checkHosts,
	"rescued": comparison.checkRescued,
	"same":    comparison.checkSame,
	"keeps":   comparison.checkKeeps,
	"fails":   comparison.checkFails,
}

func testLine(t *testing.T, toolkit string, line tableLine) {
	s := newSandbox(t, toolkit)
	plain := s.inFreshSources(line.shell, "plain")
	if toolkit != "DEV_TOOLS" && tooNew.MatchString(plain.stderr) {
		t.Skip("this toolkit is older than the line:", plain.stderr)
	}
	if slices.Contains(withoutLTO, toolkit) && cannotLinkLTO.MatchString(plain.stderr) {
		line.kind = "fails"
	}
	s.write("journal", "")
	const journaled = "export ARCHC_JOURNAL=$PWD/../journal ARCHC_JOBS=3; "
	shimmed := s.inFreshSources(journaled+s.withShim()+line.shell, "shimmed")
	t.Logf("%s\nplain: %+v\nshim: %+v", line.shell, plain, shimmed)
	if left := s.run("ls -A .tmp"); left != "" {
		t.Errorf("temporary files are left: %s", left)
	}
	c := comparison{sandbox: s, line: line, plain: plain, shimmed: shimmed}
	checksByKind[line.kind](c)
	c.checkRoute()
}

// newGPU is the tests' second target, beside a T4: an H100, or an A10 where the toolkit is too old for that.
func (s *sandbox) newGPU() (name, arch string) {
	if strings.Contains(s.run("nvcc --list-gpu-code"), "sm_90") {
		return "h100", "90"
	}
	return "a10", "86"
}

// withShim is how a line of shell starts to meet the shim as its nvcc.
func (s *sandbox) withShim() string {
	gpu, _ := s.newGPU()
	return `export PATH="$(archc home --target t4,` + gpu + ` 2>/dev/null)/bin:$PATH"; `
}

// inFreshSources runs a line in a new copy of the sources, always at one path, and moves the results to a folder.
func (s *sandbox) inFreshSources(line, folder string) result {
	s.t.Helper()
	s.run(`cp -r "$TESTDATA/sources" work`)
	r := s.try("cd work; " + line)
	s.run("mv work " + folder)
	return r
}

func (c comparison) output(folder string) string { return filepath.Join(folder, c.line.output) }

func (c comparison) images(folder string) []string {
	return list.Distinct(dumpedImages(c.t, c.path(c.output(folder))))
}

func (c comparison) checkCovers() {
	c.checkLinks()
	c.checkFallback()
}

func (c comparison) checkLinks() {
	c.checkBothBuilt()
	if strings.Contains(c.shimmed.stderr, "archc:") {
		c.t.Error("the shim is not silent")
	}
	c.checkTargets(c.images("plain"))
}

func (c comparison) checkHosts() {
	c.checkBothBuilt()
	if before, after := c.hostSide(c.output("plain")), c.hostSide(c.output("shimmed")); before != after {
		c.t.Errorf("the host side went from\n%s\nto\n%s", before, after)
	}
}

func (c comparison) checkRescued() {
	if c.plain.status == 0 || c.shimmed.status != 0 {
		c.t.Fatal("want only the shim to build it")
	}
	if strings.Count(c.shimmed.stderr, "archc: warning: dropped") != 1 {
		c.t.Error("want one warning")
	}
	c.checkTargets(nil)
	c.checkFallback()
}

func (c comparison) checkSame() {
	if c.plain != c.shimmed {
		c.t.Error("the answers differ")
	}
	if c.line.output != "-" && c.read(c.output("plain")) != c.read(c.output("shimmed")) {
		c.t.Error("the files differ")
	}
}

func (c comparison) checkKeeps() {
	c.checkBothBuilt()
	if before, after := c.images("plain"), c.images("shimmed"); !slices.Equal(before, after) {
		c.t.Errorf("images went from %v to %v", before, after)
	}
}

func (c comparison) checkFails() {
	if c.plain.status == 0 || c.plain.status != c.shimmed.status || strings.Contains(c.shimmed.stderr, "archc:") {
		c.t.Error("want nvcc's own failure")
	}
}

func (c comparison) checkBothBuilt() {
	if c.plain.status != 0 || c.shimmed.status != 0 {
		c.t.Fatal("want it to build both ways")
	}
}

// checkTargets fails unless the shim's output has some images of the line's own, and working code for both targets.
func (c comparison) checkTargets(own []string) {
	gpu, arch := c.newGPU()
	images := c.images("shimmed")
	for _, image := range append(own, "sm_75", "sm_"+arch) {
		if !slices.Contains(images, image) {
			c.t.Errorf("%s is missing from %v", image, images)
		}
	}
	// An empty image has the right name too, so the kernel is asked for by its own.
	if rows, status := c.verdicts("--target t4," + gpu + " --expect _kernel " + c.output("shimmed")); status != 0 {
		c.t.Errorf("verify says %v", rows)
	}
}

func (c comparison) checkFallback() {
	isFallback := func(image string) bool {
		code, _ := archdb.ParseCode(image)
		return code.Kind == archdb.PTX && code.Capability >= 80
	}
	if images := c.images("shimmed"); !slices.ContainsFunc(images, isFallback) {
		c.t.Errorf("no PTX fallback in %v", images)
	}
}

// checkRoute fails unless the line took the pipeline just where the table says so.
func (c comparison) checkRoute() {
	events := c.journal("journal")
	tookPipeline := slices.ContainsFunc(events, func(e journalEvent) bool {
		return slices.ContainsFunc(e.Steps, func(step journalStep) bool { return step.Name != "nvcc" })
	})
	if tookPipeline != c.line.isPiped {
		c.t.Errorf("took the pipeline: %v, want %v; %+v", tookPipeline, c.line.isPiped, events)
	}
	if tookPipeline {
		c.checkPipeline()
	}
}

// checkPipeline compares the pipeline's result with that of nvcc itself under the same rewritten flags.
func (c comparison) checkPipeline() {
	whole := "export ARCHC_PIPELINE=0 ARCHC_JOBS=1; " + c.withShim() + c.line.shell
	if want := c.inFreshSources(whole, "whole"); want != c.shimmed {
		c.t.Errorf("nvcc ends with %+v", want)
	}
	made := func(folder string) []string { return strings.Split(c.run("cd "+folder+"; "+products), "\n") }
	got, want := made("shimmed"), made("whole")
	if slices.Equal(got, want) {
		return
	}
	// Debugging information holds temporary names, so there two runs of nvcc differ too.
	c.inFreshSources(whole, "again")
	again := made("again")
	if len(got) != len(want) || len(again) != len(want) {
		c.t.Fatalf("the pipeline made %q, and nvcc %q", got, want)
	}
	for i := range want {
		if want[i] != again[i] {
			c.t.Logf("two runs of nvcc differ: %s, %s", want[i], again[i])
		} else if got[i] != want[i] {
			c.t.Errorf("the pipeline made %q, and nvcc %q", got[i], want[i])
		}
	}
}
