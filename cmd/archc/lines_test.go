package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/archdb/list"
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

// withShim is how a shell line starts to meet the shim as its nvcc.
const withShim = `export PATH="$(archc home --target t4,h100 2>/dev/null)/bin:$PATH"; `

// fresh runs a line in a new copy of the sources, always at one path, and moves the results to a folder.
func (s *sandbox) fresh(line, folder string) result {
	s.t.Helper()
	s.run(`cp -r "$TESTDATA/sources" work`)
	r := s.try("cd work; " + line)
	s.run("mv work " + folder)
	return r
}

func TestLines(t *testing.T) {
	t.Parallel()
	testLines(t, "DEV_TOOLS")
}

func testLines(t *testing.T, toolkit string) {
	for _, line := range tableLines(t) {
		t.Run(line.name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, toolkit)
			if strings.Contains(line.shell, "90a") && toolkit == "DEV_DEBIAN" || strings.Contains(line.shell, "100f") && slices.Contains([]string{"DEV_DEBIAN", "DEV_CUDA_12_0"}, toolkit) {
				t.Skip("this toolkit is older than the architecture")
			}
			s.write("journal", "")
			plain, shimmed := s.fresh(line.shell, "plain"), s.fresh("export ARCHC_JOURNAL=$PWD/../journal ARCHC_JOBS=3; "+withShim+line.shell, "shimmed")
			defer checkPipeline(t, s, line, shimmed)
			t.Logf("%s\nplain: %+v\nshim: %+v", line.shell, plain, shimmed)
			if left := s.run("ls -A .tmp"); left != "" {
				t.Errorf("temporary files are left: %s", left)
			}
			// These two cannot link LTO with or without the shim: "elfLink internal error", "linker library load error".
			if (toolkit == "DEV_CUDA_12_0" || toolkit == "DEV_DEBIAN") && strings.Contains(plain.stderr, "nvlink fatal   : elfLink") {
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
	for _, image := range append(want, "sm_75", "sm_90") {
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
	if rows, status := s.verdicts("--target t4,h100 --expect _kernel shimmed/" + line.output); status != 0 {
		t.Errorf("verify says %v", rows)
	}
}
