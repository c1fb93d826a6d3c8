// Package why names the cause of an error in a log. Gather has the doctor examine this machine where the error may lie
// in it, and Explain is a pure function of what that found and of the facts in the log.
package why

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
	"archc/internal/verdict"
)

// Answer is what a log shows.
type Answer struct {
	Errors []Error       // the harmless ones last
	Facts  []errlog.Fact // on which any of them was judged
}

// Error is one that a log shows.
type Error struct {
	Name       string
	Code       int
	Cause      string // from its signature
	IsHarmless bool
	Fix        fix.Fix
	Problems   []doctor.Problem // Fix is then that of the first
	IsFromLog  bool             // those were found in the log's facts, and not on this machine
	Missing    errlog.Kind      // the fact that would tell more

	OldCode    int             // the log has only this number, from before CUDA 10.1
	Cleared    []string        // the packages in the trace, if nothing is wrong with them here
	ClearedFor []archdb.Target // and for which targets
}

// Explain lists the known errors in the evidence.
func Explain(e Evidence) Answer {
	var a Answer
	var harmless []Error
	var shown []string
	for _, m := range e.matches {
		found := e.explain(m)
		if found.IsFromLog || found.Missing != "" || found.IsHarmless != m.IsHarmless {
			a.Facts = e.facts.Read
		}
		switch mended := list.Map(found.Problems, func(p doctor.Problem) string { return p.Package + p.Fix.String() }); {
		case found.IsHarmless:
			harmless = append(harmless, found)
		case m.NeedsFault && found.Problems == nil:
		case len(mended) > 0 && list.Every(mended, func(s string) bool { return slices.Contains(shown, s) }): // two errors of one fault
			found.Problems, found.Missing = nil, ""
			fallthrough
		default:
			a.Errors, shown = append(a.Errors, found), append(shown, mended...)
		}
	}
	a.Errors = append(a.Errors, harmless...)
	return a
}

func (e Evidence) explain(m errlog.Match) Error {
	found := Error{Name: m.Name, Code: m.Code, IsHarmless: m.IsHarmless}
	if m.ByOldCode {
		found.OldCode = m.OldCode
	}
	if found.Cause, found.Fix = m.Words(e.targets); found.Fix.IsZero() {
		found.Fix = e.lookThere()
	}
	if m.Look == nil || e.explainHere(m, &found) {
		return found
	}
	if m.Cleared != "" && e.runs(list.Filter(e.facts.TorchCodes, func(c archdb.Code) bool { return c.Kind == archdb.SASS })) {
		found.Cause, found.IsHarmless, found.Fix = m.Cleared, true, fix.Advise("nothing")
		return found
	}
	machine := e.described(m)
	problems := list.Filter(machine.Problems(false, false), func(p doctor.Problem) bool { return !isGuess(p) })
	if found.Problems = culprits(m, problems, nil); found.Problems != nil {
		found.Fix, found.IsFromLog = found.Problems[0].Fix, true
	}
	found.Missing = e.missing(m, found.Problems)
	return found
}

// isGuess reports whether a problem only says that too little is known.
func isGuess(p doctor.Problem) bool {
	return p.Faults != nil && list.Every(p.Faults, func(f doctor.Fault) bool { return f.Verdict != verdict.Fail })
}

// explainHere reports whether this machine has the last word on an error.
func (e Evidence) explainHere(m errlog.Match, found *Error) bool {
	// If the trace comes from another machine, the packages on this one are not to blame. Its build tools may be.
	if e.machine == nil || e.elsewhere && !looksAt(m, doctor.InToolkit, doctor.InCompiler) {
		return false
	}
	problems := list.Filter(e.machine.Suspicions(false, false), func(p doctor.Problem) bool { return p.Kind != doctor.InLoading || e.isSaid(p) })
	found.Problems = culprits(m, problems, e.inTrace)
	checked := list.Filter(e.machine.Packages, func(p *doctor.Package) bool {
		return slices.Contains(e.inTrace, p.Name) || e.isChosen && len(e.inTrace) == 0 && p.Files != nil
	})
	switch {
	case found.Problems != nil:
		found.Fix = found.Problems[0].Fix
	case checked == nil || !looksAt(m, doctor.InPackage):
		return false
	case len(e.machine.Targets) == 0:
		found.Fix = fix.Fix{
			Advice:  "no GPU is visible here, so name the one that failed; `archc gpus` lists the names",
			Command: fix.Run("archc", "doctor", "--target", "GPU"),
		}
	default:
		found.Cleared, found.ClearedFor = text.Strings(checked), e.machine.Targets
	}
	return true
}

// isSaid reports whether a problem in loading is the one that the loader complains of in the log.
func (e Evidence) isSaid(p doctor.Problem) bool {
	said := e.facts.Load
	cause, _ := p.Cause.(doctor.DoesNotLoad)
	return slices.ContainsFunc(cause.Faults, func(f doctor.LoadFault) bool {
		if said == (errlog.LoadError{}) {
			return f.Weight != doctor.Doubtful && slices.Contains(e.inTrace, p.Package)
		}
		return f.Symbol != "" && f.Symbol == said.Symbol || f.Version != "" && f.Version == said.Version || f.Library != "" && f.Library == said.Library
	})
}

// lookThere is the fix where the log does not tell which file is at fault.
func (e Evidence) lookThere() fix.Fix {
	if e.trace.IsProgram {
		return fix.Fix{Advice: "find the library at fault and its fix, on the machine that failed", Command: fix.Run("archc", "doctor", cmp.Or(e.trace.Program, "PROGRAM"))}
	}
	return fix.Fix{Advice: "find the file at fault and its fix, in the environment that failed; for a program that is not Python, add its path", Command: fix.Run("archc", "doctor")}
}
