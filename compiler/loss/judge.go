package loss

import (
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// lossBeside says how a function has lost work that it has in a reference, if it has.
func (s *summary) lossBeside(reference *summary) Kind {
	var kind Kind
	switch {
	case !reference.hasEffect:
		return none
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
		return Traps
	default:
		return none
	}
	if s.gainsTrap(reference) {
		return Traps
	}
	return kind
}

// ignoresArray reports whether the reference reads some memory that the function does not. A function that reads other
// memory in its place does the work another way.
func (s *summary) ignoresArray(reference *summary) bool {
	isLost := func(array path) bool {
		if slices.ContainsFunc(s.written, array.overlaps) { // it was updated in place, and is now overwritten
			return !s.readsUnknown && reference.readsBeforeWriting(array)
		}
		return !s.readsPointerTo(array) && !reference.isScratch(array)
	}
	return slices.ContainsFunc(notIn(reference.arrays, s.arrays), isLost) &&
		list.Every(notIn(s.arrays, reference.arrays), reference.readsPointerTo)
}

// dropsOutput reports whether the reference writes some memory that the function does not, with no other in its place.
// That alone is no loss: a fallback may share its work out otherwise, and need no buffer for a later kernel.
func (s *summary) dropsOutput(reference *summary) bool {
	if !s.isKernel || s.writesUnknown || len(notIn(s.written, reference.written)) > 0 {
		return false
	}
	return !list.Every(notIn(reference.written, s.written), reference.isScratch)
}

// ignoresScalar reports whether the reference's results are made of a parameter that the function does not look at,
// with no other in its place.
func (s *summary) ignoresScalar(reference *summary) bool {
	if !s.isKernel && s.hasConstants { // a device function may well return a size that only depends on the architecture
		return false
	}
	return len(notIn(reference.scalars, s.fields)) > 0 && len(notIn(s.fields, reference.fields)) == 0
}

// notIn returns the paths or fields that are sure to share no memory with any of the others.
func notIn[T interface{ overlaps(T) bool }](items, others []T) []T {
	return list.Filter(items, func(item T) bool { return !slices.ContainsFunc(others, item.overlaps) })
}

func (s *summary) readsPointerTo(array path) bool {
	last := len(array) - 1
	pointer := field{array[:last], span{array[last].offset, pointerSize}}
	return last > 0 && slices.ContainsFunc(s.fields, pointer.overlaps)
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
		checksSomething := isCondition && !alwaysFalse().MatchString(literal)
		return !checksSomething && !slices.Contains(reference.texts, literal)
	})
}

func (s *summary) saysNotImplemented(reference *summary) bool {
	return len(s.complaints) > 0 && slices.ContainsFunc(s.newTexts(reference), notImplemented().MatchString)
}

// gainsTrap reports whether the function can end the kernel in a new way, other than by an assertion that checks
// something.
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
