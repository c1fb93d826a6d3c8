package main

import "archc/internal/verdict"

// outcome is what became of a launch.
type outcome string

const (
	ran      outcome = "ran"
	ranByJIT outcome = "ran through PTX"
	failed   outcome = "failed"
)

// outcomeOf takes whether a launch worked as it is, and whether it worked with the driver's PTX compiler switched off.
func outcomeOf(worked, workedWithoutJIT bool) outcome {
	switch {
	case !worked:
		return failed
	case !workedWithoutJIT:
		return ranByJIT
	}
	return ran
}

// agreement is how a verdict stands to an outcome.
type agreement string

const (
	agrees     agreement = "agrees"
	noClaim    agreement = "no claim"
	falsePass  agreement = "FALSE PASS"
	falseAlarm agreement = "FALSE ALARM"
	wrongWay   agreement = "WRONG WAY" // it runs, but from SASS where archc said PTX, or the reverse
)

// isWrong reports whether the launch contradicts archc.
func (a agreement) isWrong() bool { return a != agrees && a != noClaim }

// promises are the outcomes that verdicts foretell.
var promises = map[verdict.Verdict]outcome{
	verdict.Native:  ran,
	verdict.JIT:     ranByJIT,
	verdict.Partial: failed,
	verdict.Fail:    failed,
}

// compare holds a verdict against what happened.
func compare(v verdict.Verdict, happened outcome) agreement {
	switch promised := promises[v]; {
	case promised == "":
		return noClaim
	case promised == happened:
		return agrees
	case happened == failed:
		return falsePass
	case promised == failed:
		return falseAlarm
	}
	return wrongWay
}
