package elfedit

import (
	"debug/elf"
	"fmt"
)

// wrapperSection holds the wrappers: the records that the host code hands to the CUDA runtime, one for each container.
const wrapperSection = ".nvFatBinSegment"

// pointer is the word in which a wrapper has the address of its container.
type pointer struct {
	to uint64

	// copies are the offsets at which the file has the value: in place, and as a relocation's addend. Linkers write
	// either or both.
	copies []uint64
}

// readPointers reads the wrappers' pointers as they are before relocation.
func (f *File) readPointers() error {
	const wrapperMagic = 0x466243b1
	return f.eachSection(func(s section) error {
		if s.name != wrapperSection || !s.isLoaded() {
			return nil
		}
		isPointer := false // the pointer comes after a word with the magic number and a version
		return f.eachRecord(s, wordSize, func(offset uint64, word []byte) error {
			if isPointer {
				p := &pointer{to: le.Uint64(word)}
				if p.to != 0 {
					p.copies = []uint64{offset}
				}
				f.pointers[s.addressOf(offset)] = p
			}
			isPointer = !isPointer && le.Uint32(word) == wrapperMagic
			return nil
		})
	})
}

// relocatePointers gives the pointers the values that the loader would.
func (f *File) relocatePointers() error {
	return f.eachRelocation(func(r relocation) error {
		switch p := f.pointers[r.address]; {
		case p == nil:
		case !r.isRelative:
			return fmt.Errorf("%w: a wrapper's pointer goes through a symbol", ErrPointer)
		default:
			p.to = r.addend
			p.copies = append(p.copies, r.offset+addendAt)
		}
		return nil
	})
}

// matchPointers keeps only the pointers that lead to containers, and fails unless every container has one.
func (f *File) matchPointers() error {
	isWrapped := map[uint64]bool{}
	for address, p := range f.pointers {
		switch {
		case f.isStart(p.to):
			isWrapped[p.to] = true
		case f.isAmongContainers(p.to):
			return fmt.Errorf("%w: a wrapper points into the middle of a container", ErrDamaged)
		default:
			delete(f.pointers, address)
		}
	}
	for _, c := range f.containers {
		if !isWrapped[c.address] {
			return fmt.Errorf("%w: the one at address %#x has none of nvcc's wrappers", ErrPointer, c.address)
		}
	}
	return nil
}

// addendAt is where a relocation's record has its addend.
const addendAt = 16

// relocation has the loader write a word.
type relocation struct {
	offset     uint64 // of its own record in the file
	address    uint64 // of the word
	addend     uint64
	isRelative bool // the addend alone says where the word points, and no symbol does
}

// eachRelocation visits the relocations with addends that the loader applies.
func (f *File) eachRelocation(visit func(relocation) error) error {
	relative := uint32(elf.R_X86_64_RELATIVE)
	if f.isFor(elf.EM_AARCH64) {
		relative = uint32(elf.R_AARCH64_RELATIVE)
	}
	return f.eachSection(func(s section) error {
		if !s.is(elf.SHT_RELA) || !s.isLoaded() { //nolint:misspell // ELF's name
			return nil
		}
		return f.eachRecord(s, relocationSize, func(offset uint64, record []byte) error {
			return visit(relocation{
				offset:     offset,
				address:    le.Uint64(record),
				isRelative: le.Uint32(record[wordSize:]) == relative,
				addend:     le.Uint64(record[addendAt:]),
			})
		})
	})
}
