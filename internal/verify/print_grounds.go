package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// explanation says why some entries are not native.
type explanation struct{ titles, lines []string }

// explanationsOf gives one explanation to all the entries of which it would say the same.
func explanationsOf(r Report, shown []entry, all bool) (explanations []explanation) {
	alone := func(e entry) string { return strings.Join(newWording(r, all).of(e), "\n") }
	w := newWording(r, all)
	for _, alike := range list.Groups(shown, alone) {
		if lines := w.of(alike[0]); len(lines) > 0 {
			explanations = append(explanations, explanation{list.Map(alike, entry.title), lines})
		}
	}
	return explanations
}

func printGrounds(p ui.Printer, r Report, shown []entry, all bool) {
	for _, e := range explanationsOf(r, shown, all) {
		p.Line("")
		for _, title := range e.titles {
			p.Cells(ui.Bold.Cell(title))
		}
		for _, line := range e.lines {
			p.Line("  " + line)
		}
	}
}

func (e entry) title() string {
	switch f := e.files[0]; {
	case len(e.files) > 1:
		return fmt.Sprintf("%s (%s)", cmp.Or(ui.ShortPath(strings.TrimRight(e.folder(), "/!")), "."), e.pkg)
	case e.pkg != nil:
		return fmt.Sprintf("%s (%s)", f.shortPath(), e.pkg)
	case f.Distribution != nil:
		return fmt.Sprintf("%s (%s)", e.name(), strings.TrimSpace(f.Distribution.Name+" "+f.Distribution.Version))
	}
	return e.name()
}

// folder is the folder or archive that all the entry's files are in, with its separator.
func (e entry) folder() string {
	// they are sorted
	shared := text.CommonPrefix(e.files[0].Location.String(), e.files[len(e.files)-1].Location.String())
	return shared[:strings.LastIndexAny(shared, "/!")+1]
}

// which starts a line that is about some of a package's files.
func (e entry) which(some ...*File) string {
	name := strings.TrimPrefix(some[0].Location.String(), e.folder())
	switch {
	case len(e.files) == 1:
		return ""
	case len(some) == 1:
		return name + ": "
	}
	return fmt.Sprintf("%d files, such as %s: ", len(some), name)
}

// wording writes grounds, and names no kernel twice.
type wording struct {
	report Report
	all    bool
	named  map[string]bool
}

func newWording(r Report, all bool) wording { return wording{r, all, map[string]bool{}} }

// of returns the lines that explain an entry.
func (w wording) of(e entry) (lines []string) {
	var shown, exempt []ground
	isBrief := e.pkg != nil && !w.all
	for _, g := range groundsOf(e, w.all) {
		isAmong := func(t archdb.Target) bool { return slices.Contains(g.targets, t.String()) }
		switch {
		case g.Verdict == verdict.NA && !slices.ContainsFunc(w.report.Unserved, isAmong):
		case isBrief && g.Verdict == verdict.Exempt:
			exempt = append(exempt, g)
		case isBrief && g.Verdict == verdict.JIT && w.report.Standard.AllowJIT:
		default:
			shown = append(shown, g)
			lines = append(lines, w.ground(e, g)...)
		}
	}
	if len(exempt) > 0 {
		lines = append(lines, "exempt: "+exemptions(exempt, text.Strings(w.report.Targets)))
	}
	compiling := list.Filter(e.files, func(f *File) bool { return f.NVRTC != 0 })
	if len(compiling) > 0 && !slices.ContainsFunc(shown, func(g ground) bool { return g.Reason == verdict.RunTime }) {
		lines = append(lines, e.which(compiling...)+"it compiles kernels at run time with NVRTC "+
			compiling[0].NVRTC.String())
	}
	return append(lines, w.warnings(e)...)
}

func (w wording) ground(e entry, g ground) []string {
	lines := []string{strings.Join(g.targets, ", ") + ": " + e.which(g.files...) + g.message}
	hasMakersPaths := e.pkg != nil && e.pkg.IsPublished // which are of no use to the reader
	switch sources := list.Map(g.Sources, ui.ShortPath); {
	case len(sources) == 0:
	case w.all:
		lines = append(lines, fmt.Sprintf("  %s: %s", g.verdictOfFile(), strings.Join(sources, ", ")))
	case !hasMakersPaths:
		lines = append(lines, fmt.Sprintf("  %s: %s", g.verdictOfFile(), text.Few(sources, maxNames)))
	}
	return append(lines, w.kernels(g.Kernels)...)
}

// verdictOfFile is partial where the containers that fail are only some of the file's.
func (g ground) verdictOfFile() verdict.Verdict {
	if g.Verdict == verdict.Fail && g.OutOf > 0 {
		return verdict.Partial
	}
	return g.Verdict
}

// kernels gives a line to each of a few that have not been named yet.
func (w wording) kernels(demangled []string) (lines []string) {
	const longestWhole = 60
	more := map[string]bool{}
	for _, kernel := range demangled {
		name := verdict.Brief(kernel)
		if w.all {
			name = kernel
		}
		switch {
		case w.named[name], strings.HasSuffix(name, "::EmptyKernel"):
			continue
		case len(lines) == maxNames && !w.all:
			more[name] = true
			continue
		case len(kernel) > longestWhole:
			kernel = ui.Clip(name, w.all)
		}
		w.named[name] = true
		lines = append(lines, "  kernel "+kernel)
	}
	if len(more) > 0 {
		lines = append(lines, "  "+andMore(len(more)))
	}
	maps.Copy(w.named, more)
	return lines
}

// exemptions sums up why a package's files are exempt, and on which of the targets.
func exemptions(grounds []ground, targets []string) string {
	var kinds []string
	for _, kind := range []named{
		{verdict.OtherGPU, "kernels for other GPUs"},
		{verdict.Alternative, "other builds of kernels that run"},
		{verdict.AsShipped, "gaps that its makers chose"},
		{verdict.ByRule, "what a rule accepts"},
	} {
		if on := targetsWith(grounds, kind.reason, targets); len(on) > 0 {
			kinds = append(kinds, fmt.Sprintf("%s (%s)", kind.words, strings.Join(on, ", ")))
		}
	}
	return strings.Join(kinds, "; ")
}

// isGrave reports whether a warning is about code that may be called, and would not work.
func isGrave(w verdict.Warning) bool {
	return w.Reason == verdict.Hollow || w.Reason == verdict.Unreadable
}

func (w wording) warnings(e entry) (lines []string) {
	isShown := func(warning verdict.Warning) bool {
		isOfOnlyFile := len(e.files) == 1 && warning.Reason != verdict.AsShipped
		return w.all || e.pkg == nil || isGrave(warning) || isOfOnlyFile
	}
	for _, f := range e.files {
		for _, warning := range list.Filter(f.Warnings, isShown) {
			lines = append(lines, "warning: "+e.which(f)+warning.Message)
		}
	}
	if w.all {
		return lines
	}
	if most := 2 * maxNames; len(lines) > most {
		lines = append(lines[:most], andMore(len(lines)-most))
	}
	if n := e.countWarned(verdict.NoFallback); n > 0 && len(e.files) > 1 {
		const format = "warning: no PTX fallback in all or part of %s, so newer GPUs cannot run that"
		lines = append(lines, fmt.Sprintf(format, text.Count(n, "file")))
	}
	return lines
}
