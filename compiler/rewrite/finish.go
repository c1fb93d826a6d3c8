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

// finish turns the images into choices and a line, which changes no more of the original than it must. The draft can
// be changed and finished again, for a plan's Retry.
func (d *draft) finish() *Plan {
	p := *d.plan
	p.host = d.host()
	p.Comparison = d.comparison()

	var onLine []nvcc.Gencode
	for _, r := range p.requests.Images {
		if !slices.Contains(onLine, r.Gencode) {
			onLine = append(onLine, r.Gencode)
			p.Choices = append(p.Choices, d.choiceFor(r))
		}
	}
	fresh := list.Filter(d.images, func(g nvcc.Gencode) bool { return !slices.Contains(onLine, g) })
	for _, g := range fresh {
		p.Choices = append(p.Choices, Choice{Gencode: g, Action: Added, Reason: d.reasons[g]})
	}

	p.Line = d.spell(&p, fresh)
	// nvcc warns of architectures that later toolkits drop; the user did not ask for the added ones.
	if slices.ContainsFunc(p.Gencodes(Added), isDeprecated) && !p.Line.Has(nvcc.NoDeprecated) {
		p.Line = p.Line.With("-" + string(nvcc.NoDeprecated))
	}

	warnings := d.warningsOfDropped()
	if targets := d.cannotUnpack(); len(targets) > 0 {
		p.Line = p.Line.Replace(func(o nvcc.Option) ([]string, bool) {
			return []string{"-compress-mode=speed"}, o.Name == nvcc.CompressMode
		})
		message := fmt.Sprintf("-compress-mode=%s became speed, as the driver of %s cannot unpack its zstd",
			d.Line.Last(nvcc.CompressMode), text.List(targets))
		warnings = append(warnings, fix.Problem{Text: message})
	}
	p.Warnings = append(warnings, p.Warnings...)
	return &p
}

func isDeprecated(g nvcc.Gencode) bool {
	info := g.Virtual.Info()
	return info.Last != 0 && info.Renamed == 0
}

// choiceFor says what becomes of an image that the line asks for.
func (d *draft) choiceFor(r nvcc.Request) Choice {
	c := Choice{Gencode: r.Gencode, Action: Kept, Reason: d.reasons[r.Gencode]}
	switch {
	case !slices.Contains(d.images, r.Gencode):
		c.Action = Dropped
	case !slices.Contains(d.own, r.Gencode):
		c.Action = Added
	case slices.Contains(d.origin.ownDefault, r):
		c.Reason = "the project's default for " + d.origin.variable
	case r.Spelling == nvcc.Default:
		c.Reason = "nvcc's default, as the line names no architecture"
	default:
		c.Reason = "the line asks for it"
	}
	return c
}

// host chooses the architecture for the host side: the one that nvcc would take without archc. Where that one is not
// built, the newest has the most kernels, as most guards ask for a least architecture.
func (d *draft) host() archdb.Arch {
	if own := nvcc.HostOf(d.asked); d.compilesFor(own) || len(d.images) == 0 {
		return own
	}
	return newestVirtual(d.images)
}

// spell adds the fresh images to the line's own flags if that will do, and else writes all the images anew.
func (d *draft) spell(p *Plan, fresh []nvcc.Gencode) *nvcc.Line {
	line := p.addGencodes(d.Line, fresh)
	host := nvcc.HostOf(line.Requests(d.Toolkit, d.Native).Images)
	switch {
	case p.requests.Native, len(d.origin.ownDefault) > 0: // the flags do not name the images
	case len(p.Gencodes(Dropped)) > 0:
	case len(fresh) > 0 && !d.Line.Has(nvcc.Architecture, nvcc.GenerateCode): // a -gencode turns the default off
	case len(fresh) > 0 && d.Line.CompilesToLTO(): // a -gencode cannot stand beside -dlto
	case d.hasSources && host != p.host && len(p.requests.Opaque) == 0: // the host side would move
	default:
		return line
	}
	return p.LineFor(p.Gencodes(Kept, Added))
}

// warningsOfDropped words what the line asked for and cannot have.
func (d *draft) warningsOfDropped() []fix.Problem {
	var parts []string
	if len(d.lacking) > 0 {
		lacking := text.List(slices.Compact(slices.Clone(d.lacking)))
		parts = append(parts, fmt.Sprintf("%s, which %s cannot build", lacking, d.Toolkit))
	}
	if d.plan.ReplacesNative() {
		parts = append(parts, "-arch=native, as no GPU is visible")
	}
	if len(parts) == 0 {
		return nil
	}
	return []fix.Problem{{Text: "dropped " + strings.Join(parts, ", and "), Fix: d.fixForLacking(d.targets)}}
}

// cannotUnpack returns the targets whose driver could not read the compression that the line asks for.
func (d *draft) cannotUnpack() []archdb.Target {
	if mode := d.Line.Last(nvcc.CompressMode); mode == "size" || mode == "balance" {
		return list.Filter(d.Policy.Targets, archdb.Target.LacksZstd)
	}
	return nil
}
