package record

// Fast is what `fast` did with one source.
type Fast struct {
	Source  string      `json:"source"`
	Outcome FastOutcome `json:"outcome"`
	Why     string      `json:"why,omitempty"`
	Error   string      `json:"error,omitempty"` // the first that made `max` fall back
	Trimmed int         `json:"trimmed"`         // architectures whose PTX came of trimmed source
	Max     *Fast       `json:"max,omitempty"`   // under a check, what `max` would give; the rest is then about `true`
}

// FastOutcome is how `fast` ended.
type FastOutcome string

// The outcomes. The last two come only of a check.
const (
	Used         FastOutcome = "used"
	SteppedAside FastOutcome = "stepped-aside" // it had nothing to gain
	FellBack     FastOutcome = "fell-back"     // an error, or a difference that a witness saw
	Same         FastOutcome = "same"
	Differs      FastOutcome = "differs" // in a way that no witness would see
)
