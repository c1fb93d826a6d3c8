package why

import (
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/verdict"
)

// explainFromLog explains an error by the log's facts.
func (e Evidence) explainFromLog(m errlog.Match) Error {
	if m.Cleared != "" && allRun(e.Targets, onlySASS(e.Facts.TorchCodes)) {
		return Error{
			Name: m.Name, Cause: e.Cleared(m), Harmless: true, FixJSON: doctor.FixJSON{Advice: "nothing"},
			isInferred: true,
		}
	}
	problems, ofCompilers := e.inferCulprits(m, true)
	e.LacksCompilers = slices.ContainsFunc(ofCompilers, isBeyondRun)
	found := e.usually(m)
	found.Missing = e.missingFact(m, problems)
	ofHost, isHostAtFault := list.Find(ofCompilers, func(p doctor.Problem) bool { return p.Kind == doctor.InCompiler })
	if isHostAtFault && m.IsWeak { // such an error does not say what is wrong
		found.Cause, found.Guess, found.isInferred = ofHost.Text, true, true
	}
	if len(problems) == 0 {
		return found
	}
	sure, _ := e.withoutGuesses().inferCulprits(m, false)
	found.Guess = !slices.ContainsFunc(sure, func(p doctor.Problem) bool { return findTheSame(p, problems[0]) })
	found.isInferred = true
	if found.Note == "" {
		found.Note = "inferred from the log; on that machine, `archc doctor` reads the files themselves"
	}
	for i, p := range problems {
		problems[i].Fix = e.fitted(m, p, ofCompilers)
	}
	return found.blaming(problems)
}

// isBeyondRun reports whether a problem with the compilers is one that `archc run` cannot get round.
func isBeyondRun(p doctor.Problem) bool { return !p.IsCuredByRun }

// inferCulprits returns the problems that would explain an error, and apart from them what is wrong with the log's
// toolkit and compiler. That is no news beside an error of the build, and beside any other it only bears on the fix.
func (e Evidence) inferCulprits(m errlog.Match, mayGuess bool) (problems, ofCompilers []doctor.Problem) {
	for _, p := range culprits(m, slices.DeleteFunc(e.infer(m, mayGuess), saysTooLittle), nil) {
		if isOfKind(p, doctor.InToolkit, doctor.InCompiler) {
			ofCompilers = append(ofCompilers, p)
		} else {
			problems = append(problems, p)
		}
	}
	return problems, ofCompilers
}

// saysTooLittle reports whether an inferred problem only says that too little is known of some device code.
func saysTooLittle(p doctor.Problem) bool {
	return len(p.Faults) > 0 && list.Every(p.Faults, func(f doctor.Fault) bool { return f.Verdict != verdict.Fail })
}

// withoutGuesses returns the evidence with only what tools have printed for the person with the error.
func (e Evidence) withoutGuesses() Evidence {
	e.Facts = e.Facts.Sure()
	if e.areGPUsStated {
		e.Targets = e.Facts.GPUs
	}
	return e
}

// findTheSame reports whether two problems blame the same thing for the same reasons.
func findTheSame(a, b doctor.Problem) bool {
	haveOneReason := func(f, g doctor.Fault) bool { return f.Reason == g.Reason }
	return a.ID == b.ID && a.Package == b.Package && slices.EqualFunc(a.Faults, b.Faults, haveOneReason)
}

// fitted returns an inferred problem's fix as it goes on the log's platform, and with the compilers that it needs.
func (e Evidence) fitted(m errlog.Match, p doctor.Problem, ofCompilers []doctor.Problem) fix.Fix {
	f := p.Fix
	if args, isPips := strings.CutPrefix(f.Command.String(), "pip "); isPips {
		f.Command = fix.Shell(e.Phrase("pip") + " " + args)
	}
	if f.Rebuilds {
		f = e.rebuildFitted(f, ofCompilers)
	}
	wantsDriver := slices.ContainsFunc(p.Faults, func(f doctor.Fault) bool { return f.Reason.IsOfDriver() })
	switch {
	case p.Kind == doctor.InDriver, wantsDriver && p.Kind != doctor.InTorch:
		return e.Adapt(errlog.NewerDriver, f)
	case m.Needs == errlog.NewerDriver:
		return f
	case (m.Needs == "" || m.Needs == errlog.GPUCode) && p.Kind == doctor.InTorch:
		return e.Adapt(errlog.CUDATorch, f)
	}
	return e.Adapt(m.Needs, f)
}

// rebuildFitted adds to a fix that builds something again what `archc run` cannot bring to that.
func (e Evidence) rebuildFitted(f fix.Fix, ofCompilers []doctor.Problem) fix.Fix {
	if e.IsByHand() {
		f = fix.Advise("%s; build with %s", f.Advice, e.Phrase("option"))
	}
	if lack, found := list.Find(ofCompilers, isBeyondRun); found {
		f.Advice = fmt.Sprintf("%s; archc cannot fetch the compilers for that, so %s", f.Advice, lack.Fix.Advice)
	}
	return f
}

// missingFact names the first fact that the log lacks, of the facts that would settle an error's cause.
func (e Evidence) missingFact(m errlog.Match, found []doctor.Problem) errlog.FactKind {
	f := e.Facts
	lacksDriver := list.Every(e.Targets, func(t archdb.Target) bool { return t.Driver.CUDA == 0 }) &&
		!f.States(errlog.Driver, errlog.DriverCUDA, errlog.JetPack, errlog.L4T)
	lacksTorchCUDA := e.Trace.IsTorch &&
		!f.States(errlog.TorchCUDA, errlog.TorchCodes, errlog.TorchRange, errlog.Codes, errlog.SomeCUDA, errlog.JetPack)
	lacksToolkit := !f.States(errlog.NVCC, errlog.BuiltWith, errlog.Codes, errlog.SomeCUDA)

	isOfDriver := m.Shows == errlog.OnlyPTX || m.Shows == errlog.Unreadable || m.Shows == errlog.TooNew
	isOpen := len(found) == 0
	needsVersions := isOfDriver && isOpen // of the CUDA that built the code
	installsTorch := func(p doctor.Problem) bool { return p.Kind == doctor.InTorch && !p.Fix.Command.IsZero() }
	switch {
	case lacksDriver && isOfDriver:
		return errlog.Driver
	case len(e.Targets) == 0 && (m.Shows.LacksImage() || m.Shows == errlog.OnlyPTX) && isOpen:
		return errlog.GPU
	case lacksTorchCUDA && needsVersions, lacksTorchCUDA && m.Shows.LacksImage() && !e.failsInExtension():
		return errlog.TorchCUDA
	case lacksToolkit && needsVersions, lacksToolkit && m.Shows == errlog.NoFunction:
		return errlog.NVCC
	case lacksDriver && slices.ContainsFunc(found, installsTorch): // the driver decides which index will do
		return errlog.Driver
	}
	return ""
}
