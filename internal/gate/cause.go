package gate

import (
	"fmt"

	"archc/internal/fix"
)

// The likely reasons why a build made no device code.
const (
	OutputsNotFound  fix.ID = "outputs-not-found"
	CompilesFailed   fix.ID = "compiles-failed"
	BuildsElsewhere  fix.ID = "builds-elsewhere"
	SwitchedOff      fix.ID = "switched-off"
	ForceCUDAOff     fix.ID = "force-cuda-off"
	AsksForGPU       fix.ID = "asks-for-gpu"
	NeverCalled      fix.ID = "never-called"
	NothingSeen      fix.ID = "nothing-seen"
	Prebuilt         fix.ID = "prebuilt"
	AlreadyInstalled fix.ID = "already-installed"
)

// The likely reasons why a file lacks a target, and what is worth saying of a build that may run.
const (
	Stale              fix.ID = "stale"
	NotWritten         fix.ID = "not-written"
	NotItsOwn          fix.ID = "not-its-own"
	OneImage           fix.ID = "one-image"
	LeftOut            fix.ID = "left-out"
	BelowFloor         fix.ID = "below-floor"
	NotListed          fix.ID = "not-listed"
	OtherCompiler      fix.ID = "other-compiler"
	ByClang            fix.ID = "by-clang"
	PastTheShim        fix.ID = "past-the-shim"
	LoadsThroughMirror fix.ID = "loads-through-mirror"
	LacksLibraries     fix.ID = "lacks-libraries"
)

// cause returns a problem. The functions that look for one return nil where the evidence does not show it.
func cause(id fix.ID, f fix.Fix, format string, args ...any) *fix.Problem {
	return &fix.Problem{ID: id, Text: fmt.Sprintf(format, args...), Fix: f}
}

// byRunning returns the fix that is a command alone.
func byRunning(command fix.Command) fix.Fix { return fix.Fix{Command: command} }
