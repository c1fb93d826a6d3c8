package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
)

var (
	updateGolden = flag.Bool("update", false, "write what archc prints into testdata/golden")
	keptInputs   = flag.String("inputs", "", "keep the golden files' inputs in this `folder`, and use them again")
)

// TestGolden runs the commands of each file in testdata/golden, and compares all that they print.
//
// In those files "$ " starts a line of shell. What it printed follows: "| " starts a line of stdout, "! " one of
// stderr, and "exit N" gives a status other than 0. Each file starts in its own copy of what inputs.txtar builds.
func TestGolden(t *testing.T) {
	t.Parallel()
	inputs := goldenInputs(t)
	paths := must(filepath.Glob(filepath.Join(testdata, "golden", "*.txt")))
	if len(paths) == 0 {
		t.Fatal("there are no golden files")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			checkGolden(t, path, inputs)
		})
	}
}

// goldenInputs builds the inputs, and returns their folder.
func goldenInputs(t *testing.T) string {
	s := newSandbox(t, "DEV_TOOLS")
	if *keptInputs != "" {
		s.dir = *keptInputs
	}
	if s.exists("built") {
		return s.dir
	}
	archive := must(txtar.ParseFile(filepath.Join(testdata, "golden", "inputs.txtar")))
	for _, f := range archive.Files {
		s.write(f.Name, string(f.Data))
	}
	s.run(string(archive.Comment) + "touch built")
	return s.dir
}

func checkGolden(t *testing.T, path, inputs string) {
	want := must(os.ReadFile(path))
	s := newSandbox(t, "DEV_TOOLS")
	s.setenv("INPUTS="+inputs, "ARCHC_JOBS=2", "ARCHC_MEMORY=8GB")
	s.run(`cp -a "$INPUTS"/* .`)
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		switch command, isCommand := strings.CutPrefix(line, "$ "); {
		case isCommand:
			got.WriteString(line + s.transcript(s.try(command)))
		case line == "\n", strings.HasPrefix(line, "#"):
			got.WriteString(line)
		}
	}
	if *updateGolden {
		must(0, os.WriteFile(path, []byte(got.String()), 0o644))
	} else if changes := diff.Diff("golden", want, "now", []byte(got.String())); changes != nil {
		t.Errorf("if these changes are meant, run this again with -update:\n%s", changes)
	}
}

// transcript writes a command's result as the golden files have it.
func (s *sandbox) transcript(r result) string {
	var b strings.Builder
	for _, stream := range []struct{ mark, text string }{{"| ", r.stdout}, {"! ", r.stderr}} {
		for line := range strings.Lines(s.withoutThisMachine(stream.text)) {
			b.WriteString(strings.TrimRight(stream.mark+line, " \n") + "\n")
		}
	}
	if r.status != 0 {
		fmt.Fprintf(&b, "exit %d\n", r.status)
	}
	return b.String()
}

// varying is what differs between machines and runs, each with what the golden files have in its place.
var varying = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(`\n {4}(?: +|([}\]]))`), " $1"}, // JSON is folded below its second level
	{regexp.MustCompile(`/[0-9a-f]{16}\b`), "/KEY"},
	{regexp.MustCompile(`(?m)^archc: slowest: .*\n`), ""},
	{regexp.MustCompile(`(?m)^toolkit +CUDA \S+ at /.*\n`), ""},
	{regexp.MustCompile(`; a build takes this one`), ""},
	{regexp.MustCompile(`\b14\.\d+\.\d+\b`), "14.N.N"},
	// a library's size depends on its compiler
	{regexp.MustCompile(`\d+\.\d [kM]B +(\d+\.\d [kM]B|\?)`), "BEFORE  AFTER"},
	{regexp.MustCompile(`("(?:offset|size_before|size_after|checked)": )\d+`), "${1}N"},
}

func (s *sandbox) withoutThisMachine(printed string) string {
	printed = strings.NewReplacer(
		s.dir, "$WORK", binDir, "$BIN", tool(s.t, "DEV_TOOLS"), "$TOOLS", tool(s.t, "DEV_BUILD"), "$BUILD",
	).Replace(printed)
	for _, v := range varying {
		printed = v.pattern.ReplaceAllString(printed, v.instead)
	}
	return printed
}
