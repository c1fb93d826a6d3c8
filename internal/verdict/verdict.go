// Package verdict judges whether device code runs on a target. It is a function of a file's bytes and the
// target, and opens a payload only where that can change the verdict.
package verdict

import (
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/record"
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
)

// Finding is a verdict with its grounds.
type Finding struct {
	Target  archdb.Target
	Verdict Verdict
	Reason  Reason
	Message string
	Remedy  fix.Fix
	Fix     string      // Remedy as text
	Kernels []string    // demangled: those behind a Partial or an Exempt
	Sources []string    // likewise, where known
	Need    archdb.Need // the oldest driver that loads what runs
	// Planned marks a verdict that is the best that the build could do: PTX from a toolkit too old for the
	// target, or LTO whose device link is still to come.
	Planned bool
	// Gaps are the kinds of container that do not run natively, the one that Reason names first. A verdict on the file as
	// a whole has none.
	Gaps []Gap
}

// Gap is the containers of a file that fall short on a target for one reason.
type Gap struct {
	Verdict    Verdict
	Reason     Reason
	Cause      string
	Message    string // Cause, with how much of the file it concerns
	Containers int
	Kernels    []string // demangled
	Sources    []string
}

// severity orders the verdicts from good to bad.
var severity = []Verdict{NA, Native, Exempt, JIT, Unknown, Partial, Fail}

// Compare orders verdicts from good to bad.
func (v Verdict) Compare(w Verdict) int { return slices.Index(severity, v) - slices.Index(severity, w) }

// WithRemedy returns the finding with another fix.
func (f Finding) WithRemedy(remedy fix.Fix) Finding {
	f.Remedy, f.Fix = remedy, remedy.String()
	return f
}

// Warning is a fault that stops nothing from loading.
type Warning struct {
	Reason  Reason  `json:"reason"`
	Message string  `json:"message"`
	Fix     string  `json:"fix"` // Remedy as text
	Remedy  fix.Fix `json:"-"`
}

// WithRemedy returns the warning with another fix.
func (w Warning) WithRemedy(remedy fix.Fix) Warning {
	w.Remedy, w.Fix = remedy, remedy.String()
	return w
}

// Options are what a verdict depends on besides the file and the target.
type Options struct {
	Library  archdb.Library // what the database knows of the file
	Deep     bool           // open every image
	Built    bool           // it was just built here, so a hollow kernel counts unless the record says that it was asked for
	Prebuilt bool           // it may turn out to be published, so look for what AsPublished needs
	NameFew  bool           // in a finding, name one kernel of each template
	NameAll  bool           // look up the kernels of every container
	Record   record.Lookup  // may be nil
	Expect   []string       // parts of kernels' names to look for
	Rebuild  string         // the shell line that builds the file again, if known
}
