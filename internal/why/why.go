// Package why is `archc why`. It names the cause of each known error in a log, and its fix.
//
// Gather reads the log, and has doctor examine this machine if the log may be from here. Explain is a pure function of
// that evidence. For each error it takes the problems of this machine, or else infers problems from the log's facts
// with doctor's functions, and keeps the problems that would explain the error.
package why

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
	"archc/internal/toolkits"
	"archc/internal/ui"
)

// Explanation is the answer of `archc why`.
type Explanation struct {
	Schema int           `json:"schema"`
	Known  bool          `json:"known"`
	Errors []Error       `json:"errors"`          // the harmless ones last
	Facts  []errlog.Fact `json:"facts,omitempty"` // set if any error was judged by them

	candidates []archdb.Target // the GPUs that the log names without saying which has failed
	namesGPU   bool            // even if too little of the name to tell which it is

	driverReport string // the command that shows the driver's version on the log's platform
}

// Error is a known error that a log shows.
type Error struct {
	Name     string               `json:"name"`
	Code     int                  `json:"code,omitempty"`
	Cause    string               `json:"cause"`
	Guess    bool                 `json:"guess,omitempty"` // the log suggests the cause, and does not show it
	Harmless bool                 `json:"harmless,omitempty"`
	Problems []doctor.ProblemJSON `json:"problems,omitempty"`
	Note     string               `json:"note,omitempty"`
	Missing  errlog.FactKind      `json:"missing,omitempty"` // the fact that would tell more

	doctor.FixJSON // the first problem's fix, or else the signature's

	isInferred bool // the log's facts gave the problems, or showed the error to be harmless
	isBroad    bool // Cause only says what the error means, so that a problem says more

	replacesTorch bool
}

// Explain lists the known errors in the evidence.
func Explain(e Evidence) Explanation {
	x := Explanation{Schema: ui.Schema, Errors: []Error{}, candidates: e.Facts.MaybeGPUs}
	x.namesGPU = e.Facts.States(errlog.GPU)
	x.driverReport = e.Phrase("driver_report")
	var harmless []Error
	for _, m := range e.matches {
		found := e.explain(m)
		switch {
		case found.Harmless:
			harmless = append(harmless, found)
		case m.NeedsFault && len(found.Problems) == 0:
			continue
		default:
			if len(found.Problems) > 0 && list.Every(found.Problems, x.shows) { // two errors of one fault
				found.Problems, found.Missing, found.Note = nil, "", ""
			}
			x.Errors = append(x.Errors, found)
		}
		if found.isInferred || found.Missing != "" {
			x.Facts = e.Facts.Read
		}
		if found.replacesTorch { // so no later fix may keep it
			e.Facts.Torch = python.Torch{}
		}
	}
	x.Errors = append(x.Errors, harmless...)
	x.Known = len(x.Errors) > 0
	return x
}

// shows reports whether an earlier error already has the user apply a problem's fix to the same package.
func (x Explanation) shows(p doctor.ProblemJSON) bool {
	isSame := func(shown doctor.ProblemJSON) bool { return shown.Package == p.Package && shown.FixJSON == p.FixJSON }
	return slices.ContainsFunc(x.Errors, func(e Error) bool { return slices.ContainsFunc(e.Problems, isSame) })
}

// explain starts from an error's signature, and adds what this machine shows, or else what the log's facts show.
func (e Evidence) explain(m errlog.Match) Error {
	if len(m.Look) == 0 {
		return e.usually(m)
	}
	if found, isSettled := e.explainHere(m, e.usually(m)); isSettled {
		return found
	}
	return e.explainFromLog(m)
}

// usually returns an error as its signature has it, in words that fit the situation.
func (e Evidence) usually(m errlog.Match) Error {
	needs := toolkits.Needs{Targets: e.Targets, Torch: e.Facts.Torch.CUDA}
	if m.NeedsFetching() && !needs.CanFetch() {
		e.LacksCompilers = true
	}
	words := e.Explain(m)
	usual := Error{
		Name: m.Name, Code: m.Code, Cause: words.Text, Guess: m.IsGuess, Harmless: m.IsHarmless,
		FixJSON: doctor.FixOf(words.Fix), isBroad: m.Shows.IsOfLaunch() || m.NeedsFault,
	}
	if m.Shows.LacksImage() && looksAt(m, doctor.InPackage) && !e.IsByHand() {
		usual.FixJSON = e.withDoctor(usual.Advice)
	}
	switch {
	case e.isReply:
		usual.Note = "this error reads like a reply's, and the text before it shows none that archc knows"
	case m.ByOldCode:
		usual.Note = fmt.Sprintf("that is what error %d meant before CUDA 10.1", m.OldCode)
	}
	return usual
}

// withDoctor adds to some advice the command that tells which file it is about.
func (e Evidence) withDoctor(advice string) doctor.FixJSON {
	if e.Trace.IsProgram {
		return doctor.FixJSON{
			Advice:  advice + ". To find the library at fault, run this where it failed",
			Command: "archc doctor " + text.Quote(cmp.Or(e.Trace.Program, "PROGRAM")),
		}
	}
	return doctor.FixJSON{
		Advice:  advice + ". To find the file at fault, run this where it failed, adding the path of a native program",
		Command: "archc doctor",
	}
}

// blaming returns the error with the problems that explain it, if there are any.
func (found Error) blaming(problems []doctor.Problem) Error {
	if len(problems) > 0 {
		found.Problems = list.Map(doctor.Joined(problems), doctor.Problem.JSON)
		found.FixJSON = found.Problems[0].FixJSON
		found.replacesTorch = problems[0].Kind == doctor.InTorch
	}
	return found
}

// explainHere adds what this machine shows of an error, and reports whether that is the last word.
func (e Evidence) explainHere(m errlog.Match, found Error) (_ Error, isSettled bool) {
	// If the trace comes from another machine, this machine's packages are not to blame. Its build tools may be.
	isOfOtherPackages := e.isElsewhere && !looksAt(m, doctor.InToolkit, doctor.InCompiler)
	if e.machine == nil || isOfOtherPackages {
		return found, false
	}
	problems := culprits(m, list.Filter(e.machine.Suspicions(), e.agreesWithLoader), e.inTrace)
	checked := list.Filter(e.machine.Packages, func(p *doctor.Package) bool {
		if len(e.inTrace) == 0 {
			return e.isChosen && p.HasFiles()
		}
		return slices.Contains(e.inTrace, p.Name)
	})
	switch {
	case len(problems) > 0:
		found.Guess = e.isOnlySuspect(problems)
		return found.blaming(problems), true
	case len(checked) == 0, !looksAt(m, doctor.InPackage):
		return found, false
	case len(e.machine.Targets) == 0:
		found.Advice = "no GPU is visible here, so name the one that failed; `archc gpus` lists the names"
		found.Command = "archc doctor --target GPU"
	default:
		found.Note = fmt.Sprintf("on this machine nothing is wrong with %s for %s, so the log is from another, "+
			"or the code was compiled at run time", text.List(checked), text.List(e.machine.Targets))
	}
	return found, true
}
