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
	Deep     bool           // open every image, which may add warnings
	Built    bool           // the file is new, so its PTX text is as planned, and any empty kernel is worth a warning
	Prebuilt bool           // the file may turn out to be published, so look for what AsPublished needs
	NameFew  bool           // in a finding, name one kernel of each template
	NameAll  bool           // look up the kernels of every container
	Record   record.Lookup  // may be nil
	Expect   []string       // parts of kernels' names to look for

	PassesHollow bool // do not look for hollow kernels
}

// Reading is what a file's bytes show on each target. It holds nothing of the file, which can be closed.
type Reading struct {
	HasCode     bool // the file has device code, is damaged, or has been given its NVRTC
	HasVerdicts bool // it has code, or does not load on some target
	CallsCUDA   bool
	Toolkits    []archdb.CUDA
	Holds       []archdb.Code // the images of its own code, without those of a library that picks its code by the GPU
	LinksTorch  bool
	IsFromClang bool // clang compiled its CUDA; this is looked up only if it has gaps
	Found       []Expected

	options  Options   // without the record
	columns  []column  // one for each target
	warnings []Warning // those that no later knowledge changes
	hollow   []string  // kernels that have a body in no image
	compiler fatbin.Compiler
	edits    []fatbin.Edit
	codes    []archdb.Code // of a file with edits
	unlinked []fatbin.Module
}

// BuiltWith returns the toolkit that built the file, or zero. Code from any older one was brought in as it was.
func (r Reading) BuiltWith() archdb.CUDA { return slices.Max(append(slices.Clip(r.Toolkits), 0)) }

// column is what becomes of a file on one target.
type column struct {
	target archdb.Target
	whole  *Finding // a verdict that does not depend on the containers
	host   outcome  // of the host code; zero if nothing is known of that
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
	own, libraries := j.sortOut()
	j.units, j.libraries = units(own), libraries
	o.Record = nil
	r := Reading{
		LinksTorch: slices.ContainsFunc(f.Needs, isTorch), CallsCUDA: f.CallsCUDA,
		Holds: fatbin.CodesOf(own), options: o, compiler: f.Compiles, edits: f.Edits, unlinked: f.Unlinked,
	}
	choosesCode := len(libraries) > 0 && f.HoldsCode()
	holdsCode := len(j.units) > 0 || choosesCode
	r.HasCode = holdsCode || f.Damage != nil
	if len(f.Edits) > 0 {
		r.codes = f.Codes()
	}
	for _, t := range targets {
		c := column{target: t, whole: wholeFinding(t, f.Host, f.Damage), host: j.on(t).host(holdsCode)}
		r.columns = append(r.columns, c)
	}
	doesNotLoad := func(c column) bool { return c.whole == nil && r.notLoading(c) != nil }
	r.HasVerdicts = r.HasCode || slices.ContainsFunc(r.columns, doesNotLoad)
	if r.HasCode {
		j.readUnits(&r)
		j.completeColumns(&r)
		r.IsFromClang = !o.Library.Shipped && r.HasGaps() && f.IsFromClang()
	}
	return r
}

// Unread is the reading of a file that could not be read.
func Unread(targets []archdb.Target, err error) Reading {
	r := Reading{HasCode: true, HasVerdicts: true}
	for _, t := range targets {
		r.columns = append(r.columns, column{target: t, whole: wholeFinding(t, "", err)})
	}
	return r
}

// readUnits asks all the targets of one container before it goes on to the next, whose images take its place in memory.
func (j judge) readUnits(r *Reading) {
	var asked []*column
	for i := range r.columns {
		if c := &r.columns[i]; c.whole == nil {
			c.parts = make([]part, len(j.units))
			asked = append(asked, c)
		}
	}
	faults := make([]faults, len(j.units))
	toolkits := make([]archdb.CUDA, len(j.units))
	forEach(j.units, func(i int, u unit) {
		for _, c := range asked {
			c.parts[i] = j.on(c.target).part(u)
		}
		faults[i] = j.faultsOf(u, list.Map(asked, func(c *column) part { return c.parts[i] }))
		toolkits[i] = u.Toolkit()
	})
	toolkits = list.Filter(toolkits, func(v archdb.CUDA) bool { return v != 0 })
	r.Toolkits = list.Distinct(toolkits)
	r.warnings, r.hollow = j.sumUp(faults)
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
