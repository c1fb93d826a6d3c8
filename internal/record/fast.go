package record

// Fast is what `fast` did with one source.
type Fast struct {
	Source  string      `json:"source"`
	Outcome FastOutcome `json:"outcome"`
	Why     string      `json:"why,omitempty"`
	Error   string      `json:"error,omitempty"` // the compiler's first error, if that made `max` fall back
	Trimmed int         `json:"trimmed"`         // how many architectures' PTX came of trimmed source

	// Max is what `max` would give, under a check. The other fields are then about `true`.
	Max *Fast `json:"max,omitempty"`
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
