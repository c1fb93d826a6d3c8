package main

import (
	"archc/internal/verdict"
)

// Outcome is what became of a launch.
type Outcome string

// The outcomes.
const (
	Ran       Outcome = "ran"
	RanByJIT  Outcome = "ran through PTX"
	DidNotRun Outcome = "failed"
)

// OutcomeOf takes whether a probe worked as it is, and with the driver's PTX compiler switched off.
func OutcomeOf(worked, workedWithoutJIT bool) Outcome {
	switch {
	case !worked:
		return DidNotRun
	case !workedWithoutJIT:
		return RanByJIT
	}
	return Ran
}

// Agreement is how a verdict stands to an outcome.
type Agreement string

// The agreements.
const (
	Agrees     Agreement = "agrees"
	NoClaim    Agreement = "no claim"
	FalsePass  Agreement = "FALSE PASS"
	FalseAlarm Agreement = "FALSE ALARM"
	WrongWay   Agreement = "WRONG WAY" // it runs, but from SASS where archc said PTX, or the reverse
)

// IsWrong reports whether the launch contradicts archc.
func (a Agreement) IsWrong() bool { return a != Agrees && a != NoClaim }

// Compare holds a verdict against what happened.
func Compare(v verdict.Verdict, o Outcome) Agreement {
	promised := map[verdict.Verdict]Outcome{verdict.Native: Ran, verdict.JIT: RanByJIT, verdict.Partial: DidNotRun, verdict.Fail: DidNotRun}[v]
	switch {
	case promised == "":
		return NoClaim
	case promised == o:
		return Agrees
	case o == DidNotRun:
		return FalsePass
	case promised == DidNotRun:
		return FalseAlarm
	}
	return WrongWay
}

// Ops is a build of the sample project's three ops, with the program that checks their results.
type Ops struct {
	Folder, Rule string
	ThroughArchc bool
}

// AllOps lists both builds.
var AllOps = []Ops{{"ops/plain", "the three ops, built for sm_86", false}, {"ops/archc", "the three ops, through archc", true}}

// Library is where the ops' device code lies in the kit.
func (o Ops) Library() string { return o.Folder + "/libvisionops.so" }

// Program is where their check lies.
func (o Ops) Program() string { return o.Folder + "/visionops_check" }
