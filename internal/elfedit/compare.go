package elfedit

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Compare fails unless an edited file has the host code and data of this one at the same addresses, and the same wrappers
// lead to the same containers.
func (f *File) Compare(edited *File) error {
	isSame := func(a, b pointer) bool { return a.address == b.address && a.container == b.container }
	if len(edited.sections) < len(f.sections) || edited.header.Entry != f.header.Entry || !slices.EqualFunc(f.pointers, edited.pointers, isSame) {
		return errors.New("its wrappers lead elsewhere")
	}
	for i, was := range f.sections {
		is := edited.sections[i]
		if was.isReplaced() || i == int(f.header.Shstrndx) {
			continue
		}
		isMended := was.name == wrapperSection || was.is(elf.SHT_RELA, elf.SHT_DYNAMIC, elf.SHT_SYMTAB, elf.SHT_DYNSYM) //nolint:misspell // ELF's name
		if is.name != was.name || is.Size != was.Size || is.Addr != was.Addr && !was.isMovable() {
			return fmt.Errorf("its section %q has moved", was.name)
		}
		if same, err := Equal(f.open(was.inFile()), edited.open(is.inFile())); err != nil || !same && !isMended {
			return cmp.Or(err, fmt.Errorf("its section %q has changed", was.name))
		}
	}
	return nil
}

// Equal reports whether two ranges hold the same bytes.
func Equal(a, b *io.SectionReader) (bool, error) {
	if a.Size() != b.Size() {
		return false, nil
	}
	step := min(a.Size(), 256<<10)
	these, those := make([]byte, step), make([]byte, step)
	for at := int64(0); at < a.Size(); at += step {
		n := min(step, a.Size()-at)
		_, errA := a.ReadAt(these[:n], at)
		_, errB := b.ReadAt(those[:n], at)
		if err := cmp.Or(errA, errB); err != nil || !bytes.Equal(these[:n], those[:n]) {
			return false, err
		}
	}
	return true, nil
}
