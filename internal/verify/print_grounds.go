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

// printGrounds says why entries are not native, once for those that share all their reasons.
func printGrounds(p ui.Printer, shown []entry, r *Report, all bool) {
	var order []string
	sharing := map[string][]entry{}
	for _, e := range shown {
		key := strings.Join(newWording(r, all).of(e), "\n")
		if sharing[key] == nil && key != "" {
			order = append(order, key)
		}
		sharing[key] = append(sharing[key], e)
	}
	w := newWording(r, all)
	for _, key := range order {
		p.Line("")
		for _, e := range sharing[key] {
			p.Cells(ui.Bold.Cell(e.title()))
		}
		for _, line := range w.of(sharing[key][0]) {
			p.Line("  " + line)
		}
	}
}

func (e entry) title() string {
	f := e.files[0]
	switch {
	case len(e.files) > 1:
		return fmt.Sprintf("%s (%s)", cmp.Or(ui.ShortPath(strings.TrimRight(e.folder(), "/!")), "."), e.pkg)
	case e.pkg != nil:
		return fmt.Sprintf("%s (%s)", ui.ShortPath(f.Location.String()), e.pkg)
	case f.Package != nil:
		return fmt.Sprintf("%s (%s)", e.name(), strings.TrimSpace(f.Package.Name+" "+f.Package.Version))
	}
	return e.name()
}

// folder is the folder or archive that all the entry's files are in, with its separator.
func (e entry) folder() string {
	first, last := e.files[0].Location.String(), e.files[len(e.files)-1].Location.String() // they are sorted
	n := 0
	for n < min(len(first), len(last)) && first[n] == last[n] {
		n++
	}
	return first[:strings.LastIndexAny(first[:n], "/!")+1]
}

// which starts a line that is about some of a package's files.
func (e entry) which(some []*File) string {
	name := strings.TrimPrefix(some[0].Location.String(), e.folder())
	switch {
	case len(e.files) == 1:
		return ""
	case len(some) == 1:
		return name + ": "
	}
	return fmt.Sprintf("%d files, such as %s: ", len(some), name)
}

// ground is one reason why some of an entry's files fall short on some targets. Its words are those for the first file.
type ground struct {
	verdict.Gap
	targets []string
	files   []*File
	anyGPU  string // see forAnyGPU
}

// forAnyGPU words a message so that several targets can share it.
func forAnyGPU(message string, t archdb.Target) string {
	return ptxAtLoad().ReplaceAllString(strings.Replace(message, " "+t.Arch.Plain().String(), " these", 1), "PTX at load")
}

var ptxAtLoad = text.Pattern(`compute_\w+ at load`)

// rank puts first what surely fails.
func (g ground) rank() int {
	order := []bool{g.Reason == verdict.NearMiss, g.Verdict == verdict.Fail && g.Reason != verdict.Specialised, g.Verdict.Compare(verdict.Partial) >= 0, g.Verdict == verdict.Unknown, true}
	return slices.Index(order, true)
}

func gapsOf(x verdict.Finding) []verdict.Gap {
	if x.Gaps == nil && x.Message != "" {
		return []verdict.Gap{{Verdict: x.Verdict, Reason: x.Reason, Cause: x.Message, Message: x.Message}}
	}
	return x.Gaps
}

// groundsOn gathers the gaps of an entry's files on the i-th target.
func groundsOn(e entry, i int, all bool) []ground {
	var grounds []ground
	t := e.files[0].Findings[i].Target
	for _, f := range e.files {
		for _, gap := range gapsOf(f.Findings[i]) {
			n := slices.IndexFunc(grounds, func(g ground) bool {
				return !all && g.Verdict == gap.Verdict && g.Reason == gap.Reason
			})
			if n < 0 {
				grounds = append(grounds, ground{gap, []string{t.String()}, []*File{f}, forAnyGPU(gap.Message, t)})
			} else {
				grounds[n].files, grounds[n].Kernels = append(grounds[n].files, f), slices.Concat(grounds[n].Kernels, gap.Kernels)
			}
		}
	}
	return grounds
}

func groundsOf(e entry, all bool) []ground {
	var grounds []ground
	for i := range e.files[0].Findings {
		for _, g := range groundsOn(e, i, all) {
			n := slices.IndexFunc(grounds, func(known ground) bool {
				return slices.Equal(known.files, g.files) && (known.Message == g.Message || e.pkg != nil && known.anyGPU == g.anyGPU)
			})
			if n < 0 {
				grounds = append(grounds, g)
				continue
			}
			known := &grounds[n]
			known.targets, known.Kernels = append(known.targets, g.targets...), slices.Concat(known.Kernels, g.Kernels)
			if known.Message != g.Message {
				known.Message = g.anyGPU
			}
		}
	}
	slices.SortStableFunc(grounds, func(a, b ground) int { return a.rank() - b.rank() })
	return grounds
}

// wording writes grounds, and names no kernel twice.
type wording struct {
	report *Report
	all    bool
	named  map[string]bool
}

func newWording(r *Report, all bool) wording { return wording{r, all, map[string]bool{}} }

func (w wording) of(e entry) []string {
	var lines []string
	var exempt []ground
	for _, g := range groundsOf(e, w.all) {
		isBrief := e.pkg != nil && !w.all
		switch {
		case g.Verdict == verdict.NA && !slices.ContainsFunc(w.report.Unserved, func(t archdb.Target) bool { return slices.Contains(g.targets, t.String()) }):
		case isBrief && g.Verdict == verdict.Exempt:
			exempt = append(exempt, g)
		case isBrief && g.Verdict == verdict.JIT && w.report.AllowJIT:
		default:
			lines = append(lines, strings.Join(g.targets, ", ")+": "+e.which(g.files)+g.Message)
			if g.Sources != nil && (!isBrief || !e.pkg.IsPublished) { // its makers' paths are of no use
				lines = append(lines, "  "+w.verdictOf(g)+": "+text.Few(list.Map(g.Sources, ui.ShortPath), w.most(len(g.Sources))))
			}
			lines = append(lines, w.kernels(g.Kernels)...)
		}
	}
	if exempt != nil {
		lines = append(lines, "exempt: "+exemptions(exempt, text.Strings(w.report.Targets)))
	}
	if compiling := list.Filter(e.files, func(f *File) bool { return f.NVRTC != 0 }); compiling != nil && !strings.Contains(strings.Join(lines, ""), "NVRTC") {
		lines = append(lines, e.which(compiling)+"it compiles kernels at run time with NVRTC "+compiling[0].NVRTC.String())
	}
	return append(lines, w.warnings(e)...)
}

// verdictOf is that of the file, where the containers that fail are only some of its own.
func (w wording) verdictOf(g ground) string {
	if g.Verdict == verdict.Fail && g.Message != g.Cause {
		return string(verdict.Partial)
	}
	return string(g.Verdict)
}

func (w wording) most(n int) int {
	if w.all {
		return n
	}
	return min(n, MaxNames)
}

// kernels gives a line to each of a few that have not been named yet.
func (w wording) kernels(demangled []string) []string {
	const longestWhole = 60
	var lines []string
	more := map[string]bool{}
	for _, kernel := range demangled {
		name := verdict.Brief(kernel)
		if w.all {
			name = kernel
		}
		switch {
		case w.named[name], strings.HasSuffix(name, "::EmptyKernel"):
		case len(lines) == MaxNames && !w.all:
			more[name] = true
		case len(kernel) <= longestWhole:
			lines, w.named[name] = append(lines, "  kernel "+kernel), true
		default:
			lines, w.named[name] = append(lines, "  kernel "+ui.Clip(name, w.all)), true
		}
	}
	if len(more) > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more; --all lists them", len(more)))
	}
	maps.Copy(w.named, more)
	return lines
}

var exemptionWords = []struct {
	reason verdict.Reason
	words  string
}{
	{verdict.OtherGPU, "kernels for other GPUs"}, {verdict.Alternative, "other builds of kernels that run"},
	{verdict.AsShipped, "gaps that its makers chose"}, {verdict.ByRule, "what a rule accepts"},
}

func exemptions(grounds []ground, all []string) string {
	var kinds []string
	for _, kind := range exemptionWords {
		targets := list.Filter(all, func(t string) bool {
			return slices.ContainsFunc(grounds, func(g ground) bool { return g.Reason == kind.reason && slices.Contains(g.targets, t) })
		})
		if targets != nil {
			kinds = append(kinds, fmt.Sprintf("%s (%s)", kind.words, strings.Join(targets, ", ")))
		}
	}
	return strings.Join(kinds, "; ")
}

// isGrave reports whether a warning is about code that may be called, and would not work.
func isGrave(w verdict.Warning) bool {
	return w.Reason == verdict.Hollow || w.Reason == verdict.Unreadable
}

func (w wording) warnings(e entry) []string {
	var lines []string
	for _, f := range e.files {
		for _, warning := range f.Warnings {
			if isGrave(warning) || e.pkg == nil || len(e.files) == 1 && warning.Reason != verdict.AsShipped || w.all {
				lines = append(lines, "warning: "+e.which([]*File{f})+warning.Message)
			}
		}
	}
	if most := 2 * MaxNames; len(lines) > most && !w.all {
		lines = append(lines[:most], fmt.Sprintf("and %d more; --all lists them", len(lines)-most))
	}
	if without := withWarning(e.files, verdict.NoFallback); len(e.files) > 1 && !w.all && without != nil {
		lines = append(lines, fmt.Sprintf("warning: no PTX fallback in all or part of %s, so newer GPUs cannot run that", text.Count(len(without), "file")))
	}
	return lines
}
