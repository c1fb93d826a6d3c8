package elfedit

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"slices"
)

// checkReferences fails if anything but a wrapper leads to a container, since it would go on leading to the old place.
//
// Relocations and symbols are exact, so any address among the containers counts. Code and plain data are searched
// without being understood, and there only the address at which a container starts does.
func (f *File) checkReferences() error {
	err := f.eachRelocation(func(r relocation) error {
		if r.isRelative {
			return f.checkWord(r.address, r.addend)
		}
		return f.checkWord(r.address, 0) // its symbol says where it points, and checkExports looks at the symbols
	})
	if err != nil {
		return err
	}
	return f.eachSection(f.checkReferencesIn)
}

func (f *File) checkReferencesIn(s section) error {
	const typeRELR = 19
	switch {
	case !s.isLoaded(), s.isReplaced():
	case s.is(elf.SHT_REL):
		return fmt.Errorf("%w: its relocations have no addends", ErrLayout)
	case s.is(typeRELR):
		return f.checkPacked(s)
	case s.is(elf.SHT_DYNSYM):
		return f.checkExports(s)
	case s.has(elf.SHF_EXECINSTR):
		return f.checkCode(s)
	case s.is(elf.SHT_PROGBITS) && f.hasFixedAddresses():
		return f.checkData(s)
	}
	return nil
}

// checkWord fails if the word at an address lies among the containers, or points there without being a wrapper's.
func (f *File) checkWord(address, to uint64) error {
	isUnknown := f.isAmongContainers(to) && f.pointers[address] == nil
	if isUnknown || f.isAmongContainers(address) {
		return fmt.Errorf("%w: the data at address %#x does", ErrPointer, address)
	}
	return nil
}

// checkData is for a program with fixed addresses, whose pointers have no relocations.
func (f *File) checkData(s section) error {
	return f.eachRecord(s, wordSize, func(offset uint64, word []byte) error {
		if to := le.Uint64(word); f.isStart(to) {
			return f.checkWord(s.addressOf(offset), to)
		}
		return nil
	})
}

// checkPacked checks the words that a RELR table relocates. An even entry is the address of one, and an odd entry is a
// bitmap of the next 63.
func (f *File) checkPacked(table section) error {
	var next uint64
	return f.eachRecord(table, wordSize, func(_ uint64, record []byte) (err error) {
		entry := le.Uint64(record)
		if entry&1 == 0 {
			next = entry + wordSize
			return f.checkWord(entry, f.wordAt(entry))
		}
		for bit := 1; bit < 64 && err == nil; bit++ {
			if entry>>bit&1 == 1 {
				err = f.checkWord(next, f.wordAt(next))
			}
			next += wordSize
		}
		return err
	})
}

// wordAt reads the 8 bytes at an address, and returns zero where the file has none.
func (f *File) wordAt(address uint64) (word uint64) {
	for _, p := range f.segments {
		offset := address - p.Vaddr + p.Off
		if p.isLoaded() && p.inFile().has(offset) && f.read(offset, &word) == nil {
			return word
		}
	}
	return 0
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

func (f *File) checkCode(s section) error {
	const step, overlap = 1 << 20, 256 // an aarch64 address takes two instructions, which may lie apart
	whole := s.inFile()
	buffer := make([]byte, min(step+overlap, whole.size()))
	for offset := whole.start; offset < whole.end; offset += step {
		piece := span{offset, min(offset+step+overlap, whole.end)}
		code := buffer[:piece.size()]
		if _, err := io.ReadFull(f.open(piece), code); err != nil {
			return err
		}
		address := s.addressOf(offset)
		if at := f.findInCode(code, address); at >= 0 {
			return fmt.Errorf("%w: the code at address %#x does", ErrPointer, address+uint64(at))
		}
	}
	return nil
}

// findInCode searches code that is loaded at an address for an instruction that could give the start of a container. It
// returns the instruction's index in code, or -1, as the three searches below do.
func (f *File) findInCode(code []byte, address uint64) int {
	if f.isFor(elf.EM_AARCH64) {
		return f.findADR(code, address)
	}
	at := f.findLEA(code, address)
	if at < 0 && f.hasFixedAddresses() {
		return f.findConstant(code)
	}
	return at
}

// findLEA looks at all x86 code that could be a LEA from the instruction pointer.
func (f *File) findLEA(code []byte, address uint64) int {
	const lea, length = 0x8d, 6
	for at := 0; at+length <= len(code); at++ {
		skipped := bytes.IndexByte(code[at:len(code)-length+1], lea)
		if skipped < 0 {
			break
		}
		at += skipped
		isFromIP := code[at+1]&0xc7 == 0x05
		distance := int32(le.Uint32(code[at+2:]))
		if isFromIP && f.isStart(address+uint64(at+length)+uint64(distance)) {
			return at
		}
	}
	return -1
}

// findConstant looks at all x86 code that could be the constant of a MOV or a PUSH.
func (f *File) findConstant(code []byte) int {
	const movToRegister, movToMemory, push = 0xb8, 0xc7, 0x68
	const longestOperand = 7 // between the opcode of a MOV to memory and its constant
	for at := 1; at+4 <= len(code); at++ {
		opcode, before := code[at-1], code[max(0, at-longestOperand):at]
		isConstant := opcode&^7 == movToRegister || opcode == push || slices.Contains(before, movToMemory)
		if isConstant && f.isStart(uint64(le.Uint32(code[at:]))) {
			return at
		}
	}
	return -1
}

// findADR looks at each ADR in aarch64 code, and at each ADD to a register that an ADRP has set.
func (f *File) findADR(code []byte, address uint64) int {
	const adr, adrp, adrMask = 0x10000000, 0x90000000, 0x9f000000
	const addConstant, addMask = 0x91000000, 0xffc00000
	var pages [32]uint64 // by register
	for at := 0; at+4 <= len(code); at += 4 {
		word, from := le.Uint32(code[at:]), address+uint64(at)
		distance := uint64(int64(int32(word<<8)>>13<<2) | int64(word>>29&3)) // bits 5 to 23, signed, then 29 and 30
		switch {
		case word&adrMask == adrp:
			pages[word&31] = from&^0xfff + distance<<12
		case word&adrMask == adr && f.isStart(from+distance):
			return at
		case word&addMask == addConstant && f.isStart(pages[word>>5&31]+uint64(word>>10&0xfff)):
			return at
		}
	}
	return -1
}
