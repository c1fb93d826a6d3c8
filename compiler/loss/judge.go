package loss

import (
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// lostBeside reports whether a function has lost work that it has in a reference.
func (s *summary) lostBeside(reference *summary) (Kind, bool) {
	var kind Kind
	switch {
	case !reference.hasEffect:
		return "", false
	case !s.hasEffect:
		kind = Empty
	case s.ignoresArray(reference), s.ignoresScalar(reference):
		kind = Blind
	case s.isKernel && !s.storesData && len(reference.computed) > 0:
		kind = Blind
	case s.dropsOutput(reference) && s.branches == reference.branches && s.computesNoMoreThan(reference):
		kind = Mute
	case reference.loopsOnTensors && !s.loopsOnData: // its tiles still go to shared memory, and nothing multiplies them
		kind = Blind
	case s.saysNotImplemented(reference), s.gainsTrap(reference) && s.computesPartOf(reference):
		return Traps, true
	default:
		return "", false
	}
	if s.gainsTrap(reference) {
		kind = Traps
	}
	return kind, true
}

// ignoresArray reports whether the reference reads some memory that the function does not. One that reads other memory
// in its place does the work another way.
func (s *summary) ignoresArray(reference *summary) bool {
	isLost := func(array path) bool {
		switch {
		case slices.ContainsFunc(s.arrays, array.mayBe):
			return false
		case slices.ContainsFunc(s.written, array.mayBe): // it was updated in place, and is now overwritten
			return !s.readsUnknown && reference.readsBeforeWriting(array)
		case s.readsPointerTo(array):
			return false
		}
		return !reference.isScratch(array)
	}
	return slices.ContainsFunc(reference.arrays, isLost) && !s.readsOtherArray(reference)
}

// dropsOutput reports whether the reference writes some memory that the function does not, with no other in its place.
// That alone is no loss: a fallback may share its work out otherwise, and need no buffer for a later kernel.
func (s *summary) dropsOutput(reference *summary) bool {
	isUnwritten := func(by *summary) func(path) bool {
		return func(array path) bool { return !slices.ContainsFunc(by.written, array.mayBe) }
	}
	isLost := func(array path) bool { return isUnwritten(s)(array) && !reference.isScratch(array) }
	return s.isKernel && !s.writesUnknown && slices.ContainsFunc(reference.written, isLost) &&
		!slices.ContainsFunc(s.written, isUnwritten(reference))
}

func (s *summary) readsPointerTo(array path) bool {
	last := len(array) - 1
	return last > 0 && slices.ContainsFunc(s.fields, field{array[:last], array[last].offset, pointerSize}.overlaps)
}

func (s *summary) readsOtherArray(reference *summary) bool {
	return slices.ContainsFunc(s.arrays, func(array path) bool {
		return !slices.ContainsFunc(reference.arrays, array.mayBe) && !reference.readsPointerTo(array)
	})
}

// ignoresScalar reports whether the reference's results are made of a parameter that the function does not look at, with
// no other in its place. A device function may well return a size that only depends on the architecture.
func (s *summary) ignoresScalar(reference *summary) bool {
	isUnread := func(by *summary) func(field) bool {
		return func(f field) bool { return !slices.ContainsFunc(by.fields, f.overlaps) }
	}
	if !s.isKernel && s.hasConstants {
		return false
	}
	return slices.ContainsFunc(reference.scalars, isUnread(s)) && !slices.ContainsFunc(s.fields, isUnread(reference))
}

var (
	// alwaysFalse matches the text of an assertion that checks nothing: assert(0), or assert(false && "why").
	alwaysFalse    = text.Pattern(`^[( ]*((0|false)[) ]*($|&&)|! *")`)
	notImplemented = text.Pattern(`(?i)not (yet )?implemented|unimplemented|no device code|` +
		`(unsupported|not supported|requires?|needs?)\b.{0,40}\b(sm_?\d|arch|compute capab|gpu)`)
)

// newTexts returns the string literals that the reference lacks, but for assertions that check something.
func (s *summary) newTexts(reference *summary) []string {
	return list.Filter(s.texts, func(literal string) bool {
		isCondition := strings.Contains(literal, "&&") || strings.Contains(literal, "||")
		return !slices.Contains(reference.texts, literal) && (!isCondition || alwaysFalse().MatchString(literal))
	})
}

func (s *summary) saysNotImplemented(reference *summary) bool {
	return len(s.complaints) > 0 && slices.ContainsFunc(s.newTexts(reference), notImplemented().MatchString)
}

// gainsTrap reports whether the function can end the kernel in a new way, other than by an assertion that checks something.
func (s *summary) gainsTrap(reference *summary) bool {
	return slices.ContainsFunc(s.complaints, func(c complaint) bool {
		if c == assertion {
			return slices.ContainsFunc(s.newTexts(reference), alwaysFalse().MatchString)
		}
		return c.ends() && !slices.Contains(reference.complaints, c)
	})
}

// computesPartOf reports whether the function lacks a kind of the reference's arithmetic, and has nothing in its place.
// A fallback has other operations, or more of them.
func (s *summary) computesPartOf(reference *summary) bool {
	return s.computesNoMoreThan(reference) && len(s.computed) < len(reference.computed)
}

func (s *summary) computesNoMoreThan(reference *summary) bool {
	for name, count := range s.computed {
		if count > reference.computed[name] {
			return false
		}
	}
	return true
}
