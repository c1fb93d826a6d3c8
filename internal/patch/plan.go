// Package patch edits the device code of one linked file. Slim and Repair make a Plan from the file's bytes and the targets;
// Make does the plan's heavy work, and Write writes the new file and reads it back.
package patch

import (
	"io"
	"slices"

	"archc/archdb"
	"archc/internal/elfedit"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Command is the kind of an edit.
type Command string

// The commands.
const (
	Slimming  Command = "slim"
	Repairing Command = "repair"
)

// Input is a file that is open.
type Input struct {
	Name string // without its folder
	File *fatbin.File

	IsPublished bool // it is judged as part of a package that its makers built
	IsExcused   bool // a rule or the rest of its package keeps it from failing on the targets
}

func (in Input) library() archdb.Library { return archdb.FindLibrary(in.File.Soname, in.Name) }

// Plan is what is to become of a file.
type Plan struct {
	Input
	Command  Command
	Targets  []archdb.Target // those for the file's CPU
	Refusals []Refusal       // of the file, or of some of its code

	containers []container // those in nvcc's sections, in order
	editor     *elfedit.File
}

type container struct {
	was     *fatbin.Container
	entries []*entry

	// Only a slim sets these.
	holdsCode bool
	spare     int // entries that no target loads
}

// entry is an image of the new file.
type entry struct {
	image   *fatbin.Image // that is kept; or else
	sass    *assembly     // what is added
	packing fatbin.Compression
	stored  *io.SectionReader // nil until it is made
}

func keep(img *fatbin.Image) *entry {
	return &entry{image: img, packing: img.Compression, stored: img.Entry()}
}

func (e *entry) repack(with fatbin.Compression) { e.packing, e.stored = with, nil }

func (e *entry) isAsItWas() bool { return e.image != nil && e.packing == e.image.Compression }

func (e *entry) code() archdb.Code {
	if e.sass != nil {
		return e.sass.arch.As(archdb.SASS)
	}
	return e.image.Code
}

func (c container) changes() bool {
	return len(c.entries) != len(c.was.Images) || !list.Every(c.entries, (*entry).isAsItWas)
}

// newPlan keeps everything. It has no containers if the file is of a kind that cannot be edited.
func newPlan(command Command, in Input, targets []archdb.Target) *Plan {
	isForCPU := func(t archdb.Target) bool { return t.Host == "" || t.Host == in.File.Host }
	p := &Plan{Input: in, Command: command, Targets: list.Filter(targets, isForCPU)}
	if refusal, ok := p.refusalOfKind(); ok {
		p.refuse(refusal)
		return p
	}
	if p.Targets == nil {
		p.refuse(Refuse(OtherHost, fix.Advise("name an architecture, such as sm_90, in place of the product"), "it is for %s, and no target has that CPU", in.File.Host))
		return p
	}
	for _, c := range inSections(in.File) {
		planned := container{was: c}
		for _, img := range c.Images {
			planned.entries = append(planned.entries, keep(img))
		}
		p.containers = append(p.containers, planned)
	}
	return p
}

// refuse leaves the whole file as it is.
func (p *Plan) refuse(r Refusal) { p.Refusals, p.containers = []Refusal{r}, nil }

// note adds a refusal of some of the file's code, once.
func (p *Plan) note(r Refusal) {
	if !slices.ContainsFunc(p.Refusals, func(known Refusal) bool { return known.Text == r.Text }) {
		p.Refusals = append(p.Refusals, r)
	}
}

// openEditor refuses a file that the plan changes, if it cannot be edited safely. Others need not be examined.
func (p *Plan) openEditor() error {
	if !p.Changes() {
		return nil
	}
	var err error
	if p.editor, err = elfedit.Open(p.File.Bytes(), offsetsOf(p.File)); err == nil {
		return nil
	}
	refusal, ok := RefusalOf(err)
	if ok {
		p.refuse(refusal)
		return nil
	}
	return err
}

// inSections lists the containers in nvcc's sections, the only ones that can be edited.
func inSections(f *fatbin.File) []*fatbin.Container {
	return list.Filter(f.Containers, func(c *fatbin.Container) bool { return !c.Embedded })
}

func offsetsOf(f *fatbin.File) (offsets []int64) {
	for _, c := range inSections(f) {
		offsets = append(offsets, c.Offset)
	}
	return offsets
}

// Changes reports whether there is anything to write.
func (p *Plan) Changes() bool { return slices.ContainsFunc(p.containers, container.changes) }

// Edit sums the plan up, as the new file will.
func (p *Plan) Edit() fatbin.Edit {
	edit := fatbin.Edit{Command: string(p.Command), Targets: text.Strings(p.Targets)}
	for _, t := range p.Targets {
		edit.Archs = append(edit.Archs, t.Arch)
	}
	for _, c := range p.containers {
		for _, img := range c.was.Images {
			if !slices.ContainsFunc(c.entries, func(e *entry) bool { return e.image == img }) {
				edit.Dropped = append(edit.Dropped, img.Code)
			}
		}
		for _, e := range c.entries {
			if e.sass != nil {
				edit.Added = append(edit.Added, e.code())
			}
		}
	}
	edit.Dropped, edit.Added = archdb.SortedCodes(edit.Dropped), archdb.SortedCodes(edit.Added)
	if p.Command == Slimming {
		edit.Cuts = p.cuts()
	}
	return edit
}

// Repacked counts the images that get another compression.
func (p *Plan) Repacked() int {
	return len(list.Filter(p.entries(), func(e *entry) bool { return e.image != nil && !e.isAsItWas() }))
}

// Assembled counts the images that are added.
func (p *Plan) Assembled() int {
	return len(list.Filter(p.entries(), func(e *entry) bool { return e.sass != nil }))
}

func (p *Plan) entries() (all []*entry) {
	for _, c := range p.containers {
		all = append(all, c.entries...)
	}
	return all
}
