// Package compiler is the shim. For each line of nvcc it resolves the settings, routes the line, plans it, executes
// the plan and checks the output.
package compiler

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"archc/compiler/budget"
	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/record"
	"archc/internal/text"
)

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

	launcher      ccache.Launcher
	optionsDir    string // for edited options files, in place of the cache
	failedOnHost  bool   // the last compile failed in the host's pass, so no other architecture would cure it
	needsPipeline bool   // a kernel has to be left out, which only the pipeline can do
	isSilent      bool   // it keeps its warnings for the shim above it
	savedStdin    string // a file, if a source came that way
	inputs        map[string][]input
	event         record.Event
	routes        []rewrite.Route // those taken so far: several if the line was split or tried again

	// Trials run side by side, and beside the pipeline.
	warning             sync.Mutex
	opening, askingHost sync.Once
	shared              *budget.Budget
	isGCC               bool
}

// New returns the shim for a policy, with the toolkit that a build would take.
func New(p *policy.Policy) (*Shim, error) {
	path, err := nvcc.Find(p.NVCC, nvcc.HomeFirst)
	if err != nil {
		return nil, err
	}
	s := &Shim{Policy: p, Exports: rewrite.ParseExports(os.Getenv(rewrite.ExportsVariable))}
	return s, s.findTools(path)
}

func (s *Shim) findTools(nvccPath string) (err error) {
	if s.Toolkit, err = nvcc.Await(nvccPath); err != nil {
		return err
	}
	s.launcher, err = ccache.Find(s.Policy.Launcher)
	return err
}

// Main acts as nvcc. Where it has nothing to do it becomes the real nvcc, and does not return.
func Main(args []string, order nvcc.Order) process.Status {
	args = withoutMirrorsInRunPaths(args)
	c := caller{order: order}
	c.shim = ownPath()
	if order == nvcc.HomeFirst && !isMirrorsShim(c.shim) {
		c.shim = shimInEffect()
	}
	in, err := resolve(args, c)
	s := &Shim{Policy: in.policy, Exports: in.exports}
	status := statusBroken
	if err == nil {
		status, err = s.serve(args, in)
	}
	s.log(args, err)
	if err != nil {
		s.refuse(err)
	}
	return status
}

// serve takes a line along its route. An error is the shim's own, and comes with the status to end with.
func (s *Shim) serve(args []string, in invocation) (process.Status, error) {
	first := rewrite.Choose(in.facts)
	if _, bypasses := rewrite.Bypass(in.facts); !bypasses {
		for _, warning := range in.policy.Warnings {
			warnNow(warning)
		}
	}
	if first.Reason == rewrite.NoFatbin && in.policyErr == nil {
		if plan, isExported := s.planLoose(in); isExported {
			s.routes = append(s.routes, first)
			return s.runLoose(process.Watch(), plan)
		}
	}
	if first.Way == rewrite.Plain {
		return statusBroken, s.becomeNVCC(args, in, first)
	}
	if err := s.findTools(in.nvcc); err != nil {
		return statusBroken, err
	}
	if first.Reason == rewrite.CcacheAsks {
		s.routes = append(s.routes, first)
		return s.answerCcache(process.Watch(), in.line)
	}
	return s.run(process.Watch(), in.line)
}

// becomeNVCC passes a line on. It returns only if nvcc cannot be started.
func (s *Shim) becomeNVCC(args []string, in invocation, r Route) error {
	line := in.line
	switch r.Reason {
	case rewrite.Unreadable:
		if !errors.Is(in.lineErr, fs.ErrNotExist) && !errors.Is(in.lineErr, nvcc.ErrNoValue) { // nvcc reports those itself
			warnNow(fix.Message{Text: fmt.Sprintf("no target is added, as the line cannot be read: %v", in.lineErr)})
		}
	case rewrite.NoTargets:
		if in.lostPolicy != "" {
			warnNow(fix.Message{
				Text: fmt.Sprintf("no target is added, as the policy %s is gone", text.Printable(in.lostPolicy)),
				Fix:  fix.Advise("put it back, or build through `archc run` with other targets"),
			})
		}
	case rewrite.NoFatbin:
		if outputs := line.LooseOutputs(); outputs != nil && line.Writes() && !rewrite.Is(line) {
			record.Tell(record.Event{Dir: line.Dir, Outputs: outputs, Loose: true, Intermediates: line.Intermediates()})
		}
	case rewrite.NoDeviceCode:
		if line.Has(nvcc.Lib, nvcc.NoDeviceLink) && line.Writes() && len(line.Outputs()) > 0 {
			record.Tell(record.Event{Dir: line.Dir, Outputs: line.Outputs()})
		}
	case rewrite.Probe:
		args = s.answeringNative(args, in)
	}
	_ = appendToLog(logLine(time.Now(), []rewrite.Route{r}, line.Dir, args)) // a warning would change a probe's answer
	return process.Exec(in.nvcc, args, nvcc.Environ(in.nvcc))
}

func (s *Shim) run(ctx context.Context, line *nvcc.Line) (process.Status, error) {
	s.event = record.Event{Dir: line.Dir, Sources: list.Map(line.Sources(), line.Abs), Outputs: line.Outputs(), Intermediates: line.Intermediates()}
	if s.keepsOutput(line) {
		s.stamp(line)
		return process.Status{}, nil
	}
	if line.Compiles() && line.Writes() {
		err := s.CheckRemote(ctx)
		if stopped, ok := process.Interrupted(ctx); ok {
			return stopped, nil
		}
		if err != nil {
			return statusBroken, err
		}
	}
	scratch, remove, err := newScratch(filepath.Base(list.FirstOr(line.Outputs(), "")), s.Policy.Remote)
	if err != nil {
		return statusBroken, err
	}
	defer remove()
	if err := s.saveStdin(ctx, line, scratch); err != nil {
		return statusBroken, fmt.Errorf("cannot read the source from standard input: %w", err)
	}
	plans, err := s.plan(ctx, line, scratch)
	if err != nil {
		return statusNo, err
	}
	if variable := plans[0].UnreadDefault; variable != "" && os.Getenv(record.MayRestartVariable) != "" {
		s.event.WantsUnset = variable
		return statusNo, fmt.Errorf("the project computes its own %s, so `archc run` will start again without that", variable)
	}
	s.recordPrebuilt(line)
	status, err := s.carryOutAll(ctx, plans, scratch)
	if err != nil {
		return status, err
	}
	s.event.Failed = !status.OK()
	if status.OK() {
		s.stamp(line)
	}
	if line.Writes() {
		record.Tell(s.event)
	} else if len(s.event.Warnings) > 0 { // as in the dry run of an sccache, which hides them
		record.Tell(record.Event{Dir: line.Dir, Warnings: s.event.Warnings, Shown: s.event.Shown})
	}
	return status, nil
}
