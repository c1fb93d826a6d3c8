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
	"archc/internal/ui"
	"archc/plugins"
)

// Request is a command line of `archc run`.
type Request struct {
	gate.Invocation
	Verify []string
	Record string
	Trace  string
	Named  bool       // --target was given
	Stdout *os.File   // for the build
	Log    ui.Printer // for archc's own warnings and progress
}

// Build is one run.
type Build struct {
	Request
	setup  *buildenv.Build
	steps  []plugins.Step
	python *python.Env // where the command works; may be nil
	memory memory

	// prepare sets these.
	env       buildenv.Environment
	restamped []string // build folders
	journal   string
	start     time.Time

	events []record.Event // what the shims told, once the command has ended
}

// Result is how a run went.
type Result struct {
	Command  process.Status // the build's own
	Status   process.Status // for archc to end with
	Targets  []archdb.Target
	Remote   policy.Remote
	Events   []record.Event
	Decision gate.Decision // zero if the command failed
}

// New reads the command.
func New(s *buildenv.Build, req Request) *Build {
	steps := plugins.Steps(req.Command, req.Dir)
	b := &Build{Request: req, setup: s, steps: steps, python: pythonOf(steps)}
	b.memory = b.recall()
	return b
}

// pythonOf returns the environment of the last step that has one, or else the usual environment.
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
	p := b.setup.Policy
	r := Result{Command: status, Status: status, Targets: p.Targets, Remote: p.Remote, Events: b.events}
	var entries []record.Entry
	if err = b.writeTrace(ctx); err == nil && status.OK() {
		b.pinFolders()
		r.Decision, entries, err = b.judge(ctx)
	}
	b.remember(entries)
	if !r.Decision.OK() {
		r.Status = process.Status{Code: 1}
	}
	if stopped, isStopped := process.Interrupted(ctx); isStopped {
		r.Status, err = stopped, nil
	}
	return r, err
}

// judge decides, and returns the record's entries for what it judged.
func (b *Build) judge(ctx context.Context) (gate.Decision, []record.Entry, error) {
	e, err := b.collect(ctx)
	if err != nil {
		return gate.Decision{}, nil, err
	}
	d := gate.Decide(e)
	wentPastTheShim := slices.ContainsFunc(d.Causes, func(m fix.Problem) bool { return m.ID == gate.PastTheShim })
	stillDoes := b.memory.NeedsCatching && len(b.events) == 0
	b.memory.NeedsCatching = b.CatchNVCC || wentPastTheShim || stillDoes
	if b.Record != "" {
		if err = files.WriteThrough(ctx, b.Record, record.Encode(e.Entries)); err != nil {
			err = fix.Advise("give --record a path that you can write to").Errorf("cannot save the record: %w", err)
		}
	}
	return d, e.Entries, err
}
