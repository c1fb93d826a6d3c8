// Package patch edits the device code of one linked file. Slim and Repair make a Plan from the file's bytes and the
// targets; Make does the plan's heavy work; and Write writes the new file and reads it back.
//
// Any of them may give the whole file up, with an error for which RefusalOf has a reason. What a plan has to leave
// undone while it does the rest is in Plan.Refusals.
package patch

import (
	"io"
	"slices"

	"archc/archdb"
	"archc/internal/elfedit"
	"archc/internal/fatbin"
	"archc/internal/list"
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
	Refusals []Refusal       // of some of the file's code

	containers []*container // those in nvcc's sections, in order
	editor     *elfedit.File
}

// container is one of the old file's, with the entries that are to take the place of its images.
type container struct {
	*fatbin.Container
	entries []*entry

	// Only a slim sets these.
	hadCode bool // HoldsCode, asked while the images were unpacked
	spare   int  // how many entries no target loads
}

// entry is an image of the new file: one that is kept, or SASS that is added.
type entry struct {
	code    archdb.Code
	image   *fatbin.Image // nil for added SASS
	sass    *assembly     // nil for a kept image
	packing fatbin.Compression
	stored  *io.SectionReader // nil until it is made
}

func keep(img *fatbin.Image) *entry {
	return &entry{code: img.Code, image: img, packing: img.Compression, stored: img.Entry()}
}

// repack has Make store the entry with another compression.
func (e *entry) repack(with fatbin.Compression) {
	e.packing = with
	e.stored = nil
}

func (e *entry) isAdded() bool   { return e.sass != nil }
func (e *entry) isAsItWas() bool { return !e.isAdded() && e.packing == e.image.Compression }

func (c *container) changes() bool {
	return len(c.entries) != len(c.Images) || !list.Every(c.entries, (*entry).isAsItWas)
}

// newPlan returns a plan that keeps everything.
func newPlan(command Command, in Input, targets []archdb.Target) (*Plan, error) {
	if err := in.checkKind(); err != nil {
		return nil, err
	}
	targets = list.Filter(targets, func(t archdb.Target) bool { return t.Host == "" || t.Host == in.File.Host })
	if len(targets) == 0 {
		return nil, Refuse(OtherHost, "it is for %s, and no target has that CPU", in.File.Host).
			Advising("name an architecture, such as sm_90, in place of the product")
	}
	p := &Plan{Input: in, Command: command, Targets: targets}
	for _, c := range inSections(in.File) {
		p.containers = append(p.containers, &container{Container: c, entries: list.Map(c.Images, keep)})
	}
	return p, nil
}

// note adds a refusal of some of the file's code, unless the user would read the same words twice.
func (p *Plan) note(r Refusal) {
	if !slices.Contains(p.Refusals, r) {
		p.Refusals = append(p.Refusals, r)
	}
}

// openEditor refuses a file that cannot be edited safely. A file that the plan leaves as it is need not be examined.
func (p *Plan) openEditor() (err error) {
	if p.Changes() {
		p.editor, err = editorOf(p.File)
	}
	return err
}

func editorOf(f *fatbin.File) (*elfedit.File, error) {
	return elfedit.Open(f.Bytes(), list.Map(inSections(f), func(c *fatbin.Container) int64 { return c.Offset }))
}

// inSections lists the containers in nvcc's sections, the only ones that can be edited.
func inSections(f *fatbin.File) []*fatbin.Container {
	return list.Filter(f.Containers, func(c *fatbin.Container) bool { return !c.Embedded })
}

// Changes reports whether there is anything to write.
func (p *Plan) Changes() bool { return slices.ContainsFunc(p.containers, (*container).changes) }

// added returns the entries that have to be assembled.
func (p *Plan) added() (all []*entry) {
	for _, c := range p.containers {
		all = append(all, list.Filter(c.entries, (*entry).isAdded)...)
	}
	return all
}

// Summary is what a plan does, under the keys that the commands' JSON has for it.
type Summary struct {
	Dropped   []archdb.Code `json:"dropped,omitempty"`
	Added     []archdb.Code `json:"added,omitempty"`
	Assembled int           `json:"images_assembled,omitempty"`
	Repacked  int           `json:"images_repacked,omitempty"`

	// Whole counts the containers that slim leaves as they are, though no target loads some of their images.
	Whole int `json:"containers_kept_whole,omitempty"`
	// Evidence counts the images of other containers that stay only because a verdict rests on them.
	Evidence int `json:"images_kept_as_evidence,omitempty"`
}

// Summary sums the plan up.
func (p *Plan) Summary() (s Summary) {
	for _, c := range p.containers {
		for _, img := range c.Images {
			switch e, isKept := list.Find(c.entries, func(e *entry) bool { return e.image == img }); {
			case !isKept:
				s.Dropped = append(s.Dropped, img.Code)
			case !e.isAsItWas():
				s.Repacked++
			}
		}
		if c.spare > 0 && len(c.entries) == len(c.Images) {
			s.Whole++
		} else {
			s.Evidence += c.spare
		}
	}
	s.Dropped = archdb.SortedCodes(s.Dropped)
	s.Added = codesOf(p.added())
	s.Assembled = len(p.added())
	return s
}

func codesOf(entries []*entry) []archdb.Code {
	return archdb.SortedCodes(list.Map(entries, func(e *entry) archdb.Code { return e.code }))
}
