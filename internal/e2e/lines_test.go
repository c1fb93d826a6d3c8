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

// tableLine is a row of testdata/lines.txt.
type tableLine struct {
	name, kind, output, shell string
	piped                     bool
}

func tableLines(t *testing.T) []tableLine {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testdata, "lines.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var lines []tableLine
	for i, row := range strings.Split(string(data), "\n") {
		if head, shell, ok := strings.Cut(row, "  "); ok && row[0] != '#' {
			kind, output, _ := strings.Cut(head, " ")
			kind, piped := strings.CutSuffix(kind, "*")
			lines = append(lines, tableLine{fmt.Sprint(kind, "-", i+1), kind, output, shell, piped})
		}
	}
	if len(lines) < 60 {
		t.Fatalf("the table has only %d lines", len(lines))
	}
	return lines
}

// newGPU is the tests' second target, beside a T4: an H100, or an A10 where the toolkit is too old for that.
func (s *sandbox) newGPU() (name, number string) {
	if strings.Contains(s.run("nvcc --list-gpu-code"), "sm_90") {
		return "h100", "90"
	}
	return "a10", "86"
}

// withShim is how a shell line starts to meet the shim as its nvcc.
func (s *sandbox) withShim() string {
	gpu, _ := s.newGPU()
	return `export PATH="$(archc home --target t4,` + gpu + ` 2>/dev/null)/bin:$PATH"; `
}

// tooNew is how an old nvcc refuses an architecture or a flag that came later.
var tooNew = regexp.MustCompile(`(Unsupported gpu architecture|Value) '((sm|compute)_(90|100)|all)|Unknown option '-optix-ir'`)

// cannotLinkLTO is how conda's 12.0 and Debian's toolkits fail, with or without the shim.
var cannotLinkLTO = regexp.MustCompile(`nvlink fatal +: (elfLink|can't load libnvvm)`)

// fresh runs a line in a new copy of the sources, always at one path, and moves the results to a folder.
func (s *sandbox) fresh(line, folder string) result {
	s.t.Helper()
	s.run(`cp -r "$TESTDATA/sources" work`)
	r := s.try("cd work; " + line)
	s.run("mv work " + folder)
	return r
}

// TestLines takes every third line, to keep CI within its time. TestToolkitsLines takes all.
func TestLines(t *testing.T) {
	t.Parallel()
	var some []tableLine
	for three := range slices.Chunk(tableLines(t), 3) {
		some = append(some, three[0])
	}
	testLines(t, "DEV_TOOLS", some)
}

func testLines(t *testing.T, toolkit string, lines []tableLine) {
	for _, line := range lines {
		t.Run(line.name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, toolkit)
			plain := s.fresh(line.shell, "plain")
			if toolkit != "DEV_TOOLS" && tooNew.MatchString(plain.stderr) {
				t.Skip("this toolkit is older than the line:", plain.stderr)
			}
			s.write("journal", "")
			shimmed := s.fresh("export ARCHC_JOURNAL=$PWD/../journal ARCHC_JOBS=3; "+s.withShim()+line.shell, "shimmed")
			defer checkPipeline(t, s, line, shimmed)
			t.Logf("%s\nplain: %+v\nshim: %+v", line.shell, plain, shimmed)
			if left := s.run("ls -A .tmp"); left != "" {
				t.Errorf("temporary files are left: %s", left)
			}
			if (toolkit == "DEV_CUDA_12_0" || toolkit == "DEV_DEBIAN") && cannotLinkLTO.MatchString(plain.stderr) {
				line.kind = "fails"
			}
			switch line.kind {
			case "same":
				if plain != shimmed || line.output != "-" && s.read("plain/"+line.output) != s.read("shimmed/"+line.output) {
					t.Error("the answers differ")
				}
			case "fails":
				if plain.status == 0 || plain.status != shimmed.status || strings.Contains(shimmed.stderr, "archc:") {
					t.Error("want nvcc's own failure")
				}
			case "hosts":
				if plain.status != 0 || shimmed.status != 0 || s.hostSide("plain/"+line.output) != s.hostSide("shimmed/"+line.output) {
					t.Errorf("the host side went from\n%s\nto\n%s", s.hostSide("plain/"+line.output), s.hostSide("shimmed/"+line.output))
				}
			default:
				checkBuild(t, s, line, plain, shimmed)
			}
		})
	}
}

func checkBuild(t *testing.T, s *sandbox, line tableLine, plain, shimmed result) {
	if shimmed.status != 0 || (plain.status != 0) != (line.kind == "rescued") {
		t.Fatal("wrong exit status")
	}
	var before []string
	if line.kind != "rescued" {
		before = list.Distinct(witness(t, filepath.Join(s.dir, "plain", line.output)))
	}
	after := list.Distinct(witness(t, filepath.Join(s.dir, "shimmed", line.output)))
	want := before
	switch line.kind {
	case "keeps":
		if !slices.Equal(before, after) {
			t.Errorf("images went from %v to %v", before, after)
		}
		return
	case "rescued":
		if strings.Count(shimmed.stderr, "archc: warning: dropped") != 1 {
			t.Error("want one warning")
		}
	default:
		if strings.Contains(shimmed.stderr, "archc:") {
			t.Error("the shim is not silent")
		}
	}
	gpu, number := s.newGPU()
	for _, image := range append(want, "sm_75", "sm_"+number) {
		if !slices.Contains(after, image) {
			t.Errorf("%s is missing from %v", image, after)
		}
	}
	fallback := slices.ContainsFunc(after, func(name string) bool {
		code, _ := archdb.ParseCode(name)
		return code.Kind == archdb.PTX && code.Capability >= 80
	})
	if line.kind != "links" && !fallback {
		t.Errorf("no PTX fallback in %v", after)
	}
	// An empty image has the right name too, so the kernel is asked for by its own.
	if rows, status := s.verdicts("--target t4," + gpu + " --expect _kernel shimmed/" + line.output); status != 0 {
		t.Errorf("verify says %v", rows)
	}
}
