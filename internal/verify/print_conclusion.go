package verify

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// PrintConclusion writes the oldest drivers that would do, and the last line.
func PrintConclusion(p ui.Printer, r Report) {
	printMachines(p, r)
	p.Conclusion(r.OK, conclusion(r)+notJudged(r))
}

// printMachines says what the report has taken for granted of the targets' machines, and which drivers they need.
func printMachines(p ui.Printer, r Report) {
	for _, line := range r.leftToOtherCPU() {
		p.Line(line)
	}
	for _, c := range r.Compats {
		p.Linef("%s holds cuda-compat %s, which stands in for the older driver of %s",
			ui.ShortPath(c.Image), c.Driver, strings.Join(c.Targets, ", "))
	}
	printOldestDrivers(p, r)
}

// need is the oldest driver that loads everything that can run on the i-th target.
func (r Report) need(i int) (need archdb.Need) {
	for _, f := range r.Files {
		need = need.And(f.Findings[i].Need)
	}
	if need.CUDA != 0 && i < len(r.otherNeeds) {
		need = need.And(r.otherNeeds[i])
	}
	return need
}

func printOldestDrivers(p ui.Printer, r Report) {
	var drivers []string
	gpus := map[string][]string{} // by driver
	for i, t := range r.Targets {
		if r.need(i).CUDA == 0 {
			continue
		}
		driver := strings.TrimPrefix(t.Describe(r.need(i)), "driver ")
		if len(gpus[driver]) == 0 {
			drivers = append(drivers, driver)
		}
		if !slices.Contains(gpus[driver], t.Name) {
			gpus[driver] = append(gpus[driver], t.Name)
		}
	}
	if len(drivers) > 0 {
		each := list.Map(drivers, func(driver string) string {
			return driver + " for " + strings.Join(gpus[driver], ", ")
		})
		p.Line("oldest driver that would do: " + strings.Join(each, "; "))
	}
}

func conclusion(r Report) string {
	fails := func(f *File) bool { return !f.OK }
	count := text.Count(len(r.Files), "file")
	switch missing, isAnyMissing := list.Find(r.Missing, fails); {
	case r.OK:
	case slices.ContainsFunc(r.Files, fails):
		return fmt.Sprintf("%d of %s", list.Count(r.Files, fails), count)
	case isAnyMissing:
		return missing.shortPath()
	default:
		return "no file is for the CPU of " + text.List(r.Unserved)
	}
	served := list.Filter(r.Targets, func(t archdb.Target) bool { return !r.IsUnserved(t) })
	withCode := list.Count(r.Files, func(f *File) bool { return f.HasCode })
	what := text.Count(withCode, "file") + " with device code"
	if callers := text.Count(len(r.Files)-withCode, "file") + " using CUDA without kernels"; withCode == 0 {
		what = callers
	} else if withCode < len(r.Files) {
		what += " and " + callers
	}
	words := fmt.Sprintf("%s, for %s", what, text.List(served))
	isExempt := func(g verdict.Gap) bool { return g.Verdict == verdict.Exempt }
	if n := list.Count(r.Files, func(f *File) bool { return f.hasGap(isExempt) }); n > 0 {
		words += fmt.Sprintf("; %d with exempt parts", n)
	}
	if idle := r.targetsRunningNothing(); len(idle) > 0 {
		words += "; but no kernel runs on " + text.List(idle) + ", where all are exempt"
	}
	return words
}

// targetsRunningNothing lists those on which every file that is for their CPU is wholly exempt.
func (r Report) targetsRunningNothing() (targets []archdb.Target) {
	for i, t := range r.Targets {
		own := list.Filter(r.Files, func(f *File) bool { return f.HasCode && f.Findings[i].Verdict != verdict.NA })
		if len(own) > 0 && list.Every(own, func(f *File) bool { return f.Findings[i].RunsNothing }) {
			targets = append(targets, t)
		}
	}
	return targets
}

// notJudged ends the last line, if there is anything to count.
func notJudged(r Report) string {
	var counts []string
	add := func(n int, noun, which string) {
		if n > 0 {
			counts = append(counts, text.Count(n, noun)+" "+which)
		}
	}
	u := unjudgedOf(r)
	add(len(u.AtRunTime), "file", "whose kernels are compiled at run time")
	add(u.Unreadable, "file", "that could not be read")
	add(u.OtherHost, "file", "for another CPU")
	add(u.ForAMD, "file", "with code for AMD's GPUs")
	add(u.Ignored, "path", "ignored")
	add(u.Unsaved, "image", "saved without layers")
	if len(counts) == 0 {
		return ""
	}
	return "; not judged: " + strings.Join(counts, ", ")
}
