package errlog

import (
	"embed"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/list"
)

//go:embed table/*.toml dialects.toml facts.toml platforms.toml terms.toml translations.toml
var tables embed.FS

// Signature is a known error: a row in the folder table. README.md describes the fields.
type Signature struct {
	Name                 string
	Text, Beside, Unless []pattern
	Missing              missingThings // signatures adds them to Text
	On                   []string
	Code                 int
	OldCode              int `toml:"old_code"`
	Hides                []string
	IsWeak               bool `toml:"weak"`
	IsHarmless           bool `toml:"harmless"`
	IsMoot               bool `toml:"moot"`
	IsWarning            bool `toml:"warning"`
	IsLastResort         bool `toml:"last_resort"`
	IsGuess              bool `toml:"guess"`
	NeedsFault           bool `toml:"needs_fault"`
	Cause, Cleared       wording
	Fix, Command, Still  wording
	ByHand               wording `toml:"by_hand"`
	Needs                Need
	Look                 []string
	Shows                Symptom
}

// isCuredByRun reports whether the usual fix is `archc run`.
func (s Signature) isCuredByRun() bool {
	return strings.Contains(string(s.Command), "{run}") || strings.Contains(string(s.Command), "archc run")
}

// NeedsFetching reports whether `archc run` cures the error only with a toolkit that it fetches.
func (s Signature) NeedsFetching() bool {
	return s.Needs == Toolkit || strings.Contains(string(s.Command), "--toolkit managed")
}

// Symptom is what an error proves of the code that failed, or of its build.
type Symptom string

// The symptoms.
const (
	NoImage      Symptom = "no-image"
	NoFunction   Symptom = "no-function" // no image fits, or the code's toolkit clashes with PyTorch's
	OnlyPTX      Symptom = "only-ptx"
	Unreadable   Symptom = "unreadable" // to the driver
	TooNew       Symptom = "too-new"    // for the driver
	NoDeviceCode Symptom = "no-device-code"
	CPUTorch     Symptom = "cpu-torch"
	DoesNotLoad  Symptom = "does-not-load"

	ExecutableStack Symptom = "executable-stack"
	MixedLibraries  Symptom = "mixed-libraries" // of CUDA's, from two toolkits
	NoPythonHeaders Symptom = "no-python-headers"
	NoCCompiler     Symptom = "no-c-compiler"

	NoGPU           Symptom = "no-gpu"
	RefusedCompiler Symptom = "refused-compiler"
	OldCompiler     Symptom = "old-compiler" // for the C++ that the sources need
	NoCompiler      Symptom = "no-compiler"
	HiddenTorch     Symptom = "hidden-torch" // if the build was isolated, it lacked the installed PyTorch
)

// LacksImage reports whether the symptom points to code that has no image for the GPU.
func (s Symptom) LacksImage() bool { return s == NoImage || s == NoFunction }

// IsOfLaunch reports whether the symptom only shows that some code did not start, and not whose or why.
func (s Symptom) IsOfLaunch() bool {
	return s.LacksImage() || s == OnlyPTX || s == Unreadable || s == TooNew
}

// signatures returns the rows of all the table's files, in order.
var signatures = sync.OnceValue(func() (rows []Signature) {
	entries, _ := tables.ReadDir("table")
	for _, entry := range entries {
		var file struct{ Error []Signature }
		archdb.DecodeTable(tables, "table/"+entry.Name(), &file)
		var above Signature // the last row with a cause
		for _, s := range file.Error {
			s.Text = append(s.Text, s.Missing...)
			if s.Cause == "" {
				s = above.withPatternsOf(s)
			} else {
				above = s
			}
			rows = append(rows, s)
		}
	}
	return rows
})

// withPatternsOf returns the signature for a row that only gives it more patterns.
func (s Signature) withPatternsOf(row Signature) Signature {
	s.Text, s.Beside, s.Unless, s.On = row.Text, row.Beside, row.Unless, row.On
	s.Code, s.OldCode = row.Code, row.OldCode
	s.IsWeak = s.IsWeak || row.IsWeak
	return s
}

// The rows that any log is searched for, and those that are tried only where none of them explains it.
var (
	usualSignatures = sync.OnceValue(func() []Signature {
		return list.Filter(signatures(), func(s Signature) bool { return !s.IsLastResort })
	})
	lastResorts = sync.OnceValue(func() []Signature {
		return list.Filter(signatures(), func(s Signature) bool { return s.IsLastResort })
	})
)
