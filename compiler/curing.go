package compiler

import (
	"slices"

	"archc/compiler/cure"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/list"
	"archc/internal/record"
)

// attemptCuring attempts a line's plans. While that fails in a way for which there are cures, it plans the line again
// with those. If they do not help, the user gets the first errors.
func (c call) attemptCuring(plans []*rewrite.Plan) outcome {
	first := c.attemptAll(tasksFor(plans))
	o := first
	for len(o.cures) > 0 {
		c.cures = slices.Concat(c.cures, o.cures)
		line, err := c.curedLine()
		if err == nil {
			plans, err = c.makePlans(line, c.scratch)
		}
		if err != nil {
			first.held.print()
			return refused(err)
		}
		o = c.attemptAll(tasksFor(plans))
	}
	switch {
	case len(c.cures) == 0:
	case !o.failed():
		c.event.Cures = cure.Told(c.cures, c.event.Sources)
		if !record.RunPrintsWarnings() {
			for _, told := range c.event.Cures {
				say(told.String())
			}
		}
	case o.held != nil:
		first.held.print()
		say(cure.InVain(c.cures, o.held.String()))
		c.event.Uncured = cure.Left(o.held.String())
	}
	return o
}

func (c call) curedLine() (*nvcc.Line, error) {
	flags, err := cure.Flags(c.cures)
	line := c.asked.With(flags...)
	if year := cure.Standard(c.cures); year != "" {
		line = line.Without(nvcc.Standard).With("-std=c++" + year)
	}
	return line, err
}

// mayBeCured reports whether the attempt's line could be run again with a cure.
func (a attempt) mayBeCured() bool {
	line := a.plan.Line
	sources := list.Map(line.Sources(), line.Abs)
	return a.Policy.Cure && len(sources) > 0 && !line.Has(nvcc.Run) && !usesPipe(line) &&
		!slices.ContainsFunc(sources, cure.MayBeProbe)
}

// curesFor returns the cures that a failed attempt calls for.
func (a attempt) curesFor(held *heldOutput) []cure.Cure {
	if !a.mayBeCured() || cure.IsCalledAsProbe() {
		return nil
	}
	line := a.plan.Line
	return cure.Failure{
		Said: held.String(), Standard: line.Last(nvcc.Standard), Tried: a.cures,
		SetsUpHeaders: cure.AnySetsUpHeaders(list.Map(line.Sources(), line.Abs)),
	}.Cures()
}
