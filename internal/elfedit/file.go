// Package elfedit gives the containers of a linked ELF file other contents, of any size.
//
// The sections that hold them move to a new segment behind all others, and their old place is cut out of the file. No
// address changes that code or data could depend on. The program headers stay at the start, where strip needs them, and
// the loader's first tables move to make room for more. Nothing here holds a section in memory.
package elfedit

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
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

const (
	headerSize  = 64
	segmentSize = 56
	sectionSize = 64

	wrapperSection = ".nvFatBinSegment"
	lastAddress    = 1 << 47
)

// span is a range of offsets or of addresses.
type span struct{ start, end uint64 }

func (s span) size() uint64             { return s.end - s.start }
func (s span) has(at uint64) bool       { return s.start <= at && at < s.end }
func (s span) holds(other span) bool    { return s.start <= other.start && other.end <= s.end }
func (s span) overlaps(other span) bool { return max(s.start, other.start) < min(s.end, other.end) }
func (s span) with(other span) span     { return span{min(s.start, other.start), max(s.end, other.end)} }

type segment elf.Prog64

func (p segment) is(t elf.ProgType) bool { return elf.ProgType(p.Type) == t }
func (p segment) isLoaded() bool         { return p.is(elf.PT_LOAD) }
func (p segment) inFile() span           { return span{p.Off, p.Off + p.Filesz} }

type section struct {
	elf.Section64
	name string
}

func (s section) is(types ...elf.SectionType) bool {
	return slices.Contains(types, elf.SectionType(s.Type))
}
func (s section) has(flag elf.SectionFlag) bool { return elf.SectionFlag(s.Flags)&flag != 0 }
func (s section) inMemory() span                { return span{s.Addr, s.Addr + s.Size} }

func (s section) inFile() span {
	if s.is(elf.SHT_NOBITS, elf.SHT_NULL) {
		return span{s.Off, s.Off}
	}
	return span{s.Off, s.Off + s.Size}
}

func (s section) holdsContainers() bool {
	return s.is(elf.SHT_PROGBITS) && s.Size > 0 && (s.name == ".nv_fatbin" || s.name == "__nv_relfatbin")
}

// isReplaced reports whether an edit writes the section anew.
func (s section) isReplaced() bool { return s.holdsContainers() || s.name == fatbin.EditSection }

// File is a library or program that can be edited.
type File struct {
	r          *io.SectionReader
	header     elf.Header64
	segments   []segment
	sections   []section
	names      []byte // of the sections
	replaced   []span // the addresses of the sections with containers
	containers []container
	pointers   []pointer
	vacated    vacated
}

type container struct {
	section int
	address uint64
}

// Open checks that a file can be edited. The offsets are those of all the containers in nvcc's sections, in order.
func Open(r *io.SectionReader, offsets []int64) (*File, error) {
	f := &File{r: r}
	for _, step := range []func() error{
		f.readTables, f.checkSegments, f.checkSections, func() error { return f.locate(offsets) }, f.findPointers, f.checkReferences,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	var err error
	f.vacated, err = f.vacate()
	return f, err
}

func (f *File) read(at uint64, into any) error {
	if size := uint64(f.r.Size()); at > size || uint64(binary.Size(into)) > size-at {
		return fmt.Errorf("%w: a table runs past its end", ErrDamaged)
	}
	return binary.Read(io.NewSectionReader(f.r, int64(at), f.r.Size()), le, into)
}

func (f *File) open(s span) *io.SectionReader {
	return io.NewSectionReader(f.r, int64(s.start), int64(s.size()))
}

func (f *File) readTables() error {
	h := &f.header
	if err := f.read(0, h); err != nil {
		return err
	}
	const longestNames = 16 << 20
	switch machine, kind := elf.Machine(h.Machine), elf.Type(h.Type); {
	case string(h.Ident[:4]) != elf.ELFMAG || elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB,
		machine != elf.EM_X86_64 && machine != elf.EM_AARCH64, kind != elf.ET_DYN && kind != elf.ET_EXEC:
		return fmt.Errorf("%w: it is not a library or program for x86-64 or aarch64", ErrLayout)
	case h.Shnum == 0 || h.Shnum >= uint16(elf.SHN_LORESERVE)-1 || h.Phnum > 1000:
		return fmt.Errorf("%w: it has no table of sections, or too long a one", ErrLayout)
	case h.Ehsize != headerSize || h.Phentsize != segmentSize || h.Shentsize != sectionSize || h.Shstrndx >= h.Shnum:
		return fmt.Errorf("%w: its ELF header makes no sense", ErrDamaged)
	}
	f.segments = make([]segment, h.Phnum)
	sections := make([]elf.Section64, h.Shnum)
	if err := errors.Join(f.read(h.Phoff, f.segments), f.read(h.Shoff, sections)); err != nil {
		return err
	}
	names := section{Section64: sections[h.Shstrndx]}
	if !names.is(elf.SHT_STRTAB) || names.has(elf.SHF_ALLOC) || names.Size > longestNames {
		return fmt.Errorf("%w: its sections have no names", ErrDamaged)
	}
	f.names = make([]byte, names.Size)
	if err := f.read(names.Off, f.names); err != nil {
		return err
	}
	for _, s := range sections {
		name, _, isWhole := bytes.Cut(f.names[min(uint64(s.Name), names.Size):], []byte{0})
		if !isWhole {
			return fmt.Errorf("%w: a section has no name", ErrDamaged)
		}
		f.sections = append(f.sections, section{s, string(name)})
	}
	return nil
}

func (f *File) checkSegments() error {
	size, end := uint64(f.r.Size()), uint64(0)
	for _, p := range f.segments {
		if p.Filesz > 0 && (p.Off > size || p.Filesz > size-p.Off) {
			return fmt.Errorf("%w: a segment runs past its end", ErrDamaged)
		}
		if !p.isLoaded() {
			continue
		}
		if p.Vaddr < end || p.Vaddr > lastAddress || p.Memsz > lastAddress || p.Filesz > p.Memsz ||
			bits.OnesCount64(p.Align) != 1 || p.Align > 1<<30 || (p.Vaddr-p.Off)%max(p.Align, smallestPage) != 0 {
			return fmt.Errorf("%w: its segments overlap or are out of line", ErrDamaged)
		}
		end = p.Vaddr + p.Memsz
	}
	if first, ok := list.Find(f.segments, segment.isLoaded); !ok || first.Off != 0 {
		return fmt.Errorf("%w: its headers are not in its first segment", ErrLayout)
	}
	return nil
}

func (f *File) checkSections() error {
	size := uint64(f.r.Size())
	taken := []span{{0, headerSize}}
	for _, s := range f.sections {
		if s.isReplaced() && (!s.has(elf.SHF_ALLOC) || s.has(elf.SHF_EXECINSTR) || s.inFile().size() == 0 || s.Addralign > smallestPage) {
			return fmt.Errorf("%w: its section %s is not as nvcc writes it", ErrLayout, s.name)
		}
		if s.inFile().size() == 0 {
			continue
		}
		isMapped := slices.ContainsFunc(f.segments, func(p segment) bool {
			return p.isLoaded() && p.inFile().holds(s.inFile()) && s.Addr-p.Vaddr == s.Off-p.Off
		})
		if s.Off > size || s.Size > size-s.Off || s.has(elf.SHF_ALLOC) && !isMapped || bits.OnesCount64(s.Addralign) > 1 {
			return fmt.Errorf("%w: its section %q is not where its table says", ErrDamaged, s.name)
		}
		taken = append(taken, s.inFile())
	}
	slices.SortFunc(taken, byStart)
	for i := 1; i < len(taken); i++ {
		if taken[i].overlaps(taken[i-1]) {
			return fmt.Errorf("%w: two sections overlap", ErrDamaged)
		}
	}
	return nil
}

func (f *File) locate(offsets []int64) error {
	for _, s := range f.sections {
		if !s.holdsContainers() {
			continue
		}
		if !slices.ContainsFunc(offsets, func(offset int64) bool { return s.inFile().has(uint64(offset)) }) {
			return fmt.Errorf("%w: its section %s holds no container", ErrLayout, s.name)
		}
		f.replaced = append(f.replaced, s.inMemory())
	}
	for _, offset := range offsets {
		i := slices.IndexFunc(f.sections, func(s section) bool { return s.holdsContainers() && s.inFile().has(uint64(offset)) })
		if i < 0 {
			return fmt.Errorf("%w: a container lies outside nvcc's sections", ErrPointer)
		}
		f.containers = append(f.containers, container{i, f.sections[i].Addr + uint64(offset) - f.sections[i].Off})
	}
	if len(f.containers) == 0 {
		return fmt.Errorf("%w: nvcc's sections hold no container", ErrLayout)
	}
	return nil
}

// eachRecord visits a table's records with their offsets in the file, until one visit fails.
func (f *File) eachRecord(s section, size int, visit func(offset uint64, record []byte) error) error {
	r, record := bufio.NewReaderSize(f.open(s.inFile()), 64<<10), make([]byte, size)
	for at := s.Off; at+uint64(size) <= s.inFile().end; at += uint64(size) {
		if _, err := io.ReadFull(r, record); err != nil {
			return err
		}
		if err := visit(at, record); err != nil {
			return err
		}
	}
	return nil
}

// wordAt reads the 8 bytes at an address, and returns zero where the file has none.
func (f *File) wordAt(address uint64) (word uint64) {
	for _, p := range f.segments {
		if p.isLoaded() && (span{p.Vaddr, p.Vaddr + p.Filesz}).has(address) && f.read(address-p.Vaddr+p.Off, &word) == nil {
			return word
		}
	}
	return 0
}
