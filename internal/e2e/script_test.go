package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"archc/internal/list"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "scripts/*", "DEV_TOOLS")
}

// runScripts runs the stories in testdata that a pattern matches, each in a copy of testdata/sources, with one
// environment first on PATH, and with any further NAME=value set.
func runScripts(t *testing.T, pattern, variable string, more ...string) {
	t.Helper()
	prefix := tool(t, variable)
	scripts, _ := filepath.Glob(filepath.Join(testdata, pattern+".txtar"))
	if len(scripts) == 0 {
		t.Fatalf("no script matches %s", pattern)
	}
	testscript.Run(t, testscript.Params{
		Files: scripts, RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = slices.Concat(e.Vars, environment(t, e.WorkDir, prefix), more)
			return os.CopyFS(e.WorkDir, os.DirFS(filepath.Join(testdata, "sources")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N CMD...: runs a command that must exit with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				var exit *exec.ExitError
				if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
					got = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
			// sh LINE: runs a line of shell that must succeed.
			"sh": func(ts *testscript.TestScript, _ bool, args []string) { shell(ts, args[0]) },
			// capture VARIABLE: sets it to what the last command printed.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			// images FILE NAME...: cuobjdump must find exactly these.
			"images": func(ts *testscript.TestScript, _ bool, args []string) {
				if got, want := list.Distinct(witness(t, ts.MkAbs(args[0]))), list.Distinct(args[1:]); !slices.Equal(got, want) {
					ts.Fatalf("cuobjdump finds %v, want %v", got, want)
				}
			},
			// paste-rule: appends the rule that the last command printed to archc.toml, exactly as printed.
			"paste-rule": func(ts *testscript.TestScript, _ bool, _ []string) {
				rule := printed(ts, `(?m)^((?: *archc: )?\[\[rule\]\]\n(?:(?: *archc: )?\w+ = .*\n)+)`)
				old, _ := os.ReadFile(ts.MkAbs("archc.toml"))
				ts.Check(os.WriteFile(ts.MkAbs("archc.toml"), append(old, "\n"+rule...), 0o644))
			},
			// run-fix: runs the command in the first fix that the last command printed.
			"run-fix": func(ts *testscript.TestScript, _ bool, _ []string) {
				shell(ts, printed(ts, `(?m)^(?:archc: )?fix: (?:.*?:(?: |\n  ))??((?:archc|rm|env|cargo|cmake|ninja|micromamba|mamba|conda) .*)$`))
			},
			// after-fix LINE: runs the command under the first fix, which sets variables, and then a line in the same shell.
			"after-fix": func(ts *testscript.TestScript, _ bool, args []string) {
				shell(ts, printed(ts, `(?m)^fix: .*:\n  ((?:export|unset) .*)$`)+"\n"+args[0])
			},
			// gpu LINE: from here on, nvidia-smi answers a query with this line.
			"gpu": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv("PATH", (&sandbox{t: t, dir: ts.Getenv("WORK")}).showGPU(args[0])+":"+ts.Getenv("PATH"))
			},
			// docker-save FILE PATH=FILE...: writes an image of one layer.
			"docker-save": func(ts *testscript.TestScript, _ bool, args []string) {
				s := &sandbox{t: t, dir: ts.Getenv("WORK")}
				s.dockerSave(args[0], s.image(strings.Join(args[1:], " ")))
			},
		},
	})
}

func shell(ts *testscript.TestScript, line string) {
	ts.Check(ts.Exec("bash", "-euo", "pipefail", "-c", line))
}

func printed(ts *testscript.TestScript, pattern string) string {
	m := regexp.MustCompile(pattern).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if m == nil {
		ts.Fatalf("nothing printed matches %s", pattern)
	}
	return m[1]
}

func TestBuildTools(t *testing.T) {
	t.Parallel()
	runScripts(t, "scripts/tools/*", "DEV_TOOLS")
}

// TestCases runs three of the design's five cases; the two that need PyTorch are among its scripts.
func TestCases(t *testing.T) {
	t.Parallel()
	runScripts(t, "scripts/cases/*", "DEV_TOOLS")
}
