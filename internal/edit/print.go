package edit

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verify"
)

// Edits is the JSON of `archc slim` and `archc repair`: that of verify, and what became of each file.
type Edits struct {
	verify.Verdicts
	DryRun    bool       `json:"dry_run"`
	Edits     []FileEdit `json:"edits"`
	LeftAlone []PathNote `json:"left_alone,omitempty"`
	NotCopied []PathNote `json:"not_copied,omitempty"`
}

// PathNote is a store that was not entered, or an attribute that a file's copy lacks.
type PathNote struct {
	Path string `json:"path"`
	What string `json:"what"`
}

// FileEdit is what became of one file.
type FileEdit struct {
	Path      string        `json:"path"`
	Output    string        `json:"output,omitempty"`
	Edited    bool          `json:"edited"`
	Before    int64         `json:"size_before,omitempty"`
	After     int64         `json:"size_after,omitempty"`
	Dropped   []archdb.Code `json:"dropped,omitempty"`
	Added     []archdb.Code `json:"added,omitempty"`
	Assembled int           `json:"images_assembled,omitempty"`
	Repacked  int           `json:"images_repacked,omitempty"`
	Whole     int           `json:"containers_kept_whole,omitempty"`
	Evidence  int           `json:"images_kept_as_evidence,omitempty"`
	Refusals  []Refusal     `json:"refusals,omitempty"`
	Error     string        `json:"error,omitempty"`
}

// Refusal says why a file, or some of its code, is as it was.
type Refusal struct {
	Reason  patch.Reason `json:"reason"`
	Message string       `json:"message"`
	Fix     string       `json:"fix"`
}

// EditsOf converts an edit's result.
func EditsOf(r *Result) Edits {
	e := Edits{Verdicts: verify.VerdictsOf(r.Verdicts), DryRun: r.DryRun, Edits: []FileEdit{}}
	e.OK = r.OK
	e.LeftAlone, e.NotCopied = notesOf(r)
	for _, c := range r.Changes {
		f := FileEdit{
			Path: c.Location.String(), Output: c.Output, Edited: c.IsEdited, Before: c.Before, After: c.After,
			Dropped: c.Dropped, Added: c.Added, Assembled: c.Assembled, Repacked: c.Repacked,
			Whole: c.Whole, Evidence: c.Evidence,
		}
		for _, refusal := range c.Refusals {
			f.Refusals = append(f.Refusals, Refusal{refusal.Reason, refusal.Text, refusal.Fix.String()})
		}
		if c.Err != nil {
			f.Error = fix.Of(c.Err).Text
		}
		e.Edits = append(e.Edits, f)
	}
	return e
}

func notesOf(r *Result) (leftAlone, notCopied []PathNote) {
	for _, s := range r.LeftAlone {
		leftAlone = append(leftAlone, PathNote{s.Top, s.Kind})
	}
	for _, l := range r.Losses {
		notCopied = append(notCopied, PathNote{l.Original, l.What})
	}
	return leftAlone, notCopied
}

// printPathNotes gives a line to each kind of note. The format takes some of its paths, and then the kind.
func printPathNotes(p ui.Printer, label ui.Cell, format string, notes []PathNote) {
	for _, what := range list.Distinct(list.Map(notes, func(n PathNote) string { return n.What })) {
		alike := list.Filter(notes, func(n PathNote) bool { return n.What == what })
		paths := list.Map(alike, func(n PathNote) string { return ui.ShortPath(n.Path) })
		p.Cells(label, ui.Cell{Text: fmt.Sprintf(format, text.Few(paths, 3), what)})
	}
}

// PrintEdits writes each file's size before and after, the refusals, and the verdicts on the results.
func PrintEdits(p ui.Printer, r *Result) {
	printSizes(p, r)
	printRefusals(p, r.Changes)
	leftAlone, notCopied := notesOf(r)
	printPathNotes(p, ui.Cell{Text: "left alone: "}, "%s (%s)", leftAlone)
	printPathNotes(p, ui.Yellow.Cell("warning: "), "the copy of %s lacks %s, which you may not set there", notCopied)
	p.Line("")
	unwritten := "nothing was written to " + strings.Join(r.Unwritten, ", ")
	switch {
	case r.DryRun && r.OK:
		p.Cells(ui.Green.Cell("ok"), ui.Cell{Text: ": nothing was written; the result would run on " + text.List(r.Verdicts.Targets)})
	case r.DryRun:
		p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: ": nothing was written, and the result would not pass for " + text.List(r.Verdicts.Targets) + "; `archc verify` says why"})
	case r.OK:
		verify.Print(p, r.Verdicts, false)
	case !r.Verdicts.OK:
		verify.Print(p, r.Verdicts, false)
		if r.Unwritten != nil {
			p.Line(unwritten)
		}
	case r.Unwritten != nil:
		p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: ": " + unwritten})
	case r.Failed() > 0:
		p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: ": " + text.Count(r.Failed(), "file") + " could not be read or written"})
	default:
		p.Cells(ui.Red.Cell("not ok"), ui.Cell{Text: ": a file is damaged"})
	}
}

func printSizes(p ui.Printer, r *Result) {
	rows := [][]ui.Cell{ui.Bold.Row("FILE", "BEFORE", "AFTER", "")}
	var before, after int64
	add := func(name string, before, after int64, words string) {
		size := "?"
		if after > 0 {
			size = text.Size(after)
		}
		rows = append(rows, ui.Plain.Row(name, text.Size(before), size, words))
	}
	shown := list.Filter(r.Changes, func(c Change) bool { return c.IsEdited || c.Refusals == nil && c.Err == nil })
	for _, c := range shown {
		add(ui.ShortPath(c.Location.String()), c.Before, c.After, wordChange(c))
		before, after = before+c.Before, after+c.After
	}
	if len(shown) > 1 && !slices.ContainsFunc(shown, func(c Change) bool { return c.After == 0 }) {
		add("together", before, after, "")
	}
	for _, c := range r.Wheels {
		add(ui.ShortPath(c.Location.String()), c.Before, c.After, "the wheel, packed")
	}
	if shown != nil {
		p.Table("", rows)
	} else if r.Changes == nil {
		p.Line(fmt.Sprintf("nothing to %s", r.Command))
	}
}

func wordChange(c Change) string {
	var words []string
	if c.Added != nil {
		words = []string{"added " + text.Few(text.Strings(c.Added), 6)}
	}
	if c.Dropped != nil {
		words = []string{"dropped " + text.Few(text.Strings(c.Dropped), 6)}
	}
	if c.Repacked > 0 {
		words = append(words, "repacked "+text.Count(c.Repacked, "image"))
	}
	if !c.IsEdited {
		words = append(words, "unchanged")
	}
	if c.Whole > 0 {
		words = append(words, "kept "+text.Count(c.Whole, "container")+" whole, for want of complete code for a target")
	}
	if c.Evidence > 0 {
		words = append(words, "kept "+text.Count(c.Evidence, "other image")+" to show what a target lacks")
	}
	return strings.Join(list.Filter(words, func(w string) bool { return w != "" }), "; ")
}

// printRefusals names every file, and gives each reason once.
func printRefusals(p ui.Printer, changes []Change) {
	var order []fix.Message
	names := map[string][]string{}
	for _, c := range changes {
		for _, r := range c.Refusals {
			if names[r.String()] == nil {
				order = append(order, r.Message)
			}
			names[r.String()] = append(names[r.String()], ui.ShortPath(c.Location.String()))
		}
	}
	label := ui.Yellow.Cell("refused: ")
	for _, m := range order {
		if refused := names[m.String()]; len(refused) == 1 {
			p.Cells(label, ui.Cell{Text: refused[0] + ": " + m.Text})
		} else {
			p.Cells(label, ui.Cell{Text: fmt.Sprintf("each of %s: %s", text.Count(len(refused), "file"), m.Text)})
			for _, name := range refused {
				p.Line("  " + name)
			}
		}
		p.Fix(m.Fix)
	}
}

// PrintEditFailures says which files could not be read or written.
func PrintEditFailures(p ui.Printer, r *Result) {
	for _, c := range list.Filter(r.Changes, func(c Change) bool { return c.Err != nil }) {
		m := fix.Of(c.Err)
		m.Text = fmt.Sprintf("%s is as it was: %s", text.Printable(ui.ShortPath(c.Location.String())), text.Printable(m.Text))
		if m.Fix.IsZero() {
			m.Fix = fix.Advise("check that you may write to the output's folder, and that it and TMPDIR have room for the file")
		}
		p.Message(m.String())
	}
}

// AssemblyProgress counts a file's new images on stderr: in one line on a terminal, and else in a line now and then.
func AssemblyProgress(name string, total int, done func() int) (stop func()) {
	p, start, said := ui.To(os.Stderr), time.Now(), 0
	p.Message(fmt.Sprintf("%s: assembling %s", text.Printable(name), text.Count(total, "image")))
	words := func() string {
		return fmt.Sprintf("archc: %d of %d assembled, %s", done(), total, time.Since(start).Round(time.Second))
	}
	if p.IsTerminal {
		return ui.Redraw(words)
	}
	return ui.Every(15*time.Second, func() {
		if done() > said {
			said = done()
			p.Line(words())
		}
	})
}
