package slurm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/compiler/pipeline"
	"archc/internal/list"
	"archc/internal/process"
	"archc/internal/text"
)

// Runner runs each step as a job step of one core.
type Runner struct {
	Allocation
	Terms   Terms
	Scratch string
}

// onNode runs a program, unless the node lacks the folder or has another program of that name. What happens goes into
// files, and so is never mixed with srun's own words. The status comes last: a step without one was lost.
const onNode = `notes=$1 dir=$2 size=$3; shift 3
echo "$SLURMD_NODENAME" >"$notes.node"
echo "$SLURM_STEP_ID" >"$notes.id"
cd "$dir" 2>/dev/null || { echo "the node does not have the folder $dir" >"$notes.refusal"; exit 1; }
[ "$(wc -c <"$(command -v "$1")")" = "$size" ] ||
	{ echo "the node does not have this machine's $1" >"$notes.refusal"; exit 1; }
"$@" >"$notes.out" 2>"$notes.err"
status=$?
times >"$notes.times"
echo $status >"$notes.status"`

// Run returns an error if the step was lost.
func (r Runner) Run(ctx context.Context, c pipeline.Call) (status process.Status, usage process.Usage, err error) {
	if err := r.OutOfSteps(); err != nil {
		return status, usage, err
	}
	dir, errDir := os.Getwd()
	size, errSize := programSize(c)
	if err := errors.Join(errDir, errSize); err != nil {
		return status, usage, err
	}
	notes := filepath.Join(r.Scratch, "step."+rand.Text())
	flags := slices.Clone(r.Terms.StepFlags)
	avoided := list.Distinct(list.Filter(c.Avoid, func(node string) bool { return node != "" }))
	if len(avoided) > 0 && len(avoided) < r.Nodes() {
		flags = append(flags, "--exclude="+strings.Join(avoided, ","))
	}
	args := append([]string{notes, dir, size}, c.Step.Args...)
	status, complaint, err := r.step(ctx, c.Env, flags, onNode, args...)
	note := func(name string) string {
		content, _ := os.ReadFile(notes + "." + name)
		return string(content)
	}
	c.RanOn(text.Printable(strings.TrimSpace(note("node"))))
	if r.Terms.wasLastStep(note("id"), complaint) {
		writeNote(r.note(outOfSteps), nil)
	}
	if err != nil || ctx.Err() != nil {
		return status, usage, err
	}
	var code int
	if _, err := fmt.Sscan(note("status"), &code); err != nil || isSignal(code) {
		return process.Status{}, usage, errors.New(cmp.Or(firstLine(note("refusal")), complaint, "it was killed"))
	}
	_, _ = io.WriteString(c.Stdout, note("out"))
	_, _ = io.WriteString(c.Stderr, note("err"))
	return process.Status{Code: code}, process.Usage{CPU: total(note("times"))}, nil
}

// isSignal reports whether a shell's status says that a signal ended the program. A higher status is the program's
// own, as is the 255 with which ptxas reports an error.
func isSignal(status int) bool {
	const bySignal, lastSignal = 128, 64
	return status > bySignal && status <= bySignal+lastSignal
}

// programSize finds a step's program as a node does: along the plan's PATH.
func programSize(c pipeline.Call) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", `wc -c <"$(command -v "$1")"`, "sh", c.Step.Args[0])
	cmd.Env = c.Env
	size, err := cmd.Output()
	return strings.TrimSpace(string(size)), err
}

// total adds up what the shell's `times` prints, as in "0m1.50s 0m0.25s".
func total(times string) (sum time.Duration) {
	for field := range strings.FieldsSeq(times) {
		d, _ := time.ParseDuration(field)
		sum += d
	}
	return sum
}

// shapesSteps matches the variables by which srun would give a step the whole job's shape.
var shapesSteps = text.Pattern(`^(SLURM_(MEM_PER_|NTASKS|NPROCS|CPUS_PER_|GPUS|TRES_|THREADS_PER_|DISTRIBUTION|HINT|` +
	`CPU_BIND|HOSTFILE|OVERLAP)|SRUN_)`)

// step runs a script on one CPU of one node, and returns srun's first complaint.
func (a Allocation) step(
	ctx context.Context, env, flags []string, script string, args ...string,
) (process.Status, string, error) {
	const grace = 5 * time.Second // for srun to cancel the step
	always := []string{
		"--jobid=" + a.Job, "--job-name=archc", "--nodes=1", "--ntasks=1", "--cpus-per-task=1",
		"--gres=none", "--mpi=none",
		"--mem=0", // all of the job's, and none of it held: the budget counts memory
		"--export=ALL", "--chdir=/", "--input=none", "--quiet", "--quit-on-interrupt",
	}
	cmd := exec.Command(a.srun, slices.Concat(always, flags, []string{"/bin/sh", "-c", script, "sh"}, args)...)
	cmd.Env = slices.DeleteFunc(slices.Clone(env), shapesSteps().MatchString)
	var said bytes.Buffer
	cmd.Stderr = &said
	status, err := process.Run(ctx, cmd, grace)
	complaints := said.String()
	firstError := max(0, strings.Index(complaints, "srun: error"))
	return status, firstLine(complaints[firstError:]), err
}

func firstLine(lines string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(lines), "\n")
	return text.Printable(first)
}
