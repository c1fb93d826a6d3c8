package verdict

import (
	"cmp"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
)

// part is what becomes of one container on a target.
type part struct {
	outcome
	holds   []archdb.Code // the images that have the kernels in question
	kernels []string      // the kernels in question, mangled; only where they were looked up
	source  string
	excuse  *policy.Rule // that would accept its hollow or missing kernels, if the record has one
	planned bool         // see Finding.Planned

	// withoutFloor is the part as it would be but for its source's own floor, where only that floor exempts it.
	withoutFloor *part

	isMarker   bool // it has no kernel that computes anything
	isEmbedded bool // it lies among a program's data, and the program loads it itself
	isBare     bool // it is a cubin or PTX text with no container around it
	isSpecific bool // it runs from an image for this GPU alone
	isCovered  bool // the same kernels run from another container

	trapping []string // kernels that only trap, whatever the other images have
	hollow   []string // kernels that load and do nothing
	accepted []string // kernels that are hollow or missing, as a rule allows
	loaded   outcome  // of the image, before any kernel was found to be missing from it
	isAsked  bool     // whoever built it chose that architecture, so hollow kernels are only a warning
}

func (j judge) part(u unit) part {
	o, img := j.unit(u)
	p := part{outcome: o, isEmbedded: u.Embedded, isBare: u.Bare}
	if p.runs() {
		p.isMarker = img.IsMarker()
		p.isSpecific = img.Suffix == archdb.Specific
		p = j.withGaps(p, u, img)
		if j.mindsHollow() {
			p.trapping = img.Trapping()
		}
	}
	switch {
	case p.verdict == Native && len(p.hollow)+len(p.accepted) == 0:
		return p
	case p.reason == EmptyImage:
		p.holds = withKernels(u.Container)
	case len(p.holds) == 0:
		p.holds = u.Codes()
	}
	return j.withRecord(p, u)
}

// withRecord adds what the build noted of a part that is not simply native.
func (j judge) withRecord(p part, u unit) part {
	e, arch := j.entry(u.Container), j.target.Arch
	p.source = cmp.Or(e.Source, u.Source())
	if e.Excuse.AllowHollow {
		p.excuse = new(e.Excuse)
	}
	isPTXText := j.Built && u.Bare
	hadOnlyPTX := isPTXText || slices.Contains(e.JIT, arch.Capability) // the toolkit was too old for the target
	p.planned = p.reason == AwaitsLink
	if p.verdict == JIT && hadOnlyPTX {
		p.planned = true
	}
	if e.Rules.Allow(arch) {
		return j.asShipped(p, u)
	}
	exempt := p.byRule(j.target)
	if written := list.Filter(e.Rules, func(r policy.Rule) bool { return !r.Implied }); written.Allow(arch) {
		exempt.withoutFloor = new(j.asShipped(p, u))
	}
	return exempt
}

// withKernels lists a container's images but the empty ones.
func withKernels(c *fatbin.Container) []archdb.Code {
	var codes []archdb.Code
	for _, img := range c.Readable() {
		if img.Large() {
			codes = append(codes, img.Code)
		} else if contents, err := img.Contents(); err == nil && len(contents.Kernels) > 0 {
			codes = append(codes, img.Code)
		}
	}
	return codes
}

// asShipped exempts a gap that the database knows the library's makers to have chosen.
func (j judge) asShipped(p part, u unit) part {
	isGuarded := func(kernel string) bool {
		return slices.ContainsFunc(j.Library.Guarded, func(name string) bool { return strings.Contains(kernel, name) })
	}
	if p.reason == EmptyImage && len(j.Library.Guarded) > 0 {
		p.kernels = j.kernelsOf(u.Container)
	}
	var format string
	switch lacksKernels := p.reason == EmptyImage || p.reason == NoKernel; {
	case lacksKernels && len(p.kernels) > 0 && list.Every(p.kernels, isGuarded):
		format = "its makers write these kernels for newer GPUs only, so the ops that use them fail on %s"
	case p.reason == PTXOnly && j.Library.JIT:
		format = "its makers leave %s to its PTX, which the driver compiles at load"
	default:
		return p
	}
	p.outcome = p.turn(Exempt, AsShipped, sayingOf(j.target.Arch.Plain(), format))
	return p
}

// byRule exempts what does not run as it should. No rule makes up for a driver that loads nothing, or for damage.
func (p part) byRule(t archdb.Target) part {
	if p.reason == OldDriver || p.reason == Unreadable {
		return p
	}
	p.hollow = nil
	return p.exempt(ByRule, sayingOf(t.Arch, "a rule exempts it from %s"))
}

// exempt marks code as never used on the target, so that it needs nothing of the driver.
func (p part) exempt(reason Reason, wording Wording) part {
	p.outcome = outcome{verdict: Exempt, reason: reason, wording: wording}
	return p
}

// fallsShort reports whether the container does less than run natively, with nothing to excuse it so far.
func (p part) fallsShort() bool { return p.verdict != Native && p.verdict != Exempt }

// How many containers are unpacked only to name their kernels.
const (
	maxNamed        = 64
	maxNamedIfAlike = 4 // where none runs
)

// complete adds to a column what takes all of the file's containers to know.
func (j judge) complete(c *column) {
	if c.whole != nil {
		return
	}
	j.nameGaps(c.parts)
	j.findAlternatives(c.parts, false)
	j.findAlternatives(c.parts, true)
	// The program picks among the code that it loads itself, as the driver does among a container's images.
	c.parts = slices.DeleteFunc(c.parts, func(p part) bool { return p.isEmbedded && p.isCovered })
	c.unseen = len(j.units) - len(c.parts)
	for i, p := range c.parts {
		if p.verdict == Native && !j.NameAll {
			c.parts[i].kernels = nil
		}
	}
	j.addLibraries(c)
}

// nameGaps looks up the kernels of the first parts that do not run. Each part is at the index of its unit.
func (j judge) nameGaps(parts []part) {
	left := maxNamed
	if list.Every(parts, func(p part) bool { return p.verdict == Fail }) {
		left = maxNamedIfAlike
	}
	for i, p := range parts {
		isAffordable := left > 0 || p.isBare
		isWanted := !p.runs() && isAffordable
		if isWanted || j.NameAll {
			j.nameKernels(&parts[i], j.units[i])
			left--
		}
	}
}

func (j judge) nameKernels(p *part, u unit) {
	if len(p.kernels) == 0 {
		p.kernels = j.kernelsOf(u.Container)
	}
	if len(p.holds) == 0 {
		p.holds = u.Codes()
	}
}
