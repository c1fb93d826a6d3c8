package main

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

// launch is a file to judge, and the command that runs its kernels.
type launch struct {
	rule, file string
	command    []string
}

// checkKit prints a row for each launch, and counts the launches that contradict archc.
func checkKit() (wrong int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	if err := os.Chdir(filepath.Dir(self)); err != nil {
		return 0, err
	}
	gpu, target, err := describeGPU()
	if err != nil {
		return 0, err
	}
	var launches []launch
	for _, p := range probesFor(gpu) {
		launches = append(launches, launch{rule: p.rule, file: p.file(), command: []string{"./launch", p.file()}})
	}
	for _, o := range allOps {
		launches = append(launches, launch{rule: o.rule, file: o.library(), command: []string{o.program()}})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RULE\tFILE\tVERDICT\tLAUNCH\t")
	for _, l := range launches {
		result, err := l.check(table, target)
		if err != nil {
			return 0, err
		}
		if result.isWrong() {
			wrong++
		}
	}
	return wrong, table.Flush()
}

// describeGPU prints the GPU, and returns it also as a target. It asks the driver itself, so that the verdicts are for
// the very GPU that the probes get.
func describeGPU() (gpu archdb.Capability, target string, err error) {
	said, status := run([]string{"./launch"})
	fields := strings.SplitN(said, " ", 3) // the capability, the driver's CUDA, and the name
	arch, isArch := archdb.ParseArch(fields[0])
	if status != 0 || !isArch || len(fields) < 3 {
		return 0, "", fmt.Errorf("there is no GPU to launch on, so nothing was checked: %s", text.Printable(said))
	}
	target = arch.String() + "@cuda-" + fields[1]
	fmt.Printf("%s: %s\n\n", text.Printable(fields[2]), target)
	return arch.Capability, target, nil
}

// check asks archc for its verdict, launches the file's kernels, and writes the launch's row.
func (l launch) check(table io.Writer, target string) (agreement, error) {
	answer, _ := run([]string{
		"./archc", "verify", "--json", "--deep", "--policy", os.DevNull, "--target", target, l.file,
	})
	var report struct {
		Files []struct {
			Targets []struct{ Verdict verdict.Verdict }
		}
	}
	if json.Unmarshal([]byte(answer), &report) != nil || len(report.Files) != 1 {
		return "", fmt.Errorf("archc gives no verdict on %s: %s", l.file, text.Printable(answer))
	}
	claim := report.Files[0].Targets[0].Verdict

	const notLoaded = 2 // launch.c's status for a library that it cannot open
	path := strings.TrimSuffix("LD_LIBRARY_PATH=lib:"+filepath.Dir(l.file)+":"+os.Getenv("LD_LIBRARY_PATH"), ":")
	said, status := run(l.command, path)
	if status == notLoaded || status > 125 {
		return "", fmt.Errorf("%s does not start on this machine: %s", l.file, text.Printable(said))
	}
	_, statusWithoutJIT := run(l.command, path, "CUDA_DISABLE_PTX_JIT=1")
	happened := outcomeOf(status == 0, statusWithoutJIT == 0)

	words := string(happened)
	if happened == failed {
		lastLine := said[strings.LastIndex(said, "\n")+1:]
		words += ": " + text.Printable(lastLine)
	}
	result := compare(claim, happened)
	_, err := fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", l.rule, l.file, claim, words, result)
	return result, err
}

// run returns what a program said, and its exit status; -1 if it was killed. The driver's cache is off, so that PTX
// which runs has really been compiled.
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
