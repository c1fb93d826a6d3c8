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

// Refusal is also the error of an edit that is given up.
type Refusal struct {
	Reason Reason
	fix.Message
}

func (r Refusal) Error() string { return r.String() }

// Refuse makes a refusal.
func Refuse(reason Reason, remedy fix.Fix, format string, args ...any) Refusal {
	return Refusal{reason, fix.Message{Text: fmt.Sprintf(format, args...), Fix: remedy}}
}

// GetItAgain is the fix for a damaged file.
var GetItAgain = fix.Advise("download or build it again")

// RefusalOf tells the errors that lie in a file from those of reading and writing.
func RefusalOf(err error) (Refusal, bool) {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal, true
	}
	_, isMalformed := errors.AsType[*fatbin.FormatError](err)
	switch {
	case isMalformed, errors.Is(err, elfedit.ErrDamaged):
		return Refuse(Damaged, GetItAgain, "%v", err), true
	case errors.Is(err, elfedit.ErrLayout):
		return Refuse(Layout, fix.Fix{}, "%v", err), true
	case errors.Is(err, elfedit.ErrPointer):
		return Refuse(UnknownPointer, fix.Fix{}, "%v", err), true
	}
	return Refusal{}, false
}

// IsEditable reports whether the file is of a kind that may be edited, with containers in nvcc's sections.
func (in Input) IsEditable() bool {
	_, isRefused := in.refusalOfKind()
	return !isRefused && inSections(in.File) != nil
}

// refusalOfKind is for a file that no edit may change.
func (in Input) refusalOfKind() (Refusal, bool) {
	switch f := in.File; {
	case archdb.IsClosed(f.Soname, in.Name):
		return Refuse(Closed, fix.Fix{}, "it is one of NVIDIA's closed libraries, whose licence forbids changing it"), true
	case f.Format == fatbin.PE:
		return Refuse(Format, fix.Fix{}, "it is a PE file, for Windows, and archc edits only Linux's libraries and programs"), true
	case f.Damage != nil && !errors.Is(f.Damage, fatbin.ErrHostLTO):
		return Refuse(Damaged, GetItAgain, "%v", f.Damage), true
	case !f.Linked:
		return Refuse(Format, fix.Fix{}, "it is not a linked library or program"), true
	case f.Appended != 0 && !isPadding(f.Bytes(), f.Appended):
		return Refuse(Layout, fix.Fix{}, "it carries other data behind its code, such as an archive or a signature, which may count on its place"), true
	}
	return Refusal{}, false
}

// isPadding reports whether a file ends in nothing but a few zeros, as patchelf leaves.
func isPadding(r *io.SectionReader, from int64) bool {
	const longest = 64 << 10
	rest, err := io.ReadAll(io.NewSectionReader(r, from, longest+1))
	return err == nil && len(rest) <= longest && len(bytes.TrimLeft(rest, "\x00")) == 0
}

// embedded is the refusal of containers that a program keeps among its data.
func embedded(n int) Refusal {
	return Refuse(UnknownPointer, fix.Fix{}, "it loads %s from among its own data, where archc cannot tell what points at them", text.Count(n, "container"))
}
