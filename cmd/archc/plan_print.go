package main

import (
	"fmt"
	"maps"
	"slices"

	"archc/archdb"
	"archc/compiler"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/text"
	"archc/internal/ui"
)

// Plan is the answer of `archc plan`. Where the line is split, the top level is its last call.
type Plan struct {
	Schema  int         `json:"schema"`
	NVCC    string      `json:"nvcc"`
	Toolkit archdb.CUDA `json:"toolkit"`
	Targets []string    `json:"targets"`
	Call
	Before []Call `json:"before,omitempty"`
}

// Call is one call of the real nvcc.
type Call struct {
	Route     string            `json:"route"`
	Reason    string            `json:"reason"` // for the route
	Why       string            `json:"why"`    // the same in words
	Changed   bool              `json:"changed"`
	Unchanged string            `json:"unchanged,omitempty"`
	Args      []string          `json:"args"`
	Env       map[string]string `json:"env,omitempty"`
	Files     map[string]string `json:"options_files,omitempty"`
	Images    []ImageChoice     `json:"images"`
	Exempt    []string          `json:"exempt,omitempty"`
	Warnings  []string          `json:"warnings,omitempty"`
}

// ImageChoice is what happens to one image.
type ImageChoice struct {
	Name   archdb.Code    `json:"name"`
	From   archdb.Code    `json:"from"`
	Action rewrite.Action `json:"action"`
	Reason string         `json:"reason"`
}

// PlanOf converts what the shim would do.
func PlanOf(x compiler.Explanation) Plan {
	dir, _ := files.PeekCache(compiler.OptionsFolder) // where it would put edited options files
	var calls []Call
	for i, plan := range x.Plans {
		c, route := plan.Line.Command(dir), x.Routes[i]
		call := Call{
			Route: string(route.Way), Reason: string(route.Reason), Why: route.Why,
			Changed:   len(x.Plans) > 1 || len(c.Env) > 0 || !slices.Equal(c.Args, plan.Asked.Command(dir).Args),
			Unchanged: plan.Unchanged, Args: append([]string{}, c.Args...), Env: c.Env, Files: c.Files,
			Images: []ImageChoice{}, Exempt: text.Strings(plan.Exempt), Warnings: text.Strings(plan.Messages),
		}
		for _, choice := range plan.Choices {
			call.Images = append(call.Images, ImageChoice{choice.Image(), choice.Virtual.As(archdb.PTX), choice.Action, choice.Reason})
		}
		slices.SortStableFunc(call.Images, func(a, b ImageChoice) int { return a.Name.Compare(b.Name) })
		calls = append(calls, call)
	}
	last := len(calls) - 1
	return Plan{ui.Schema, x.Toolkit.NVCC, x.Toolkit.Version, text.Strings(x.Targets), calls[last], calls[:last]}
}

var actionStyles = map[rewrite.Action]ui.Style{rewrite.Added: ui.Green, rewrite.Dropped: ui.Red}

// printPlan writes what happens to each image and why, then the route and the command.
func printPlan(p ui.Printer, plan Plan) {
	for i, call := range append(slices.Clone(plan.Before), plan.Call) {
		if i > 0 {
			p.Line("")
		}
		if call.Unchanged != "" {
			p.Line("unchanged: " + call.Unchanged)
		}
		var rows [][]ui.Cell
		for _, image := range call.Images {
			rows = append(rows, []ui.Cell{actionStyles[image.Action].Cell(string(image.Action)), {Text: image.Name.String()}, {Text: image.Reason}})
		}
		for _, target := range call.Exempt {
			rows = append(rows, ui.Plain.Row("exempt", target, "a rule leaves it out"))
		}
		p.Table("", rows)
		for _, warning := range call.Warnings {
			for _, line := range text.Lines("warning: " + warning) {
				p.Line(line)
			}
		}
		route := fmt.Sprintf("route: %s (%s)", call.Route, call.Reason)
		if call.Why != call.Unchanged {
			route += ": " + call.Why
		}
		p.Line(route)
		variables := ""
		for _, name := range slices.Sorted(maps.Keys(call.Env)) {
			variables += name + "=" + text.Quote(call.Env[name]) + " "
		}
		p.Line(variables + text.Command(append([]string{plan.NVCC}, call.Args...)...))
	}
}
