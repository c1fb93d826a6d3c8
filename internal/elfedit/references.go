package elfedit

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"iter"
	"slices"
)

// checkReferences fails if anything but a wrapper leads to a container, since that would go on leading to its old place.
//
// Relocations and symbols are exact, so any address among the containers counts. Code and plain data are searched without
// being understood, and there only the address at which a container starts does.
func (f *File) checkReferences() error {
	isWrapper := map[uint64]bool{}
	for _, p := range f.pointers {
		isWrapper[p.address] = true
	}
	from := func(address, to uint64) error {
		if f.isAmongContainers(address) || f.isAmongContainers(to) && !isWrapper[address] {
			return fmt.Errorf("%w: the data at address %#x does", ErrPointer, address)
		}
		return nil
	}
	if err := f.eachRelocation(func(_ uint64, r elf.Rela64) error {
		if !f.isRelative(r) { // its symbol says where it points
			return from(r.Off, 0)
		}
		return from(r.Off, uint64(r.Addend))
	}); err != nil {
		return err
	}
	starts := f.starts()
	for _, s := range f.sections {
		var err error
		switch {
		case !s.has(elf.SHF_ALLOC) || s.isReplaced():
		case s.is(elf.SHT_REL):
			err = fmt.Errorf("%w: its relocations have no addends", ErrLayout)
		case s.is(typeRELR):
			err = f.eachPacked(s, func(address uint64) error { return from(address, f.wordAt(address)) })
		case s.is(elf.SHT_DYNSYM):
			err = f.checkExports(s)
		case s.has(elf.SHF_EXECINSTR):
			err = f.checkCode(s, starts)
		case f.hasFixedAddresses() && s.is(elf.SHT_PROGBITS):
			err = f.eachRecord(s, wordSize, func(offset uint64, word []byte) error {
				if _, isStart := starts[le.Uint64(word)]; !isStart {
					return nil
				}
				return from(s.Addr+offset-s.Off, le.Uint64(word))
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) hasFixedAddresses() bool { return elf.Type(f.header.Type) == elf.ET_EXEC }

// eachPacked visits the addresses in a RELR table. An even word is one, and an odd one is a bitmap of the 63 words after the last.
func (f *File) eachPacked(s section, visit func(address uint64) error) error {
	var next uint64
	return f.eachRecord(s, wordSize, func(_ uint64, record []byte) error {
		word := le.Uint64(record)
		if word&1 == 0 {
			next = word + wordSize
			return visit(word)
		}
		for bit := 1; bit < 64; bit, next = bit+1, next+wordSize {
			if word>>bit&1 == 0 {
				continue
			}
			if err := visit(next); err != nil {
				return err
			}
		}
		return nil
	})
}

// Where a symbol has its fields.
const (
	symbolSectionAt = 6
	symbolValueAt   = 8
)

// sectionOf returns the index of the section that defines a symbol, or 0.
func (f *File) sectionOf(symbol []byte) int {
	if i := int(le.Uint16(symbol[symbolSectionAt:])); i < len(f.sections) {
		return i
	}
	return 0
}

func (f *File) checkExports(table section) error {
	return f.eachRecord(table, elf.Sym64Size, func(_ uint64, symbol []byte) error {
		if s := f.sections[f.sectionOf(symbol)]; s.holdsContainers() {
			return fmt.Errorf("%w: it exports a symbol in %s", ErrPointer, s.name)
		}
		return nil
	})
}

func (f *File) checkCode(s section, starts map[uint64]int) error {
	const step, overlap = 1 << 20, 256 // an aarch64 address takes two instructions, which may lie apart
	search := addressesInX86
	if elf.Machine(f.header.Machine) == elf.EM_AARCH64 {
		search = addressesInARM
	}
	r := f.open(s.inFile())
	buffer := make([]byte, min(step+overlap, r.Size()))
	for at := int64(0); at < r.Size(); at += step {
		code := buffer[:min(int64(len(buffer)), r.Size()-at)]
		if _, err := io.ReadFull(io.NewSectionReader(r, at, r.Size()), code); err != nil {
			return err
		}
		for from, to := range search(code, s.Addr+uint64(at), f.hasFixedAddresses()) {
			if _, isStart := starts[to]; isStart {
				return fmt.Errorf("%w: the code at address %#x does", ErrPointer, from)
			}
		}
	}
	return nil
}

// addressesInX86 yields the place and the target of all that could be a LEA from the instruction pointer; and in a program
// that is not position-independent, a MOV or PUSH of a constant.
func addressesInX86(code []byte, address uint64, isFixed bool) iter.Seq2[uint64, uint64] {
	const lea, movToRegister, movToMemory, push = 0x8d, 0xb8, 0xc7, 0x68
	return func(yield func(from, to uint64) bool) {
		for at := 0; at+6 <= len(code); at++ {
			skipped := bytes.IndexByte(code[at:len(code)-5], lea)
			if skipped < 0 {
				break
			}
			at += skipped
			isFromIP := code[at+1]&0xc7 == 0x05
			if from := address + uint64(at); isFromIP && !yield(from, from+6+uint64(int32(le.Uint32(code[at+2:])))) {
				return
			}
		}
		for at := 1; isFixed && at+4 <= len(code); at++ {
			const longestOperand = 7 // between the opcode of a MOV to memory and its constant
			isConstant := code[at-1]&^7 == movToRegister || code[at-1] == push || slices.Contains(code[max(0, at-longestOperand):at], movToMemory)
			if isConstant && !yield(address+uint64(at), uint64(le.Uint32(code[at:]))) {
				return
			}
		}
	}
}

// addressesInARM yields the place and the result of each ADR, and of each ADD to a register that an ADRP has set.
func addressesInARM(code []byte, address uint64, _ bool) iter.Seq2[uint64, uint64] {
	const adr, adrp, addConstant = 0x10000000, 0x90000000, 0x91000000
	return func(yield func(from, to uint64) bool) {
		var pages [32]uint64
		for at := 0; at+4 <= len(code); at += 4 {
			word, from := le.Uint32(code[at:]), address+uint64(at)
			distance := uint64(int64(int32(word<<8)>>13<<2) | int64(word>>29&3))
			switch {
			case word&0x9f000000 == adrp:
				pages[word&31] = from&^0xfff + distance<<12
			case word&0x9f000000 == adr && !yield(from, from+distance),
				word&0xffc00000 == addConstant && !yield(from, pages[word>>5&31]+uint64(word>>10&0xfff)):
				return
			}
		}
	}
}
