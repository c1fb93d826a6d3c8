// Package elfedit gives the containers of a linked ELF file other contents, of any size.
//
// The sections that hold them move to a new segment behind all others, the tail, and their old place is cut out of the
// file. No address changes that code or data could depend on. The program headers stay at the start, where strip needs
// them, and the loader's first tables move to the tail to make room for more. Nothing here holds a section in memory.
//
// Open checks a file and works out what it would vacate; Write arranges and writes the new file; Compare checks that.
package elfedit

import (
	"bufio"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"archc/internal/fatbin"
	"archc/internal/list"
)

// Why a file cannot be edited. The errors of Open and Write wrap one of these, unless reading or writing failed.
var (
	ErrDamaged = errors.New("it is damaged")
	ErrLayout  = errors.New("archc cannot edit its layout")
	ErrPointer = errors.New("something unknown may point at a container")
)

var le = binary.LittleEndian

// The sizes of ELF's records.
const (
	headerSize     = 64
	segmentSize    = 56
	sectionSize    = 64
	relocationSize = 24
	wordSize       = 8
)

// File is a library or program that can be edited.
type File struct {
	r        *io.SectionReader
	header   elf.Header64
	segments []segment
	sections []section
	names    []byte // of the sections

	containers []container
	starts     map[uint64]int      // each container's index, by its address
	pointers   map[uint64]*pointer // by their own addresses
	replaced   []span              // the addresses of the sections with containers
	vacated    vacated
}

type container struct {
	section int // an index
	address uint64
}

// span is a range of offsets or of addresses.
type span struct{ start, end uint64 }

func (s span) size() uint64             { return s.end - s.start }
func (s span) has(at uint64) bool       { return s.start <= at && at < s.end }
func (s span) holds(other span) bool    { return s.start <= other.start && other.end <= s.end }
func (s span) overlaps(other span) bool { return max(s.start, other.start) < min(s.end, other.end) }

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

type segment elf.Prog64

func (p segment) is(t elf.ProgType) bool { return elf.ProgType(p.Type) == t }
func (p segment) isLoaded() bool         { return p.is(elf.PT_LOAD) }
func (p segment) inFile() span           { return span{p.Off, p.Off + p.Filesz} }

func firstLoaded(segments []segment) segment {
	first, _ := list.Find(segments, segment.isLoaded)
	return first
}

// endOfHeaders returns the offset behind the ELF header and the headers of n segments.
func endOfHeaders(n int) uint64 { return headerSize + segmentSize*uint64(n) }

type section struct {
	elf.Section64
	name string
}

func (s section) is(types ...elf.SectionType) bool {
	return slices.Contains(types, elf.SectionType(s.Type))
}

func (s section) has(flag elf.SectionFlag) bool { return elf.SectionFlag(s.Flags)&flag != 0 }
func (s section) isLoaded() bool                { return s.has(elf.SHF_ALLOC) }
func (s section) hasBytes() bool                { return s.Size > 0 && !s.is(elf.SHT_NOBITS, elf.SHT_NULL) }

// addressOf returns the address of an offset in the file that lies in the section.
func (s section) addressOf(offset uint64) uint64 { return s.Addr + offset - s.Off }

func (s section) inFile() span {
	if s.hasBytes() {
		return span{s.Off, s.Off + s.Size}
	}
	return span{s.Off, s.Off}
}

func (s section) holdsContainers() bool {
	isNvccs := s.name == ".nv_fatbin" || s.name == "__nv_relfatbin"
	return isNvccs && s.is(elf.SHT_PROGBITS) && s.Size > 0
}

// isReplaced reports whether an edit writes the section anew.
func (s section) isReplaced() bool { return s.holdsContainers() || s.name == fatbin.EditSection }

// keeps reports whether an edit copies the i-th section. The sections' names are written anew too.
func (f *File) keeps(i int) bool { return !f.sections[i].isReplaced() && i != int(f.header.Shstrndx) }

func (f *File) isFor(machine elf.Machine) bool { return elf.Machine(f.header.Machine) == machine }

// hasFixedAddresses reports whether the file is a program that is not position-independent.
func (f *File) hasFixedAddresses() bool { return elf.Type(f.header.Type) == elf.ET_EXEC }

// has reports whether some bytes lie inside the file. It is safe from overflow.
func (f *File) has(offset, size uint64) bool {
	end := uint64(f.r.Size())
	return offset <= end && size <= end-offset
}

func (f *File) open(s span) *io.SectionReader {
	return io.NewSectionReader(f.r, int64(s.start), int64(s.size()))
}

func (f *File) read(offset uint64, into any) error {
	size := uint64(binary.Size(into))
	if !f.has(offset, size) {
		return fmt.Errorf("%w: a table runs past its end", ErrDamaged)
	}
	return binary.Read(f.open(span{offset, offset + size}), le, into)
}

// eachRecord visits a table's records with their offsets in the file, until one visit fails.
func (f *File) eachRecord(table section, size uint64, visit func(offset uint64, record []byte) error) error {
	whole := table.inFile()
	r := bufio.NewReaderSize(f.open(whole), 64<<10)
	record := make([]byte, size)
	for at := whole.start; at+size <= whole.end; at += size {
		if _, err := io.ReadFull(r, record); err != nil {
			return err
		}
		if err := visit(at, record); err != nil {
			return err
		}
	}
	return nil
}

// eachSection visits the sections in order, until one visit fails.
func (f *File) eachSection(visit func(section) error) error {
	for _, s := range f.sections {
		if err := visit(s); err != nil {
			return err
		}
	}
	return nil
}
