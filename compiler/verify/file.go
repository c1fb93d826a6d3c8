package verify

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/list"
	"archc/archdb/text"
	"archc/compiler/fatbin"
	"archc/compiler/record"
)

// Result is the verdicts on one file. It holds nothing of the file, which can be closed.
type Result struct {
	Findings   []Finding // one for each target; none if the file is host-only
	Warnings   []Warning
	Toolkits   []archdb.CUDA
	LinksTorch bool
	Found      []Expected
}

// Judge gives a file's verdict on each target.
func Judge(f *fatbin.File, targets []archdb.Target, o Options) Result {
	r := Result{LinksTorch: slices.ContainsFunc(f.Needs, isTorch)}
	j := judge{Options: o, file: f, entries: map[*fatbin.Container]record.Entry{}, found: map[*fatbin.Container]gaps{}}
	if !o.Library.Chooses {
		j.units = units(f)
	}
	if f.Damage == nil && len(j.units) == 0 && (!o.Library.Chooses || !f.HoldsCode()) {
		return r
	}
	for _, t := range targets {
		j.target = t
		r.Findings = append(r.Findings, j.finding())
		if r.Findings[len(r.Findings)-1].Verdict != NA {
			r.Found = append(r.Found, j.expected()...)
		}
	}
	for _, u := range j.units {
		if v := u.Toolkit(); v != 0 && !slices.Contains(r.Toolkits, v) {
			r.Toolkits = append(r.Toolkits, v)
		}
	}
	slices.Sort(r.Toolkits)
	r.Warnings = j.warnings(targets, r.Findings)
	return r
}

// All gives one verdict to every target, for a fault that does not depend on the GPU.
func All(targets []archdb.Target, f Finding) []Finding {
	findings := make([]Finding, len(targets))
	for i, t := range targets {
		findings[i] = f
		findings[i].Target = t
	}
	return findings
}

// CannotRead is the finding on what could not be read.
func CannotRead(err error) Finding {
	return Finding{Verdict: Unknown, Reason: Unreadable, Message: err.Error()}.WithRemedy(getItAgain)
}

type judge struct {
	Options
	file    *fatbin.File
	units   []unit
	target  archdb.Target
	entries map[*fatbin.Container]record.Entry
	found   map[*fatbin.Container]gaps
}

// entry hashes a container only when asked, and only if there is a record.
func (j judge) entry(c *fatbin.Container) record.Entry {
	e, known := j.entries[c]
	if !known && j.Record != nil {
		if hash, err := c.Hash(); err == nil {
			e, _ = j.Record(hash)
		}
		j.entries[c] = e
	}
	return e
}

func (j judge) finding() Finding {
	t := j.target
	var f Finding
	switch cause, advice := t.Mismatch(); {
	case t.Host != "" && j.file.Host != "" && t.Host != j.file.Host:
		f = Finding{Verdict: NA, Reason: OtherHost, Message: fmt.Sprintf("it is for %s, and %s has an %s CPU", j.file.Host, t.Name, t.Host)}
		f = f.WithRemedy(fix.Advise("build on or for %s; to judge the device code alone, name %s", t.Host, t.Arch))
	case j.file.Damage != nil:
		f = CannotRead(j.file.Damage)
	case cause != "":
		f = Finding{Verdict: Fail, Reason: WrongDriver, Message: cause}.WithRemedy(fix.Fix{Advice: advice})
	case j.Library.Chooses:
		f = j.anyContainer()
	default:
		f = j.everyContainer()
	}
	f.Target = t
	if f.Verdict != NA && f.Need.CUDA != 0 {
		f.Need = f.Need.And(archdb.NeedOfGPU(t.Arch.Capability))
	}
	return f
}

// anyContainer judges a library that picks a container at run time by the best that it has.
func (j judge) anyContainer() Finding {
	rank := func(o outcome) int { // a failure that names an image says more than one that finds none
		return 2*slices.Index([]Verdict{Fail, Unknown, JIT, Native}, o.verdict) + count(o.image != nil)
	}
	var codes []archdb.Code
	chosen := outcome{verdict: Fail, reason: NoImage}
	for _, c := range j.file.Containers {
		codes = append(codes, c.Codes()...)
		if best(c, archdb.SASS, j.target) == nil && (chosen.verdict == JIT || best(c, archdb.PTX, j.target) == nil) || !c.HoldsCode() {
			continue
		}
		if o := j.unit(unit{Container: c}); rank(o) > rank(chosen) {
			chosen = o
			if o.verdict == Native {
				break
			}
		}
	}
	if chosen.image == nil {
		chosen.message = fmt.Sprintf("no image runs on %s; it holds %s", j.target.Arch.Plain(), text.List(archdb.SortedCodes(codes)))
	}
	return j.explain(chosen)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

type judged struct {
	unit
	outcome
	kernels []string // where only some of the container's are meant
}

func (j judge) everyContainer() Finding {
	by := map[Verdict][]judged{}
	var need archdb.Need
	planned := true
	for _, u := range j.units {
		c := j.byRule(j.withGaps(j.asShipped(judged{unit: u, outcome: j.unit(u)})))
		by[c.verdict] = append(by[c.verdict], c)
		if c.reason != ByRule {
			need = need.And(c.need)
			planned = planned && (c.verdict == Native || c.reason == AwaitsLink || c.verdict == JIT && j.meansJIT(u))
		}
	}
	f := Finding{Verdict: Native}
	for _, verdict := range []Verdict{Fail, Partial, Unknown, JIT, Exempt} {
		if group := by[verdict]; group != nil {
			// What surely fails says more than what the library may never call.
			sure := list.Filter(group, func(c judged) bool { return c.reason != Specialised })
			f = j.explain(list.FirstOr(sure, group[0]).outcome)
			if verdict == Fail && len(group)+len(by[Exempt]) < len(j.units) {
				f.Verdict = Partial
			}
			if len(group) < len(j.units) {
				f.Message = fmt.Sprintf("%d of its %d containers: %s", len(group), len(j.units), f.Message)
			}
			j.name(&f, group)
			break
		}
	}
	f.Need, f.Planned = need, planned && f.Verdict != Native
	return f
}

// meansJIT reports whether the build had only PTX to give: the toolkit is too old for the target, or the file is PTX.
func (j judge) meansJIT(u unit) bool {
	return j.Built && j.file.Format == fatbin.PTX || slices.Contains(j.entry(u.Container).JIT, j.target.Arch.Capability)
}

// asShipped exempts a gap that the database knows the library's makers to have chosen.
func (j judge) asShipped(c judged) judged {
	unknown := func(kernel string) bool {
		return !slices.ContainsFunc(j.Library.Guarded, func(part string) bool { return strings.Contains(kernel, part) })
	}
	switch {
	case c.reason == EmptyImage && j.Library.Guarded != nil && len(c.Kernels()) > 0 && !slices.ContainsFunc(c.Kernels(), unknown):
		c.message = fmt.Sprintf("its makers write these kernels for newer GPUs only, so the ops that use them fail on %s", j.target.Arch.Plain())
	case c.reason == PTXOnly && j.Library.JIT:
		c.message = fmt.Sprintf("its makers leave %s to its PTX, which the driver compiles at load", j.target.Arch.Plain())
	default:
		return c
	}
	c.verdict, c.reason = Exempt, AsShipped
	return c
}

// byRule exempts what does not run as it should, if a rule leaves its source out.
func (j judge) byRule(c judged) judged {
	if c.verdict != Native && c.reason != OldDriver && c.reason != Unreadable && !j.entry(c.Container).Rules.Allow(j.target.Arch) {
		c.outcome, c.kernels = outcome{verdict: Exempt, reason: ByRule, message: "a rule exempts it from " + j.target.Arch.String()}, nil
	}
	return c
}

// maxNamed bounds how many containers are unpacked to name their kernels.
const maxNamed = 64

func (j judge) name(f *Finding, group []judged) {
	for i, c := range group {
		source := j.entry(c.Container).Source
		if source == "" {
			source = c.Source()
		}
		if source != "" && !slices.Contains(f.Sources, source) {
			f.Sources = append(f.Sources, source)
		}
		if i < maxNamed && (f.Verdict == Partial || f.Verdict == Exempt) {
			if c.kernels == nil {
				c.kernels = c.Kernels()
			}
			f.Kernels = append(f.Kernels, text.Map(c.kernels, fatbin.Demangle)...)
		}
	}
	slices.Sort(f.Kernels)
	f.Kernels = slices.Compact(f.Kernels)
}
