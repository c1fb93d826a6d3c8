package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// finish turns the images into choices and a line, which changes no more of the original than it must.
func (d *draft) finish() *Plan {
	p := *d.plan
	fresh := d.choose(&p)
	p.host, p.Comparison = d.host(), d.comparison()
	p.Line = d.spell(&p, fresh)
	// nvcc warns of architectures that later toolkits drop; the user did not ask for these.
	deprecated := func(g nvcc.Gencode) bool { return g.Virtual.Info().Last != 0 && g.Virtual.Info().Renamed == 0 }
	if slices.ContainsFunc(p.Gencodes(Added), deprecated) && !p.Line.Has(nvcc.NoDeprecated) {
		p.Line = p.Line.With("-" + string(nvcc.NoDeprecated))
	}
	messages := d.impossible()
	if d.avoidsZstd() {
		p.Line = p.Line.Replace(func(o nvcc.Option) ([]string, bool) {
			return []string{"-compress-mode=speed"}, o.Name == nvcc.CompressMode
		})
		messages = append(messages, fix.Message{Text: fmt.Sprintf("-compress-mode=%s became speed, as the driver of %s cannot unpack its zstd",
			d.Line.Last(nvcc.CompressMode), text.List(list.Filter(d.Policy.Targets, archdb.Target.LacksZstd)))})
	}
	p.Messages = append(messages, p.Messages...)
	return &p
}

// choose gives the plan a choice for each image, and returns those that are not on the line yet.
func (d *draft) choose(p *Plan) (fresh []nvcc.Gencode) {
	isChosen := func(g nvcc.Gencode) bool {
		return slices.ContainsFunc(p.Choices, func(c Choice) bool { return c.Gencode == g })
	}
	for _, r := range p.requests.Images {
		choice := Choice{r.Gencode, Kept, "the line asks for it"}
		switch {
		case isChosen(r.Gencode):
			continue
		case !slices.Contains(d.images, r.Gencode):
			choice.Action, choice.Reason = Dropped, d.reasons[r.Gencode]
		case !slices.Contains(d.own, r.Gencode):
			choice.Action, choice.Reason = Added, d.reasons[r.Gencode]
		case slices.Contains(d.origin.ownDefault, r):
			choice.Reason = "the project's default for " + d.origin.variable
		case r.Spelling == nvcc.Default:
			choice.Reason = "nvcc's default, as the line names no architecture"
		}
		p.Choices = append(p.Choices, choice)
	}
	for _, g := range d.images {
		if !isChosen(g) {
			p.Choices, fresh = append(p.Choices, Choice{g, Added, d.reasons[g]}), append(fresh, g)
		}
	}
	return fresh
}

// host chooses the architecture for the host side: the one that nvcc would take without archc. Where that is gone,
// the newest has the most kernels, as most guards ask for a least architecture.
func (d *draft) host() archdb.Arch {
	if own := nvcc.HostOf(d.asked); d.builds(own) || len(d.images) == 0 {
		return own
	}
	return slices.MaxFunc(d.images, func(a, b nvcc.Gencode) int { return a.Virtual.Compare(b.Virtual) }).Virtual
}

func (d *draft) builds(virtual archdb.Arch) bool {
	return slices.ContainsFunc(d.images, func(g nvcc.Gencode) bool { return g.Virtual == virtual })
}

// spell puts the fresh images around the line's own flags if that will do, and else writes all of them anew.
func (d *draft) spell(p *Plan, fresh []nvcc.Gencode) *nvcc.Line {
	line := p.around(d.Line, fresh)
	compiles := len(d.Line.Sources()) > 0
	// A first -gencode turns the default off, and cannot stand beside -dlto on a compile.
	implicit := !d.Line.Has(nvcc.Architecture, nvcc.GenerateCode) || d.Line.Has(nvcc.LinkTimeOpt) && compiles
	movesHost := compiles && nvcc.HostOf(line.Requests(d.Toolkit, d.Native).Images) != p.host && p.requests.Opaque == nil
	if p.requests.Native || len(d.origin.ownDefault) > 0 || p.Gencodes(Dropped) != nil || implicit && fresh != nil || movesHost {
		return p.For(p.Gencodes(Kept, Added))
	}
	return line
}

// impossible words what the line asked for and cannot have.
func (d *draft) impossible() []fix.Message {
	var parts []string
	if d.lacking != nil {
		parts = append(parts, fmt.Sprintf("%s, which %s cannot build", text.List(slices.Compact(slices.Clone(d.lacking))), d.Toolkit))
	}
	if d.plan.ReplacesNative() {
		parts = append(parts, "-arch=native, as no GPU is visible")
	}
	if parts == nil {
		return nil
	}
	m := fix.Message{Text: "dropped " + strings.Join(parts, ", and ")}
	if wanted := d.lackingFor(d.targets); wanted != nil {
		m.Fix = toolkitForNewest(wanted)
	}
	return []fix.Message{m}
}

// avoidsZstd reports whether the line asks for a compression that a target's driver could not unpack.
func (d *draft) avoidsZstd() bool {
	mode := d.Line.Last(nvcc.CompressMode)
	return (mode == "size" || mode == "balance") && slices.ContainsFunc(d.Policy.Targets, archdb.Target.LacksZstd)
}
