package report

import (
	"maps"
	"slices"

	"archc/archdb"
	"archc/archdb/text"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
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

// PlanOf converts plans, whose edited options files would go under dir.
func PlanOf(plans []*rewrite.Plan, toolkit nvcc.Toolkit, targets []archdb.Target, dir string) Plan {
	var calls []Call
	for _, plan := range plans {
		c := plan.Line.Command(dir)
		call := Call{
			Changed:   len(plans) > 1 || len(c.Env) > 0 || !slices.Equal(c.Args, plan.Asked.Command(dir).Args),
			Unchanged: plan.Unchanged, Args: append([]string{}, c.Args...), Env: c.Env, Files: c.Files,
			Images: []ImageChoice{}, Exempt: text.Strings(plan.Exempt), Warnings: plan.Warnings,
		}
		for _, choice := range plan.Choices {
			call.Images = append(call.Images, ImageChoice{choice.Image(), choice.Virtual.As(archdb.PTX), choice.Action, choice.Reason})
		}
		slices.SortStableFunc(call.Images, func(a, b ImageChoice) int { return a.Name.Compare(b.Name) })
		calls = append(calls, call)
	}
	return Plan{Schema, toolkit.NVCC, toolkit.Version, text.Strings(targets), calls[len(calls)-1], calls[:len(calls)-1]}
}

var actionStyles = map[rewrite.Action]style{rewrite.Added: green, rewrite.Dropped: red}

// Plan writes what happens to each image and why, then the command.
func (p Printer) Plan(plan Plan) {
	for i, call := range append(slices.Clone(plan.Before), plan.Call) {
		if i > 0 {
			p.Line("")
		}
		if call.Unchanged != "" {
			p.Line("unchanged: " + call.Unchanged)
		}
		var rows [][]cell
		for _, image := range call.Images {
			rows = append(rows, []cell{{string(image.Action), actionStyles[image.Action]}, {text: image.Name.String()}, {text: image.Reason}})
		}
		for _, target := range call.Exempt {
			rows = append(rows, cells(plain, "exempt", target, "a rule leaves it out"))
		}
		p.table("", rows)
		for _, warning := range call.Warnings {
			for _, line := range text.Lines("warning: " + warning) {
				p.Line(line)
			}
		}
		variables := ""
		for _, name := range slices.Sorted(maps.Keys(call.Env)) {
			variables += name + "=" + text.Quote(call.Env[name]) + " "
		}
		p.Line(variables + text.Command(append([]string{plan.NVCC}, call.Args...)...))
	}
}
