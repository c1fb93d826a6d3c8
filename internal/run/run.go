// Package run is `archc run`: it prepares a build, executes it with the shim in place, collects the evidence of what
// it made, and has package gate decide.
package run

import (
	"context"
	"os"
	"slices"
	"time"

	"archc/archdb"
	"archc/internal/buildenv"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/gate"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/verify"
	"archc/plugins"
)

// Request is a command line of `archc run`.
type Request struct {
	gate.Invocation
	Verify []string
	Record string
	Trace  string
	Named  bool // --target was given
	Stdout *os.File

	Warn     func(fix.Message)
	Progress func(compiled func() []string) (stop func()) // is called for as long as the build runs
}

// Build is one run.
type Build struct {
	Request
	setup  *buildenv.Build
	steps  []plugins.Step
	python *python.Env // that the command works in; may be nil
	memory memory

	env       buildenv.Environment
	restamped []string // build folders
	journal   string
	start     time.Time
	events    []record.Event

	record   record.Lookup
	unserved []string // sources whose own floor exempts nothing, as no copy of them serves a target below it
}

// Result is how a run went.
type Result struct {
	Command  process.Status // the build's own
	Status   process.Status // for archc to end with
	Targets  []archdb.Target
	Remote   policy.Remote
	Events   []record.Event
	Verdicts *verify.Report // nil if there was nothing to judge
	Decision gate.Decision
}

// New reads the command.
func New(s *buildenv.Build, req Request) *Build {
	steps := plugins.Steps(req.Command, req.Dir)
	b := &Build{Request: req, setup: s, steps: steps, python: pythonOf(steps)}
	b.memory = b.recall()
	return b
}

// pythonOf returns the environment that the last step with one works in, else the usual one.
func pythonOf(steps []plugins.Step) *python.Env {
	for _, s := range slices.Backward(steps) {
		if s.Python == "" {
			continue
		}
		if env, err := python.Find(s.Python); err == nil {
			return env
		}
	}
	return buildenv.DefaultPython()
}

// Run builds, and judges the outputs. An error means that archc could not do its part.
func (b *Build) Run(ctx context.Context) (Result, error) {
	cleanUp, err := b.prepare()
	if err != nil {
		return Result{}, err
	}
	defer cleanUp()
	status, err := b.executeKeepingLists(ctx)
	if err != nil {
		return Result{}, err
	}
	r := Result{Command: status, Status: status, Targets: b.setup.Policy.Targets, Remote: b.setup.Policy.Remote, Events: b.events}
	err = b.writeTrace(ctx)
	var entries []record.Entry
	if err == nil && status.OK() {
		b.pinFolders()
		entries, err = b.judge(ctx, &r)
	}
	b.remember(entries)
	if stopped, ok := process.Interrupted(ctx); ok {
		r.Status, err = stopped, nil
	}
	return r, err
}

// judge decides, and returns the record's entries for what it judged.
func (b *Build) judge(ctx context.Context, r *Result) ([]record.Entry, error) {
	evidence, entries, err := b.collect(ctx)
	if err != nil {
		return nil, err
	}
	r.Decision = gate.Decide(evidence)
	b.memory.NeedsCatching = b.CatchNVCC || r.Decision.WentPastTheShim() || b.memory.NeedsCatching && len(b.events) == 0
	if r.Decision.Outcome != gate.NothingToJudge {
		r.Verdicts = evidence.Verdicts
	}
	if !r.Decision.OK() {
		r.Status = process.Status{Code: 1}
	}
	if b.Record == "" {
		return entries, nil
	}
	if err := files.WriteThrough(ctx, b.Record, record.Encode(entries)); err != nil {
		return entries, fix.Advise("give --record a path that you can write to").Errorf("cannot save the record: %w", err)
	}
	return entries, nil
}
