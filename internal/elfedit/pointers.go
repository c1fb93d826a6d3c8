package elfedit

import (
	"debug/elf"
	"fmt"
	"maps"
	"slices"

	"archc/internal/list"
)

// pointer is where a wrapper, which the host code hands to the CUDA runtime, has the address of its container.
type pointer struct {
	address   uint64   // its own
	container int      // an index
	offsets   []uint64 // of the copies in the file: in place, and as a relocation's addend. Linkers write either or both
}

const (
	wordSize       = 8
	relocationSize = 24
	addendAt       = 16
	typeRELR       = elf.SectionType(19)
)

// findPointers reads the wrappers, and fails unless every container has one.
func (f *File) findPointers() error {
	const wrapperMagic = 0x466243b1
	byAddress, values := map[uint64]*pointer{}, map[uint64]uint64{}
	for _, s := range list.Filter(f.sections, func(s section) bool { return s.name == wrapperSection && s.has(elf.SHF_ALLOC) }) {
		isNext := false // the pointer comes after a word with the magic number and a version
		if err := f.eachRecord(s, wordSize, func(offset uint64, word []byte) error {
			if address := s.Addr + offset - s.Off; isNext {
				byAddress[address], values[address] = &pointer{address: address}, le.Uint64(word)
				if values[address] != 0 {
					byAddress[address].offsets = []uint64{offset}
				}
			}
			isNext = !isNext && le.Uint32(word) == wrapperMagic
			return nil
		}); err != nil {
			return err
		}
	}
	if err := f.eachRelocation(func(offset uint64, r elf.Rela64) error {
		if p := byAddress[r.Off]; p != nil {
			if !f.isRelative(r) {
				return fmt.Errorf("%w: a wrapper's pointer goes through a symbol", ErrPointer)
			}
			p.offsets, values[r.Off] = append(p.offsets, offset+addendAt), uint64(r.Addend)
		}
		return nil
	}); err != nil {
		return err
	}
	starts, isWrapped := f.starts(), make([]bool, len(f.containers))
	for _, address := range slices.Sorted(maps.Keys(byAddress)) {
		p, value := byAddress[address], values[address]
		if i, ok := starts[value]; ok {
			p.container, isWrapped[i] = i, true
			f.pointers = append(f.pointers, *p)
		} else if f.isAmongContainers(value) {
			return fmt.Errorf("%w: a wrapper points into the middle of a container", ErrDamaged)
		}
	}
	if i := slices.Index(isWrapped, false); i >= 0 {
		return fmt.Errorf("%w: the one at address %#x has none of nvcc's wrappers", ErrPointer, f.containers[i].address)
	}
	return nil
}

// starts gives each container's index by its address.
func (f *File) starts() map[uint64]int {
	starts := map[uint64]int{}
	for i, c := range f.containers {
		starts[c.address] = i
	}
	return starts
}

func (f *File) isAmongContainers(address uint64) bool {
	return slices.ContainsFunc(f.replaced, func(s span) bool { return s.has(address) })
}

func (f *File) isRelative(r elf.Rela64) bool {
	if elf.Machine(f.header.Machine) == elf.EM_AARCH64 {
		return elf.R_AARCH64(elf.R_TYPE64(r.Info)) == elf.R_AARCH64_RELATIVE
	}
	return elf.R_X86_64(elf.R_TYPE64(r.Info)) == elf.R_X86_64_RELATIVE
}

// eachRelocation visits those with addends that the loader applies.
func (f *File) eachRelocation(visit func(offset uint64, r elf.Rela64) error) error {
	for _, s := range f.sections {
		if !s.is(elf.SHT_RELA) || !s.has(elf.SHF_ALLOC) { //nolint:misspell // ELF's name
			continue
		}
		if err := f.eachRecord(s, relocationSize, func(offset uint64, r []byte) error {
			return visit(offset, elf.Rela64{Off: le.Uint64(r), Info: le.Uint64(r[wordSize:]), Addend: int64(le.Uint64(r[addendAt:]))})
		}); err != nil {
			return err
		}
	}
	return nil
}
