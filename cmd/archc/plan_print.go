package main

import (
	"fmt"
	"maps"
	"slices"

	"archc/archdb"
	"archc/compiler"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
)

// planAnswer is the answer of `archc plan`. Where the line is split, the top level is its last call.
type planAnswer struct {
	Schema  int         `json:"schema"`
	NVCC    string      `json:"nvcc"`
	Toolkit archdb.CUDA `json:"toolkit"`
	Targets []string    `json:"targets"`
	plannedCall
	Before []plannedCall `json:"before,omitempty"`
}

// plannedCall is one call of the real nvcc.
type plannedCall struct {
	Route     rewrite.Way         `json:"route"`
	Reason    rewrite.RouteReason `json:"reason"` // for the route
	Why       string              `json:"why"`    // the reason in words
	Changed   bool                `json:"changed"`
	Unchanged string              `json:"unchanged,omitempty"`
	Args      []string            `json:"args"`
	Env       map[string]string   `json:"env,omitempty"`
	Files     map[string]string   `json:"options_files,omitempty"`
	Images    []plannedImage      `json:"images"`
	Exempt    []string            `json:"exempt,omitempty"`
	Warnings  []string            `json:"warnings,omitempty"`
}

// plannedImage is what happens to one image.
type plannedImage struct {
	Name   archdb.Code    `json:"name"`
	From   archdb.Code    `json:"from"`
	Action rewrite.Action `json:"action"`
	Reason string         `json:"reason"`
}

func planAnswerOf(x compiler.Explanation) planAnswer {
	dir, _ := files.PeekCache(compiler.OptionsFolder) // where the shim would put edited options files
	var calls []plannedCall
	for i, plan := range x.Plans {
		route := x.Routes[i]
		command := plan.Line.Command(dir)
		hasOtherArgs := !slices.Equal(command.Args, plan.Asked.Command(dir).Args)
		images := list.Map(plan.Choices, func(c rewrite.Choice) plannedImage {
			return plannedImage{Name: c.Image(), From: c.Virtual.As(archdb.PTX), Action: c.Action, Reason: c.Reason}
		})
		slices.SortStableFunc(images, func(a, b plannedImage) int { return a.Name.Compare(b.Name) })
		calls = append(calls, plannedCall{
			Route: route.Way, Reason: route.Reason, Why: route.Why,
			Changed: len(x.Plans) > 1 || len(command.Env) > 0 || hasOtherArgs, Unchanged: plan.Unchanged,
			Args: append([]string{}, command.Args...), Env: command.Env, Files: command.Files,
			Images: images, Exempt: text.Strings(plan.Exempt), Warnings: text.Strings(plan.Warnings),
		})
	}
	last := len(calls) - 1
	return planAnswer{
		Schema: ui.Schema, NVCC: x.Toolkit.NVCC, Toolkit: x.Toolkit.Version, Targets: text.Strings(x.Targets),
		plannedCall: calls[last], Before: calls[:last],
	}
}

func printPlan(p ui.Printer, plan planAnswer) {
	for _, call := range plan.Before {
		printPlannedCall(p, plan.NVCC, call)
		p.Line("")
	}
	printPlannedCall(p, plan.NVCC, plan.plannedCall)
}

var actionStyles = map[rewrite.Action]ui.Style{rewrite.Added: ui.Green, rewrite.Dropped: ui.Red}

// printPlannedCall writes what happens to each image and why, then the route and the command.
func printPlannedCall(p ui.Printer, nvcc string, call plannedCall) {
	if call.Unchanged != "" {
		p.Line("unchanged: " + call.Unchanged)
	}
	var rows [][]ui.Cell
	for _, image := range call.Images {
		row := ui.Plain.Row(string(image.Action), image.Name.String(), image.Reason)
		row[0].Style = actionStyles[image.Action]
		rows = append(rows, row)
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
	if call.Why != call.Unchanged { // else it has been printed
		route += ": " + call.Why
	}
	p.Line(route)
	variables := ""
	for _, name := range slices.Sorted(maps.Keys(call.Env)) {
		variables += name + "=" + text.Quote(call.Env[name]) + " "
	}
	p.Line(variables + text.Command(append([]string{nvcc}, call.Args...)...))
}
