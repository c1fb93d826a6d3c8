package elfedit

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
)

// Compare fails unless an edited file has the host code and data of f at the same addresses, and the same wrappers
// lead to the same containers.
func (f *File) Compare(edited *File) error {
	leadAlike := maps.EqualFunc(f.pointers, edited.pointers, func(was, is *pointer) bool {
		return f.starts[was.to] == edited.starts[is.to]
	})
	if !leadAlike || len(edited.sections) < len(f.sections) || edited.header.Entry != f.header.Entry {
		return errors.New("its wrappers lead elsewhere")
	}
	for i, was := range f.sections {
		if !f.keeps(i) {
			continue
		}
		is := edited.sections[i]
		isAstray := is.Addr != was.Addr && !was.isMovable()
		if isAstray || is.name != was.name || is.Size != was.Size {
			return fmt.Errorf("its section %q has moved", was.name)
		}
		isSame, err := Equal(f.open(was.inFile()), edited.open(is.inFile()))
		if err != nil {
			return err
		}
		if !isSame && !was.holdsAddresses() {
			return fmt.Errorf("its section %q has changed", was.name)
		}
	}
	return nil
}

// holdsAddresses reports whether an edit may bring addresses in the section up to date.
func (s section) holdsAddresses() bool {
	return s.name == wrapperSection ||
		s.is(elf.SHT_RELA, elf.SHT_DYNAMIC, elf.SHT_SYMTAB, elf.SHT_DYNSYM) //nolint:misspell // ELF's name
}

// Equal reports whether two ranges hold the same bytes.
func Equal(a, b *io.SectionReader) (bool, error) {
	if a.Size() != b.Size() {
		return false, nil
	}
	step := min(a.Size(), 256<<10)
	ofA, ofB := make([]byte, step), make([]byte, step)
	for at := int64(0); at < a.Size(); at += step {
		n := min(step, a.Size()-at)
		_, errA := a.ReadAt(ofA[:n], at)
		_, errB := b.ReadAt(ofB[:n], at)
		if err := cmp.Or(errA, errB); err != nil || !bytes.Equal(ofA[:n], ofB[:n]) {
			return false, err
		}
	}
	return true, nil
}
