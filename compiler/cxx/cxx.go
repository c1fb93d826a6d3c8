// Package cxx is the launcher: archc in front of the C++ compiler, for the sources that never reach nvcc. It becomes
// the compiler at once, unless the line is one that could be cured.
package cxx

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"archc/compiler/cure"
	"archc/compiler/mirror"
	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/ui"
)

// Main runs a compiler with its arguments. An error means that the compiler could not be started.
func Main(compiler string, args []string) (process.Status, error) {
	mirror.DropLaunchersFromPath()
	l := readLine(args)
	isDisabled, _ := policy.ParseBool(os.Getenv(record.DisableVariable))
	if isDisabled || nvcc.Nested() || !l.mayBeCured() {
		return process.Status{}, cannotRun(compiler, process.Exec(compiler, args, os.Environ()))
	}
	ctx := process.Watch()
	first, err := compile(ctx, compiler, args)
	last := first
	var tried []cure.Cure
	if err == nil && first.hasErrors() && isCureOn() && !cure.IsCalledAsProbe() {
		last, tried = l.cure(ctx, compiler, first)
	}
	return l.conclude(first, last, tried), cannotRun(compiler, err)
}

func cannotRun(compiler string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot run %s: %w", compiler, err)
}

// result is how one run of the compiler went.
type result struct {
	status process.Status
	said   []byte // on its stderr
}

func (r result) hasErrors() bool { return r.status.Code != 0 }

// compile holds the compiler's messages back. It still sees a terminal if there is one, and so keeps its colours.
func compile(ctx context.Context, compiler string, args []string) (result, error) {
	const grace = 2 * time.Second
	var said bytes.Buffer
	tap, err := process.NewTap(os.Stderr, &said)
	if err != nil {
		return result{}, err
	}
	cmd := exec.Command(compiler, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, tap.In
	status, err := process.Run(ctx, cmd, grace)
	tap.Close()
	return result{status, said.Bytes()}, err
}

// cure runs a line again for as long as its errors call for more cures.
func (l line) cure(ctx context.Context, compiler string, last result) (result, []cure.Cure) {
	f := cure.Failure{Standard: l.standard, SetsUpHeaders: cure.AnySetsUpHeaders(l.sources)}
	for last.hasErrors() {
		f.Said = string(last.said)
		more := f.Cures()
		all := slices.Concat(f.Tried, more)
		flags, err := cure.Flags(all)
		if len(more) == 0 || err != nil {
			break
		}
		args, standard := l.with(flags, cure.Standard(all))
		next, err := compile(ctx, compiler, args)
		if err != nil {
			break
		}
		last, f.Tried, f.Standard = next, all, standard
	}
	return last, f.Tried
}

// conclude prints the messages that count, and tells of the cures that worked.
func (l line) conclude(first, last result, tried []cure.Cure) process.Status {
	log := ui.To(os.Stderr)
	if len(tried) > 0 && last.hasErrors() {
		_, _ = os.Stderr.Write(first.said)
		log.Message(cure.InVain(tried, string(last.said)))
		record.Tell(record.Event{IsOfLauncher: true, Uncured: cure.Left(string(last.said))})
		return first.status
	}
	_, _ = os.Stderr.Write(last.said)
	if len(tried) == 0 || !last.status.OK() {
		return last.status
	}
	cures := cure.Told(tried, list.Map(l.sources, files.Abs))
	record.Tell(record.Event{IsOfLauncher: true, Cures: cures})
	for _, c := range cures {
		if !record.RunPrintsWarnings() {
			log.Message(c.String())
		}
	}
	return last.status
}

// isCureOn reads the policy of the mirror that this archc is in. A build folder may have kept the launcher.
func isCureOn() bool {
	self, _ := os.Executable()
	var pins policy.Pins
	if m, isInMirror := mirror.Of(self); isInMirror {
		pins, _ = m.Pins()
	}
	p, _, err := mirror.LoadPolicy(pins, policy.Sources{})
	return err == nil && p.Cure
}
