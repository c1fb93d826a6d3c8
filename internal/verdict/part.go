package verdict

import (
	"cmp"
	"fmt"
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
	kernels []string      // those kernels, mangled; only where they were looked up
	source  string
	excuse  policy.Rule // that would accept its hollow or missing kernels, if the record has one
	planned bool        // see Finding.Planned

	isMarker   bool // it has no kernel that computes anything
	isEmbedded bool
	isBare     bool // a cubin or PTX text with no container around it
	isSpecific bool // it runs from an image for this GPU alone
	isCovered  bool // the same kernels run from another container

	hollow  []string // kernels that load and do nothing
	isAsked bool     // whoever built it chose that architecture, so those are only a warning
}

func (j judge) part(u unit) part {
	o, img := j.unit(u)
	p := part{outcome: o, isEmbedded: u.Embedded, isBare: u.Bare}
	if p.runs() {
		p.isMarker, p.isSpecific = img.IsMarker(), img.Suffix == archdb.Specific
		p = j.withGaps(p, u, img)
	}
	if p.verdict == Native && p.hollow == nil {
		return p
	}
	if p.holds == nil {
		p.holds = u.Codes()
	}
	if p.reason == EmptyImage {
		p.holds = withKernels(u.Container)
	}
	e := j.entry(u.Container)
	p.source, p.excuse = cmp.Or(e.Source, u.Source()), e.Excuse
	// The build had only PTX to give: the toolkit is too old for the target, or the code is PTX text.
	p.planned = p.reason == AwaitsLink || p.verdict == JIT && (j.Built && u.Bare || slices.Contains(e.JIT, j.target.Arch.Capability))
	if !e.Rules.Allow(j.target.Arch) {
		return p.byRule(j.target)
	}
	return j.asShipped(p, u)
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
	if p.reason == EmptyImage && j.Library.Guarded != nil {
		p.kernels = j.kernelsOf(u.Container)
	}
	switch {
	case (p.reason == EmptyImage || p.reason == NoKernel) && p.kernels != nil && list.Every(p.kernels, isGuarded):
		p.message = fmt.Sprintf("its makers write these kernels for newer GPUs only, so the ops that use them fail on %s", j.target.Arch.Plain())
	case p.reason == PTXOnly && j.Library.JIT:
		p.message = fmt.Sprintf("its makers leave %s to its PTX, which the driver compiles at load", j.target.Arch.Plain())
	default:
		return p
	}
	p.verdict, p.reason = Exempt, AsShipped
	return p
}

// byRule exempts what does not run as it should. No rule makes up for a driver that loads nothing, or for damage.
func (p part) byRule(t archdb.Target) part {
	if p.reason == OldDriver || p.reason == Unreadable {
		return p
	}
	p.hollow = nil
	return p.exempt(ByRule, "a rule exempts it from "+t.Arch.String())
}

// exempt marks code as never used on the target, so that it needs nothing of the driver.
func (p part) exempt(reason Reason, message string) part {
	p.outcome = outcome{verdict: Exempt, reason: reason, message: message}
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
	switch {
	case c.whole != nil:
		return
	case j.Library.Chooses:
		c.parts, c.unseen = j.chosen()
		return
	}
	name := func(i int) {
		p := &c.parts[i]
		if p.kernels == nil {
			p.kernels = j.kernelsOf(j.units[i].Container)
		}
		if p.holds == nil {
			p.holds = j.units[i].Codes()
		}
	}
	left := maxNamedIfAlike
	if slices.ContainsFunc(c.parts, func(p part) bool { return p.verdict != Fail }) {
		left = maxNamed
	}
	for i, p := range c.parts {
		if j.NameAll || p.verdict != Native && p.verdict != JIT && (left > 0 || p.isBare) {
			name(i)
			left--
		}
	}
	j.findAlternatives(c.parts, name)
	// The program picks among the code that it loads itself, as the driver does among a container's images.
	c.parts = slices.DeleteFunc(c.parts, func(p part) bool { return p.isEmbedded && p.isCovered })
	c.unseen = len(j.units) - len(c.parts)
	for i, p := range c.parts {
		if p.verdict == Native && !j.NameAll {
			c.parts[i].kernels = nil
		}
	}
}
