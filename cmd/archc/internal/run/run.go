// Package run runs a build with the shim in place, and is the gate at its end.
package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"archc/archdb/files"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/setup"
	"archc/compiler/process"
	"archc/compiler/record"
	"archc/plugins/cmake"
	"archc/plugins/project"
	"archc/plugins/python"
)

// Request is a command line of `archc run`.
type Request struct {
	Command    []string
	Flags      []string // archc's own, as typed
	Verify     []string
	Record     string
	Trace      string
	FromSource bool
	Named      bool // --target was given
	Stdout     *os.File
}

// Build is one run.
type Build struct {
	Request
	setup  *setup.Build
	dir    string
	steps  []project.Step
	memory memory
	start  time.Time
	events []record.Event
}

// New reads the command.
func New(s *setup.Build, req Request) *Build {
	dir, _ := os.Getwd()
	b := &Build{Request: req, setup: s, dir: dir, steps: project.Steps(req.Command, dir)}
	if len(b.steps) == 0 {
		b.steps = []project.Step{{Tool: project.Other, Args: req.Command, Dir: dir}}
	}
	b.memory = recall(b.dir, b.Command)
	return b
}

// python returns the environment that the command works in, or nil.
func (b *Build) python() *python.Env {
	for _, s := range slices.Backward(b.steps) {
		if s.Python != "" {
			if env, err := python.Find(s.Python); err == nil {
				return env
			}
		}
	}
	return setup.DefaultPython()
}

func (b *Build) named() []string {
	var names []string
	for _, s := range b.steps {
		names = append(names, s.Named...)
	}
	return names
}

// mayNameArchitectures reports whether a step's project sets its own CMake architectures, or cannot be read.
func mayNameArchitectures(s project.Step) bool {
	return len(s.Named) > 0 && !slices.ContainsFunc(s.Local, files.IsDir) ||
		slices.ContainsFunc(append([]string{s.Dir, s.Source}, s.Local...), cmake.NamesArchitectures)
}

// again writes this command line for a fix, with more flags for archc and for the command.
func (b *Build) again(flags []string, more ...string) string {
	return text.Command(slices.Concat([]string{"archc", "run"}, b.Flags, flags, []string{"--"}, b.Command, more)...)
}

// Run builds, and judges the outputs. An error means that archc could not do its part.
func (b *Build) Run(ctx context.Context, log report.Printer) (*Summary, error) {
	env, err := b.setup.Environment(setup.Options{Torch: b.python().Torch(), FromSource: b.FromSource, Named: b.named(), SpareCMake: slices.ContainsFunc(b.steps, mayNameArchitectures)})
	if err != nil {
		return nil, err
	}
	journal, err := os.CreateTemp("", "archc-journal-")
	if err != nil {
		return nil, fmt.Errorf("%w\nfix: set TMPDIR to a folder that you can write to", err)
	}
	defer func() { _ = os.Remove(journal.Name()) }()
	info, err := journal.Stat()
	if err = cmp.Or(err, journal.Close()); err != nil {
		return nil, err
	}
	b.start = info.ModTime() // by the clock that files get their times from
	if err := b.restamp(log); err != nil {
		return nil, err
	}
	status, err := b.execute(ctx, env, files.Real(journal.Name()), log)
	if err != nil {
		return nil, err
	}
	b.events = record.Journal(journal.Name())
	summary := b.summarise(status)
	if err = b.writeTrace(); status.OK() && err == nil {
		b.pinFolders(env)
		err = b.gate(summary)
	}
	b.remember(summary)
	if stopped, ok := process.Interrupted(ctx); ok {
		summary.Status = stopped
	}
	return summary, err
}

func (b *Build) execute(ctx context.Context, env setup.Environment, journal string, log report.Printer) (process.Status, error) {
	const grace = 10 * time.Second
	// PATH is this process's too, so that a command that is `nvcc` itself meets the shim.
	if err := os.Setenv("PATH", env.Bin()+string(filepath.ListSeparator)+os.Getenv("PATH")); err != nil {
		return process.Status{}, err
	}
	cmd := exec.Command(b.Command[0], b.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, b.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), policy.FileVariable+"="+policy.NoFile, record.JournalVariable+"="+journal)
	for _, v := range env.Variables {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	if report.IsTerminal(os.Stderr) {
		defer b.showProgress(journal, log)()
	}
	status, err := process.Run(ctx, cmd, grace)
	if err != nil {
		return status, fmt.Errorf("cannot start the build: %w\nfix: check the command after --; for shell syntax, write -- sh -c '...'", err)
	}
	if status.Signal != 0 {
		process.Sweep(grace)
	}
	return status, nil
}

// showProgress writes whole lines, as the build shares the terminal.
func (b *Build) showProgress(journal string, log report.Printer) (stop func()) {
	reported := 0
	return report.Every(5*time.Second, func() {
		if sources := compiled(record.Journal(journal)); len(sources) > reported {
			reported = len(sources)
			log.Message(fmt.Sprintf("%s compiled in %s, the last %s", text.Count(reported, "CUDA source"),
				time.Since(b.start).Round(time.Second), text.Printable(filepath.Base(sources[reported-1]))))
		}
	})
}

func compiled(events []record.Event) []string {
	var sources []string
	for _, e := range events {
		if !e.Failed {
			sources = append(sources, e.Sources...)
		}
	}
	return sources
}
