// Package compiler is the shim: it parses a line of nvcc, plans it, executes the plan and checks the output.
package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/launcher"
	"archc/compiler/nvcc"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/compiler/rewrite"
	"archc/compiler/slots"
)

// DisableVariable makes the shim plain nvcc.
const DisableVariable = "ARCHC_DISABLE"

// The shim's own exit statuses.
var (
	statusNo     = process.Status{Code: 1} // the targets cannot be served
	statusBroken = process.Status{Code: 2} // a broken policy, a missing toolkit
)

// Shim is a policy and a toolkit, ready to plan lines.
type Shim struct {
	Policy  *policy.Policy
	Toolkit nvcc.Toolkit
	Exports rewrite.Exports

	launcher launcher.Launcher
	shared   *slots.Budget
	event    record.Event
}

// Parse reads a line in this process's folder and environment.
func Parse(args []string) (*nvcc.Line, error) {
	const maxOptionsFile = 64 << 20
	dir, _ := os.Getwd()
	return nvcc.Parse(args, nvcc.World{Dir: dir, Getenv: os.Getenv, ReadFile: func(path string) ([]byte, error) {
		return files.ReadRegular(path, maxOptionsFile)
	}})
}

// Main acts as nvcc. Where it has nothing to do it becomes the real nvcc, and does not return.
func Main(args []string, order nvcc.Order) process.Status {
	s := &Shim{}
	self, _ := os.Executable()
	line, lineErr := Parse(args)
	pins, err := pinsOf(self, line.Dir)
	disabled, _ := policy.ParseBool(os.Getenv(DisableVariable))
	forCcache := launcher.AskedByCcache(line) && rewrite.Untouched(line.Without(nvcc.NoFatbin)) == ""
	plain := disabled || nvcc.Nested() || lineErr == nil && rewrite.Untouched(line) != "" && !forCcache

	var named string
	if err == nil {
		s.Policy, err = policy.Load(policy.Sources{Pins: pins})
	}
	switch variable := policy.KeyNVCC.Variable(); {
	case err == nil:
		named = s.Policy.NVCC
	case plain: // a question gets nvcc's answer even under a broken policy: a failed probe turns CUDA off
		named = cmp.Or(os.Getenv(variable), pins[variable])
	default:
		return s.fail(statusBroken, err)
	}
	path, err := nvcc.Find(named, order)
	if err != nil {
		return s.fail(statusBroken, err)
	}
	if plain || lineErr != nil || len(s.Policy.Targets) == 0 {
		if !plain && lineErr != nil && len(s.Policy.Targets) > 0 && !errors.Is(lineErr, fs.ErrNotExist) && !errors.Is(lineErr, nvcc.ErrNoValue) {
			s.warn(fmt.Sprintf("no target is added, as the line cannot be read: %v", lineErr))
		}
		return s.fail(statusBroken, process.Exec(path, args, nvcc.Environ(path)))
	}
	if s.Toolkit, err = nvcc.Ask(path); err != nil {
		return s.fail(statusBroken, err)
	}
	s.Exports = rewrite.ParseExports(os.Getenv(rewrite.ExportsVariable) + " " + pins[rewrite.ExportsVariable])
	if s.launcher, err = launcher.Find(s.Policy.Launcher); err != nil {
		return s.fail(statusBroken, err)
	}
	if !forCcache {
		return s.run(process.Watch(), line)
	}
	status, err := s.answerCcache(process.Watch(), line)
	if err != nil {
		return s.fail(status, err)
	}
	return status
}

func (s *Shim) run(ctx context.Context, line *nvcc.Line) process.Status {
	scratch, remove, err := newScratch()
	if err != nil {
		return s.fail(statusBroken, err)
	}
	defer remove()
	s.event = record.Event{Dir: line.Dir, Sources: text.Map(line.Sources(), line.Abs), Outputs: line.Outputs()}
	plans, err := s.Plan(line, scratch)
	if err != nil {
		return s.fail(statusNo, err)
	}
	var status process.Status
	for _, plan := range plans {
		if status, err = s.carryOut(ctx, plan, scratch); err != nil {
			return s.fail(status, err)
		} else if !status.OK() {
			break
		}
	}
	if s.event.Failed = !status.OK(); line.Writes() {
		record.Tell(s.event)
	}
	return status
}

func say(message string) {
	var b strings.Builder
	for _, line := range text.Lines(message) {
		b.WriteString("archc: " + line + "\n")
	}
	_, _ = os.Stderr.WriteString(b.String())
}

func (s *Shim) warn(message string) {
	if !slices.Contains(s.event.Notes, message) {
		s.event.Notes = append(s.event.Notes, message)
		say("warning: " + message)
	}
}

func (s *Shim) fail(status process.Status, err error) process.Status {
	say(err.Error())
	s.event.Failed, s.event.Error = true, err.Error()
	record.Tell(s.event)
	return status
}

// New returns the shim that a build under this policy and environment would meet.
func New(p *policy.Policy) (*Shim, error) {
	path, err := nvcc.Find(p.NVCC, nvcc.HomeFirst)
	if err != nil {
		return nil, err
	}
	if _, err := launcher.Find(p.Launcher); err != nil {
		return nil, err
	}
	toolkit, err := nvcc.Ask(path)
	return &Shim{Policy: p, Toolkit: toolkit, Exports: rewrite.ParseExports(os.Getenv(rewrite.ExportsVariable))}, err
}
