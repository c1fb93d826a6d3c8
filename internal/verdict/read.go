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

// Options are what a reading depends on besides the file and the targets.
type Options struct {
	Library  archdb.Library // what the database knows of the file
	Deep     bool           // open every image
	Built    bool           // the file is new, so a hollow kernel counts unless the record shows that it was asked for
	Prebuilt bool           // the file may turn out to be published, so look for what AsPublished needs
	NameFew  bool           // in a finding, name one kernel of each template
	NameAll  bool           // look up the kernels of every container
	Record   record.Lookup  // may be nil
	Expect   []string       // parts of kernels' names to look for
}

// Reading is what a file's bytes show on each target. It holds nothing of the file, which can be closed.
type Reading struct {
	HasVerdicts bool // the file has device code, is damaged, or has been given its NVRTC
	Toolkits    []archdb.CUDA
	LinksTorch  bool
	Found       []Expected

	options  Options   // without the record
	columns  []column  // one for each target
	warnings []Warning // those that no later knowledge changes
	hollow   []string  // kernels that have a body in no image
	compiler fatbin.Compiler
	toolkit  archdb.CUDA // of the first container
	edits    []fatbin.Edit
	codes    []archdb.Code // of a file with edits
}

// column is what becomes of a file on one target.
type column struct {
	target archdb.Target
	whole  *Finding // a verdict that does not depend on the containers
	parts  []part
	unseen int               // containers that are no gap, and have no part of their own
	floor  archdb.Capability // see floorAbove
}

// clone returns a reading whose parts can be changed.
func (r Reading) clone() Reading {
	r.columns = list.Map(r.columns, func(c column) column {
		c.parts = slices.Clone(c.parts)
		return c
	})
	return r
}

// Read finds what becomes of each of a file's containers on each target.
func Read(f *fatbin.File, targets []archdb.Target, o Options) Reading {
	j := newJudge(f, o)
	if !o.Library.Chooses {
		j.units = units(f)
	}
	o.Record = nil
	r := Reading{options: o, LinksTorch: slices.ContainsFunc(f.Needs, isTorch), compiler: f.Compiles, edits: f.Edits}
	choosesCode := o.Library.Chooses && f.HoldsCode()
	r.HasVerdicts = f.Damage != nil || len(j.units) > 0 || choosesCode
	if len(f.Edits) > 0 {
		r.codes = f.Codes()
	}
	for _, t := range targets {
		r.columns = append(r.columns, column{target: t, whole: wholeFinding(t, f.Host, f.Damage)})
	}
	if r.HasVerdicts {
		j.readUnits(&r)
		j.completeColumns(&r)
	}
	return r
}

// Unread is the reading of a file that could not be read.
func Unread(targets []archdb.Target, err error) Reading {
	r := Reading{HasVerdicts: true}
	for _, t := range targets {
		r.columns = append(r.columns, column{target: t, whole: wholeFinding(t, "", err)})
	}
	return r
}

// readUnits asks all the targets of one container before it goes on to the next, whose images take its place in memory.
func (j judge) readUnits(r *Reading) {
	var faults faults
	for _, u := range j.units {
		for i := range r.columns {
			if c := &r.columns[i]; c.whole == nil {
				c.parts = append(c.parts, j.on(c.target).part(u))
			}
		}
		j.noteFaults(&faults, u)
		if v := u.Toolkit(); v != 0 {
			r.Toolkits = append(r.Toolkits, v)
		}
		if j.Deep { // or the names of all its kernels would stay, once for each image
			u.Forget()
		}
	}
	r.toolkit = list.FirstOr(r.Toolkits, 0)
	r.Toolkits = list.Distinct(r.Toolkits)
	r.warnings = j.warnings(faults)
	r.hollow = list.Distinct(faults.hollow)
}

func (j judge) completeColumns(r *Reading) {
	for i := range r.columns {
		c := &r.columns[i]
		j.on(c.target).complete(c)
		if c.whole == nil || c.whole.Verdict != NA {
			r.Found = append(r.Found, j.on(c.target).expected()...)
		}
	}
}

// wholeFinding returns the verdict on a file whose containers do not matter, or nil.
func wholeFinding(t archdb.Target, host archdb.CPU, damage error) *Finding {
	switch cause, advice := t.Mismatch(); {
	case t.Host != "" && host != "" && t.Host != host:
		return &Finding{
			Target: t, Verdict: NA, Reason: OtherHost,
			Message: fmt.Sprintf("it is for %s, and %s has an %s CPU", host, t.Name, t.Host),
			Fix:     fix.Advise("build on or for %s; to judge the device code alone, name %s", t.Host, t.Arch),
		}
	case damage != nil:
		return &Finding{Target: t, Verdict: Unknown, Reason: Unreadable, Message: damage.Error(), Fix: getItAgain}
	case cause != "":
		return &Finding{Target: t, Verdict: Fail, Reason: WrongDriver, Message: cause, Fix: fix.Fix{Advice: advice}}
	}
	return nil
}

// judge reads one file for one target, and remembers what was costly to learn of the file.
type judge struct {
	Options
	file    *fatbin.File
	units   []unit
	runtime archdb.CUDA // of the runtime library that the file links, if it does
	target  archdb.Target

	entries map[*fatbin.Container]record.Entry
	found   map[*fatbin.Container]gaps
	kernels map[*fatbin.Container][]string
}

func newJudge(f *fatbin.File, o Options) judge {
	j := judge{
		Options: o,
		file:    f,
		entries: map[*fatbin.Container]record.Entry{},
		found:   map[*fatbin.Container]gaps{},
		kernels: map[*fatbin.Container][]string{},
	}
	for _, library := range f.Needs {
		j.runtime = max(j.runtime, archdb.VersionOf("cudart", library))
	}
	return j
}

func (j judge) on(t archdb.Target) judge {
	j.target = t
	return j
}

// entry hashes a container only when asked, and only if there is a record.
func (j judge) entry(c *fatbin.Container) record.Entry {
	e, isKnown := j.entries[c]
	if !isKnown && j.Record != nil {
		if hash, err := c.Hash(); err == nil {
			e, _ = j.Record(hash)
		}
		j.entries[c] = e
	}
	return e
}

func (j judge) kernelsOf(c *fatbin.Container) []string {
	kernels, isKnown := j.kernels[c]
	if !isKnown {
		kernels = c.Kernels()
		j.kernels[c] = kernels
	}
	return kernels
}
