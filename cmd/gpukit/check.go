package main

// This file launches the kit's probes on this machine's first GPU, and prints archc's verdict beside what happened.
// It exits 0 if they agree, 1 if not, and 2 if it could not find out.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"archc/archdb"
	"archc/internal/text"
	"archc/internal/verdict"
)

func checkKit() {
	wrong, err := check()
	if err != nil {
		fmt.Fprintln(os.Stderr, "check:", err)
		os.Exit(2)
	}
	if wrong > 0 {
		fmt.Printf("not ok: %s wrong\n", text.Count(wrong, "verdict"))
		os.Exit(1)
	}
	fmt.Println("ok: no launch contradicts archc")
}

// trial is a file to judge, and the command that runs its kernels.
type trial struct {
	rule, file string
	command    []string
}

func check() (wrong int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	if err := os.Chdir(filepath.Dir(self)); err != nil {
		return 0, err
	}
	gpu, target, err := describe()
	if err != nil {
		return 0, err
	}
	var trials []trial
	for _, p := range For(gpu) {
		trials = append(trials, trial{p.Rule, p.File(), []string{"./launch", p.File()}})
	}
	for _, ops := range AllOps {
		trials = append(trials, trial{ops.Rule, ops.Library(), []string{ops.Program()}})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RULE\tFILE\tVERDICT\tLAUNCH\t")
	for _, t := range trials {
		agreement, err := t.try(table, target)
		if err != nil {
			return 0, err
		}
		if agreement.IsWrong() {
			wrong++
		}
	}
	return wrong, table.Flush()
}

// describe asks the driver itself, so that the verdicts are for the very GPU that the probes get.
func describe() (gpu archdb.Capability, target string, err error) {
	said, status := run([]string{"./launch"})
	fields := strings.SplitN(said, " ", 3)
	arch, isArch := archdb.ParseArch(fields[0])
	if status != 0 || !isArch || len(fields) < 3 {
		return 0, "", fmt.Errorf("there is no GPU to launch on, so nothing was checked: %s", text.Printable(said))
	}
	target = arch.String() + "@cuda-" + fields[1]
	fmt.Printf("%s: %s\n\n", text.Printable(fields[2]), target)
	return arch.Capability, target, nil
}

func (t trial) try(table io.Writer, target string) (Agreement, error) {
	const notLoaded = 2
	answer, _ := run([]string{"./archc", "verify", "--json", "--deep", "--policy", os.DevNull, "--target", target, t.file})
	var verdicts struct {
		Files []struct {
			Targets []struct{ Verdict verdict.Verdict }
		}
	}
	if json.Unmarshal([]byte(answer), &verdicts) != nil || len(verdicts.Files) != 1 {
		return "", fmt.Errorf("archc gives no verdict on %s: %s", t.file, text.Printable(answer))
	}
	verdict := verdicts.Files[0].Targets[0].Verdict
	path := "LD_LIBRARY_PATH=" + strings.TrimSuffix("lib:"+filepath.Dir(t.file)+":"+os.Getenv("LD_LIBRARY_PATH"), ":")
	said, status := run(t.command, path)
	if status == notLoaded || status > 125 {
		return "", fmt.Errorf("%s does not start on this machine: %s", t.file, text.Printable(said))
	}
	_, withoutJIT := run(t.command, path, "CUDA_DISABLE_PTX_JIT=1")
	outcome := OutcomeOf(status == 0, withoutJIT == 0)
	words := string(outcome)
	if outcome == DidNotRun {
		words += ": " + text.Printable(said[strings.LastIndex(said, "\n")+1:])
	}
	agreement := Compare(verdict, outcome)
	_, err := fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.rule, t.file, verdict, words, agreement)
	return agreement, err
}

// run returns what a program said, and its exit status; -1 if it was killed. No cache may stand in for a compile.
func run(args []string, env ...string) (said string, status int) {
	const cannotStart = 127
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = slices.Concat(os.Environ(), []string{"CUDA_CACHE_DISABLE=1"}, env)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err.Error(), cannotStart
	}
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}
