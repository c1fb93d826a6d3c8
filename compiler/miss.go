package compiler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

// When ccache has no result for a line, it starts archc again in front of nvcc. That second process compiles the line
// as ccache gives it, by the route that it would take with no launcher. The two speak through files in the scratch
// folder, as ccache stores whatever is printed.

// missVariable holds the scratch folder, and tells the second process what it is.
const missVariable = "ARCHC_CACHE_MISS"

const (
	missOrderFile  = "miss-order.json"
	missReportFile = "miss-report.json"
)

// missOrder is the part of the policy that says how to run a line.
type missOrder struct {
	Fast       policy.Fast
	Remote     policy.Remote
	Pipeline   bool
	Jobs       int
	Memory     int64
	Threads    int
	Comparison rewrite.Comparison
	Ccache     []string // the user's own CCACHE_ variables
}

type missReport struct {
	record.Event
	Outcome outcome
}

// runCached runs a line through ccache. Only a miss takes a share of the budget.
func (s *Shim) runCached(ctx context.Context, c wholeCall) (outcome, error) {
	p, reportFile := s.Policy, filepath.Join(c.scratch, missReportFile)
	_ = os.Remove(reportFile) // that of an earlier try
	order := missOrder{
		Fast: p.Fast, Remote: p.Remote, Pipeline: p.Pipeline, Jobs: p.Jobs, Memory: p.Memory, Threads: c.threads,
		Comparison: c.plan.Comparison,
		Ccache:     list.Map(list.Filter(os.Environ(), isCcacheVariable), text.EscapeBytes),
	}
	if err := writeJSON(filepath.Join(c.scratch, missOrderFile), order); err != nil {
		return outcome{Status: statusBroken}, err
	}
	cmd, err := s.cachedCommand(c.plan, 1, c.scratch)
	if err != nil {
		return outcome{Status: statusBroken}, err
	}
	// ccache splits its prefix at spaces, which this path to archc cannot have.
	cmd.Env = append(cmd.Env, fmt.Sprintf("CCACHE_PREFIX=/proc/%d/exe", os.Getpid()), missVariable+"="+c.scratch)
	defer s.connect(cmd, c.out)()
	status, err := process.Run(ctx, cmd, grace)
	if err != nil {
		return outcome{Status: statusBroken}, fmt.Errorf("cannot run %s: %w", cmd.Path, err)
	}
	var report missReport
	if readJSON(reportFile, &report) != nil {
		report.Fast = []record.Fast{{Outcome: record.SteppedAside, Why: "the cache had a result of this level"}}
	}
	for _, m := range report.Warnings {
		s.warn(m)
	}
	if report.Refusal != nil {
		return outcome{Status: status}, report.Refusal.Fix.Errorf("%s", report.Refusal.Text)
	}
	for _, did := range report.Fast {
		if status.OK() {
			s.noteFast(c.plan.Line, did)
		}
	}
	s.event.Steps, s.event.Whole = record.Join(s.event.Steps, report.Steps), report.Whole
	report.Outcome.Status = status
	return report.Outcome, nil
}

// IsCacheMiss reports whether this process was started by a shim's ccache, to compile what that does not have.
func IsCacheMiss() bool { return os.Getenv(missVariable) != "" }

// ServeCacheMiss compiles a command, which starts with the real nvcc.
func ServeCacheMiss(command []string) process.Status {
	scratch := os.Getenv(missVariable)
	s := &Shim{isSilent: true}
	o, err := s.serveMiss(process.Watch(), command, scratch)
	if err != nil {
		s.event.Refusal = new(fix.Of(err))
	}
	if errReport := writeJSON(filepath.Join(scratch, missReportFile), missReport{s.event, o}); errReport != nil && err != nil {
		say(err.Error())
	}
	return o.Status
}

func (s *Shim) serveMiss(ctx context.Context, command []string, scratch string) (outcome, error) {
	var o missOrder
	if err := errors.Join(os.Unsetenv(missVariable), readJSON(filepath.Join(scratch, missOrderFile), &o)); err != nil || len(command) == 0 {
		return outcome{Status: statusBroken}, fix.Advise("unset %s", missVariable).Errorf("%s is for archc's own use", missVariable)
	}
	if err := restoreCcacheVariables(list.Map(o.Ccache, text.UnescapeBytes)); err != nil {
		return outcome{Status: statusBroken}, err
	}
	s.Policy = &policy.Policy{Fast: o.Fast, Remote: o.Remote, Pipeline: o.Pipeline, Jobs: o.Jobs, Memory: o.Memory}
	line, errLine := Parse(command[1:])
	if err := errors.Join(errLine, s.findTools(command[0])); err != nil {
		return outcome{Status: statusBroken}, err
	}
	plan := rewrite.AsItIs(line, s.Toolkit, o.Comparison)
	r, graph := s.route(ctx, plan, scratch)
	return s.runOnce(ctx, wholeCall{plan: plan, threads: o.Threads, out: terminal, scratch: scratch}, r, graph)
}

// isCcacheVariable leaves out the one with which ccache turns off any other ccache below it.
func isCcacheVariable(entry string) bool {
	return strings.HasPrefix(entry, "CCACHE_") && !strings.HasPrefix(entry, "CCACHE_DISABLE=")
}

// restoreCcacheVariables takes back what the shim told its own ccache. Another may stand in for gcc, and would start
// archc in front of that.
func restoreCcacheVariables(users []string) error {
	var errs []error
	for _, entry := range list.Filter(os.Environ(), isCcacheVariable) {
		name, _, _ := strings.Cut(entry, "=")
		errs = append(errs, os.Unsetenv(name))
	}
	for _, entry := range users {
		name, value, _ := strings.Cut(entry, "=")
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}
