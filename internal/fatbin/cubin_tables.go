package fatbin

import (
	"bytes"
	"debug/elf"
	"errors"
)

// cubin is an image of SASS with its tables read in place. debug/elf refuses a cubin's version, and would copy the
// names of all its sections and symbols, which takes as long as to unpack it.
type cubin struct {
	data     []byte
	word     int // 8 bytes, or 4 in a cubin for a 32-bit host
	sections []cubinSection
	names    []byte // of the sections
}

type cubinSection struct {
	nameAt     uint32
	kind       elf.SectionType
	size       uint64
	link, info uint32
	content    []byte // nil if the file does not hold it
}

type cubinSymbol struct {
	nameAt  uint32
	info    byte
	other   byte
	section elf.SectionIndex
	size    uint64
}

// fields reads the numbers of a header one after another. The caller has checked its length.
type fields struct {
	rest []byte
	word int
}

func (f *fields) next(size int) uint64 {
	var number [8]byte
	copy(number[:], f.rest[:size])
	f.rest = f.rest[size:]
	return le.Uint64(number[:])
}

func (f *fields) nextWord() uint64 { return f.next(f.word) }

func openCubin(data []byte) (*cubin, error) {
	if !isCubin(data) {
		return nil, errors.New("not a cubin")
	}
	f := &cubin{data: data, word: 8}
	if elf.Class(data[elf.EI_CLASS]) == elf.ELFCLASS32 {
		f.word = 4
	}
	const entryAt, flagsAndSizes = 24, 10 // the fields that are passed over
	header := fields{data[entryAt+2*f.word:], f.word}
	tableAt := header.nextWord()
	header.rest = header.rest[flagsAndSizes:]
	entrySize, count, namesIndex := header.next(2), header.next(2), header.next(2)

	room := uint64(len(data)) - min(tableAt, uint64(len(data)))
	if entrySize < uint64(16+6*f.word) || room < entrySize {
		return nil, errors.New("its table of sections is missing")
	}
	// A number that is too large for the header is in the first section's entry.
	first, _ := f.sectionAt(tableAt)
	if count == 0 {
		count = first.size
	}
	if namesIndex == uint64(elf.SHN_XINDEX) {
		namesIndex = uint64(first.link)
	}
	if count > room/entrySize || namesIndex >= count {
		return nil, errors.New("its table of sections is cut short")
	}
	f.sections = make([]cubinSection, count)
	for i := range f.sections {
		var isWhole bool
		if f.sections[i], isWhole = f.sectionAt(tableAt + uint64(i)*entrySize); !isWhole {
			return nil, errors.New("a section lies outside it")
		}
	}
	f.names = f.sections[namesIndex].content
	return f, nil
}

// sectionAt reads an entry of the table, and reports false if code or a table that it describes is not in the file.
func (f *cubin) sectionAt(at uint64) (s cubinSection, isWhole bool) {
	entry := fields{f.data[at:], f.word}
	s.nameAt, s.kind = uint32(entry.next(4)), elf.SectionType(entry.next(4))
	flags, _, offset := elf.SectionFlag(entry.nextWord()), entry.nextWord(), entry.nextWord()
	s.size, s.link, s.info = entry.nextWord(), uint32(entry.next(4)), uint32(entry.next(4))
	if length := uint64(len(f.data)); offset <= length && s.size <= length-offset && s.kind != elf.SHT_NOBITS {
		s.content = f.data[offset:][:s.size]
		return s, true
	}
	// Shared and local memory have a size and no bytes, under several kinds.
	return s, s.kind != elf.SHT_SYMTAB && s.kind != elf.SHT_STRTAB && flags&elf.SHF_EXECINSTR == 0
}

// stringAt returns the text that starts at an offset in a table of names.
func stringAt(table []byte, at uint32) []byte {
	text, _, _ := bytes.Cut(table[min(uint64(at), uint64(len(table))):], []byte{0})
	return text
}

// named returns the first section with a name, or the zero value.
func (f *cubin) named(name string) cubinSection {
	ended := []byte(name + "\x00")
	for _, s := range f.sections {
		if uint64(s.nameAt) < uint64(len(f.names)) && bytes.HasPrefix(f.names[s.nameAt:], ended) {
			return s
		}
	}
	return cubinSection{}
}

// startingWith returns the sections whose names have a prefix, by the rest of their names.
func (f *cubin) startingWith(prefix string) map[string]cubinSection {
	found := map[string]cubinSection{}
	for _, s := range f.sections {
		if rest, ok := bytes.CutPrefix(stringAt(f.names, s.nameAt), []byte(prefix)); ok {
			found[string(rest)] = s
		}
	}
	return found
}

// symbolTable is a cubin's symbols. The first is empty, so that each is at its own number.
type symbolTable struct {
	all   []cubinSymbol
	names []byte
}

func (t symbolTable) nameOf(s cubinSymbol) string { return string(stringAt(t.names, s.nameAt)) }

func (f *cubin) symbols() (t symbolTable, err error) {
	for _, s := range f.sections {
		if s.kind != elf.SHT_SYMTAB {
			continue
		}
		entrySize := 8 + 2*f.word
		if int(s.link) >= len(f.sections) || len(s.content)%entrySize != 0 {
			return t, errors.New("its table of symbols makes no sense")
		}
		t = symbolTable{make([]cubinSymbol, len(s.content)/entrySize), f.sections[s.link].content}
		for i := range t.all {
			t.all[i] = readSymbol(fields{s.content[i*entrySize:], f.word})
		}
		break
	}
	return t, nil
}

func readSymbol(entry fields) (s cubinSymbol) {
	s.nameAt = uint32(entry.next(4))
	if entry.word == 4 {
		_, s.size = entry.nextWord(), entry.nextWord()
	}
	s.info, s.other, s.section = byte(entry.next(1)), byte(entry.next(1)), elf.SectionIndex(entry.next(2))
	if entry.word == 8 {
		_, s.size = entry.nextWord(), entry.nextWord()
	}
	return s
}
