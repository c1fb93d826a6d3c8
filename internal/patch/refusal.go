package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"archc/archdb"
	"archc/internal/elfedit"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Reason says why a file, or some of its code, is left as it is.
type Reason string

// The reasons.
const (
	Closed         Reason = "closed-library"
	UnknownPointer Reason = "unknown-pointer"
	Format         Reason = "format"
	Layout         Reason = "layout"
	Damaged        Reason = "damaged"
	OtherHost      Reason = "other-host"
	Outside        Reason = "outside"
	InStore        Reason = "store"
	Attributes     Reason = "attributes"
	NoPTX          Reason = "no-ptx"
	NoAssembler    Reason = "no-ptxas"
	UnknownOption  Reason = "unknown-option"
	NotAssembled   Reason = "not-assembled"
	NotTheSame     Reason = "read-back"
)

// Refusal is a reason with its words. It is also the error of an edit that is given up.
type Refusal struct {
	Reason Reason
	fix.Problem
}

func (r Refusal) Error() string { return r.String() }

// Refuse makes a refusal. A damaged file's has its fix, and Advising gives one to any other.
func Refuse(reason Reason, format string, args ...any) Refusal {
	r := Refusal{Reason: reason}
	r.Text = fmt.Sprintf(format, args...)
	if reason == Damaged {
		r.Fix.Advice = "download or build it again"
	}
	return r
}

// Advising returns the refusal with a fix in words.
func (r Refusal) Advising(advice string) Refusal {
	r.Fix.Advice = advice
	return r
}

// RefusalOf tells the errors that lie in a file from those of reading and writing.
func RefusalOf(err error) (Refusal, bool) {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal, true
	}
	_, isMalformed := errors.AsType[*fatbin.FormatError](err)
	switch {
	case isMalformed, errors.Is(err, elfedit.ErrDamaged):
		return Refuse(Damaged, "%v", err), true
	case errors.Is(err, elfedit.ErrLayout):
		return Refuse(Layout, "%v", err), true
	case errors.Is(err, elfedit.ErrPointer):
		return Refuse(UnknownPointer, "%v", err), true
	}
	return Refusal{}, false
}

// IsEditable reports whether the file is of a kind that may be edited, with containers in nvcc's sections.
func (in Input) IsEditable() bool { return in.checkKind() == nil && len(inSections(in.File)) > 0 }

// checkKind refuses a file that no edit may change.
func (in Input) checkKind() error {
	switch f := in.File; {
	case archdb.IsClosed(f.Soname, in.Name):
		return Refuse(Closed, "it is one of NVIDIA's closed libraries, whose licence forbids changing it")
	case f.Format == fatbin.PE:
		return Refuse(Format, "it is a PE file, for Windows, and archc edits only Linux's libraries and programs")
	case f.Damage != nil && !errors.Is(f.Damage, fatbin.ErrHostLTO):
		return Refuse(Damaged, "%v", f.Damage)
	case !f.Linked:
		return Refuse(Format, "it is not a linked library or program")
	case f.Appended != 0 && !isPadding(f.Bytes(), f.Appended):
		return Refuse(Layout,
			"it carries other data behind its code, such as an archive or a signature, which may count on its place")
	}
	return nil
}

// isPadding reports whether a file ends in nothing but a few zeros, as patchelf leaves.
func isPadding(r *io.SectionReader, from int64) bool {
	const longest = 64 << 10
	rest, err := io.ReadAll(io.NewSectionReader(r, from, longest+1))
	return err == nil && len(rest) <= longest && len(bytes.TrimLeft(rest, "\x00")) == 0
}

// refuseEmbedded refuses the containers that a program keeps among its data, where the plan would have changed them.
func (p *Plan) refuseEmbedded(wouldChange func(*fatbin.Container) bool) {
	n := list.Count(p.File.Containers, func(c *fatbin.Container) bool { return c.Embedded && wouldChange(c) })
	if n > 0 {
		const format = "it loads %s from among its own data, where archc cannot tell what points at them"
		p.note(Refuse(UnknownPointer, format, text.Count(n, "container")))
	}
}
