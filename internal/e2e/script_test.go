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

// scriptFolders are the folders of scripts in testdata, by the test that runs each.
var scriptFolders = map[string]string{
	"TestScripts":      "scripts",
	"TestBuildTools":   "scripts/tools",
	"TestCases":        "scripts/cases",
	"TestTorchScripts": "scripts/torch",
}

func TestScripts(t *testing.T)      { runFolder(t, "DEV_TOOLS") }
func TestBuildTools(t *testing.T)   { runFolder(t, "DEV_TOOLS") }
func TestTorchScripts(t *testing.T) { runFolder(t, "DEV_TORCH") }

// TestCases runs three of the design's five cases; the two that need PyTorch are among its scripts.
func TestCases(t *testing.T) { runFolder(t, "DEV_TOOLS") }

func runFolder(t *testing.T, toolkit string) {
	t.Parallel()
	runScripts(t, scriptFolders[t.Name()], "*", toolkit)
}

// runScripts runs the scripts that a pattern matches in a folder of testdata. Each starts in a sandbox with a copy of
// testdata/sources, and has testscript's commands and scriptCommands.
func runScripts(t *testing.T, folder, pattern, toolkit string) {
	t.Helper()
	scripts := must(filepath.Glob(filepath.Join(testdata, folder, pattern+".txtar")))
	if len(scripts) == 0 {
		t.Fatalf("no script in %s matches %s", folder, pattern)
	}
	setUp := func(e *testscript.Env) error {
		s := sandboxAt(e.T().(testing.TB), e.WorkDir, toolkit)
		script := must(os.ReadFile(filepath.Join(testdata, folder, filepath.Base(s.t.Name())+".txtar")))
		s.provide(mentionedTools(string(script))...)
		e.Vars = append(e.Vars, s.env...)
		e.Values[sandboxKey{}] = s
		return os.CopyFS(e.WorkDir, os.DirFS(filepath.Join(testdata, "sources")))
	}
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range scriptCommands {
		commands[name] = func(ts *testscript.TestScript, isNegated bool, args []string) {
			if isNegated {
				ts.Fatalf("%s does not take !", name)
			}
			command(story{TestScript: ts, sandbox: ts.Value(sandboxKey{}).(*sandbox)}, args)
		}
	}
	testscript.Run(t, testscript.Params{Files: scripts, RequireExplicitExec: true, Setup: setUp, Cmds: commands})
}

type sandboxKey struct{}

// story is a script that is running.
type story struct {
	*testscript.TestScript
	sandbox *sandbox
}

var scriptCommands = map[string]func(story, []string){
	"status":      story.status,
	"sh":          story.sh,
	"capture":     story.capture,
	"images":      story.images,
	"paste-rule":  story.pasteRule,
	"run-fix":     story.runFix,
	"after-fix":   story.afterFix,
	"gpu":         story.gpu,
	"conda-forge": story.condaForge,
	"docker-save": story.dockerSave,
}

// status N COMMAND... runs a command that must exit with N.
func (s story) status(args []string) {
	got := 0
	var exit *exec.ExitError
	if err := s.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		s.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		s.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// sh LINE runs a line of shell that must succeed.
func (s story) sh(args []string) { s.shell(args[0]) }

// capture VARIABLE sets the variable to what the last command printed.
func (s story) capture(args []string) { s.Setenv(args[0], strings.TrimSpace(s.ReadFile("stdout"))) }

// images FILE NAME... fails unless cuobjdump finds exactly the named images.
func (s story) images(args []string) {
	got, want := list.Distinct(dumpedImages(s.sandbox.t, s.MkAbs(args[0]))), list.Distinct(args[1:])
	if !slices.Equal(got, want) {
		s.Fatalf("cuobjdump finds %v, want %v", got, want)
	}
}

// paste-rule appends the rules that the last command printed to archc.toml, exactly as printed.
func (s story) pasteRule([]string) {
	rule := s.printed(`(?m)^((?:(?: *archc: )?\[\[rule\]\]\n(?:(?: *archc: )?\w+ = .*\n)+)+)`)
	old, _ := os.ReadFile(s.MkAbs("archc.toml"))
	s.Check(os.WriteFile(s.MkAbs("archc.toml"), append(old, "\n"+rule...), 0o644))
}

// run-fix runs the command in the first fix that the last command printed.
func (s story) runFix([]string) {
	const programs = "archc|rm|env|cargo|cmake|ninja|micromamba|mamba|conda"
	s.shell(s.printed(`(?m)^(?:archc: )?fix: (?:.*?:(?: |\n  ))??((?:` + programs + `) .*)$`))
}

// after-fix LINE runs the command under the first fix, which sets variables, and then a line in the same shell.
func (s story) afterFix(args []string) {
	s.shell(s.printed(`(?m)^fix: .*:\n  ((?:export|unset) .*)$`) + "\n" + args[0])
}

// gpu LINE makes nvidia-smi answer a query with the line, from here on.
func (s story) gpu(args []string) { s.Setenv("PATH", s.sandbox.showGPU(args[0])+":"+s.Getenv("PATH")) }

// conda-forge FOLDER puts a conda client into a folder, and gives it this machine's way to conda-forge.
func (s story) condaForge(args []string) {
	client := tool(s.sandbox.t, "DEV_CONDA")
	s.Check(os.Symlink(client, filepath.Join(s.MkAbs(args[0]), filepath.Base(client))))
	for _, entry := range networkSettings() {
		name, value, _ := strings.Cut(entry, "=")
		s.Setenv(name, value)
	}
}

// docker-save FILE PATH=FILE... writes a Docker image of one layer.
func (s story) dockerSave(args []string) {
	s.sandbox.dockerSave(args[0], s.sandbox.dockerImage(strings.Join(args[1:], " ")))
}

func (s story) shell(line string) { s.Check(s.Exec("bash", "-euo", "pipefail", "-c", line)) }

// printed returns a pattern's first group in what the last command printed.
func (s story) printed(pattern string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(s.ReadFile("stdout") + s.ReadFile("stderr"))
	if match == nil {
		s.Fatalf("nothing printed matches %s", pattern)
	}
	return match[1]
}
