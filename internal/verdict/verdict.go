// Package verdict judges whether device code runs on a target. It touches no file but the one that it is given.
//
// Read looks at a file while it is open. It unpacks the image that each target takes, and others only to compare. The
// Reading that it returns is a value: what is learned of the file later gives another (WithNVRTC, AsPublished,
// WithRules). Result sums a reading up as one Finding for each target, and a Standard says whether a finding passes.
package verdict

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
)

// Verdict is the answer for one file and one target.
type Verdict string

// The verdicts.
const (
	Native  Verdict = "native"
	JIT     Verdict = "jit"
	Exempt  Verdict = "exempt"
	Partial Verdict = "partial"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
	NA      Verdict = "n/a"
)

// Reason says why a verdict is not Native, or what a warning is about.
type Reason string

// The reasons.
const (
	NoImage      Reason = "no-image"
	EmptyImage   Reason = "empty-image"
	Specialised  Reason = "specialised"
	OldDriver    Reason = "driver-too-old"
	PTXTooNew    Reason = "ptx-too-new"
	NeedsZstd    Reason = "zstd"
	WrongDriver  Reason = "driver-unsupported"
	LostKernels  Reason = "lost-kernels"
	Hollow       Reason = "hollow"
	ToolkitClash Reason = "toolkit-clash"
	NoDeviceCode Reason = "no-device-code"
	NoKernel     Reason = "missing-kernel"
	PTXOnly      Reason = "ptx-only"
	NotLinked    Reason = "not-device-linked"
	AwaitsLink   Reason = "lto"
	ByRule       Reason = "rule"
	Unsettled    Reason = "unsettled"
	Unreadable   Reason = "unreadable"
	OtherHost    Reason = "other-host"
	AsShipped    Reason = "as-shipped"
	NoFallback   Reason = "no-ptx"
	RunTime      Reason = "run-time"
	NearMiss     Reason = "near-miss"
	OtherGPU     Reason = "other-gpu"
	Alternative  Reason = "alternative"
	TooNew       Reason = "too-new"
	Slimmed      Reason = "slimmed"
	NoDeviceLink Reason = "no-device-link"
	NewFunction  Reason = "driver-function"
	AMDCode      Reason = "amd-code"
	ImageRefuses Reason = "image-requirement"
)

// severity orders the verdicts from good to bad.
var severity = []Verdict{NA, Native, Exempt, JIT, Unknown, Partial, Fail}

// Compare orders verdicts from good to bad.
func (v Verdict) Compare(w Verdict) int { return slices.Index(severity, v) - slices.Index(severity, w) }

// Finding is a verdict with its grounds.
type Finding struct {
	Target  archdb.Target
	Verdict Verdict
	Reason  Reason
	Message string
	Cause   string // how the build came to make it so, where `archc run` saw that
	Fix     fix.Fix
	Kernels []string    // the demangled kernels behind a Partial or an Exempt
	Sources []string    // the sources behind the verdict, where they are known
	Need    archdb.Need // the oldest driver that loads what runs

	// Planned marks a verdict that is the best that the build could do: PTX from a toolkit too old for the
	// target, or LTO whose device link is still to come.
	Planned bool

	// RunsNothing says that all of an Exempt file's code is exempt.
	RunsNothing bool

	// WasSlimmed says that `archc slim` dropped the image which the target would have loaded.
	WasSlimmed bool

	// Gaps are the kinds of container that do not run natively, and Reason names the first. A verdict on the file as
	// a whole has none.
	Gaps []Gap
}

// ForEach returns a copy of the finding for every target, for a fault that does not depend on the GPU.
func (f Finding) ForEach(targets []archdb.Target) []Finding {
	findings := make([]Finding, len(targets))
	for i, t := range targets {
		findings[i] = f
		findings[i].Target = t
	}
	return findings
}

// Gap is the containers of a file that fall short on a target for one reason.
type Gap struct {
	Verdict    Verdict
	Reason     Reason
	Wording    Wording
	Containers int
	OutOf      int      // all the file's containers, if the gap is only some of them
	Kernels    []string // demangled
	Sources    []string
}

// Message says what is wrong, and with how much of the file.
func (g Gap) Message() Wording {
	if g.OutOf == 0 {
		return g.Wording
	}
	share := fmt.Sprintf("%d of its %d containers: ", g.Containers, g.OutOf)
	return Wording{share + g.Wording.One, share + g.Wording.Several}
}

// Wording is a message as it is said of one GPU, and as it is said of several that fare alike.
type Wording struct{ One, Several string }

// saying returns a wording that is the same for any number of GPUs.
func saying(format string, args ...any) Wording {
	text := fmt.Sprintf(format, args...)
	return Wording{text, text}
}

// sayingOf returns a wording whose format takes an architecture first.
func sayingOf(arch any, format string, args ...any) Wording {
	with := func(first any) string { return fmt.Sprintf(format, append([]any{first}, args...)...) }
	return Wording{with(arch), with("these")}
}

// Warning is a fault that stops nothing from loading.
type Warning struct {
	Reason  Reason
	Message string
	Fix     fix.Fix
}
