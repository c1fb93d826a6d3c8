package verdict

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
)

// Result is the verdicts on one file. It holds nothing of the file, which can be closed.
type Result struct {
	Findings   []Finding // one for each target; none if the file is host-only
	Warnings   []Warning
	Toolkits   []archdb.CUDA
	LinksTorch bool
	Found      []Expected

	columns  []column  // one for each target
	warnings []Warning // those that no later knowledge changes
	hollow   []string  // kernels that have a body in no image
	advisor  advisor
	compiler fatbin.Compiler
	namer    namer
}

// column is what becomes of a file on one target.
type column struct {
	target archdb.Target
	whole  *Finding // a verdict that does not depend on the containers
	parts  []part
	unseen int // containers that are no gap, and have no part of their own

	floor archdb.Capability // see floorAbove
}

// Judge gives a file's verdict on each target.
func Judge(f *fatbin.File, targets []archdb.Target, o Options) Result {
	j := newJudge(f, o)
	r := Result{LinksTorch: slices.ContainsFunc(f.Needs, isTorch), compiler: f.Compiles, advisor: advisor{library: o.Library, rebuild: o.Rebuild}, namer: namer{o.NameFew, map[string]string{}}}
	isHostOnly := f.Damage == nil && len(j.units) == 0 && (!o.Library.Chooses || !f.HoldsCode())
	if isHostOnly && !f.Compiles.IsUsed() {
		return r
	}
	for _, t := range targets {
		r.columns = append(r.columns, column{target: t, whole: wholeFinding(f, t)})
	}
	if isHostOnly {
		return r
	}
	var faults faults
	for _, u := range j.units {
		for i := range r.columns {
			if c := &r.columns[i]; c.whole == nil {
				c.parts = append(c.parts, j.on(c.target).part(u))
			}
		}
		j.noteFaults(&faults, u)
		if v := u.Toolkit(); v != 0 && !slices.Contains(r.Toolkits, v) {
			r.Toolkits = append(r.Toolkits, v)
		}
		if o.Deep { // or the names of all its kernels would stay, once for each image
			u.Forget()
		}
	}
	for i := range r.columns {
		c := &r.columns[i]
		j.on(c.target).complete(c)
		if c.whole == nil || c.whole.Verdict != NA {
			r.Found = append(r.Found, j.on(c.target).expected()...)
		}
	}
	r.advisor.toolkit = list.FirstOr(r.Toolkits, 0)
	slices.Sort(r.Toolkits)
	r.warnings, r.hollow = j.warnings(faults), list.Distinct(faults.hollow)
	r.sumUp()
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

// wholeFinding returns the verdict on a file whose containers do not matter, or nil.
func wholeFinding(file *fatbin.File, t archdb.Target) *Finding {
	var f Finding
	switch cause, advice := t.Mismatch(); {
	case t.Host != "" && file.Host != "" && t.Host != file.Host:
		f = Finding{Verdict: NA, Reason: OtherHost, Message: fmt.Sprintf("it is for %s, and %s has an %s CPU", file.Host, t.Name, t.Host)}
		f = f.WithRemedy(fix.Advise("build on or for %s; to judge the device code alone, name %s", t.Host, t.Arch))
	case file.Damage != nil:
		f = CannotRead(file.Damage)
	case cause != "":
		f = Finding{Verdict: Fail, Reason: WrongDriver, Message: cause}.WithRemedy(fix.Fix{Advice: advice})
	default:
		return nil
	}
	f.Target = t
	return &f
}

// judge reads one file, and remembers what was costly to learn of it.
type judge struct {
	Options
	file    *fatbin.File
	units   []unit
	runtime archdb.CUDA // of the runtime library that the file links, if it does
	target  archdb.Target
	entries map[*fatbin.Container]record.Entry
	found   map[*fatbin.Container]gaps
	kernels map[*fatbin.Container][]string

	described *Description // in place of the file's bytes
}

func newJudge(f *fatbin.File, o Options) judge {
	j := judge{Options: o, file: f, entries: map[*fatbin.Container]record.Entry{}, found: map[*fatbin.Container]gaps{}, kernels: map[*fatbin.Container][]string{}}
	if !o.Library.Chooses {
		j.units = units(f)
	}
	j.runtime = runtimeOf(f)
	return j
}

func runtimeOf(f *fatbin.File) (v archdb.CUDA) {
	for _, library := range f.Needs {
		v = max(v, archdb.VersionOf("cudart", library))
	}
	return v
}

func (j judge) on(t archdb.Target) judge {
	j.target = t
	return j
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

func (j judge) kernelsOf(c *fatbin.Container) []string {
	kernels, known := j.kernels[c]
	if !known {
		kernels = c.Kernels()
		j.kernels[c] = kernels
	}
	return kernels
}
