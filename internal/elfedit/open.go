package elfedit

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"archc/internal/list"
)

// Open checks that a file can be edited. The offsets are those of all the containers in nvcc's sections, in order.
func Open(r *io.SectionReader, offsets []int64) (*File, error) {
	f := &File{r: r, starts: map[uint64]int{}, pointers: map[uint64]*pointer{}}
	locate := func() error { return f.locateContainers(offsets) }
	for _, step := range []func() error{
		f.readHeader, f.readTables, f.checkSegments, f.checkSections, locate,
		f.readPointers, f.relocatePointers, f.matchPointers, f.checkReferences,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	var err error
	f.vacated, err = f.vacate()
	return f, err
}

func (f *File) readHeader() error {
	const (
		littleEndian64 = elf.ELFMAG + "\x02\x01"
		mostSegments   = 1000
		mostSections   = uint16(elf.SHN_LORESERVE) - 2 // an edit may add one
	)
	h := &f.header
	if err := f.read(0, h); err != nil {
		return err
	}
	isKnownCPU := f.isFor(elf.EM_X86_64) || f.isFor(elf.EM_AARCH64)
	isLinked := elf.Type(h.Type) == elf.ET_DYN || f.hasFixedAddresses()
	switch {
	case !bytes.HasPrefix(h.Ident[:], []byte(littleEndian64)), !isKnownCPU, !isLinked:
		return fmt.Errorf("%w: it is not a library or program for x86-64 or aarch64", ErrLayout)
	case h.Shnum == 0, h.Shnum > mostSections, h.Phnum > mostSegments:
		return fmt.Errorf("%w: it has no table of sections, or too long a one", ErrLayout)
	case h.Ehsize != headerSize, h.Phentsize != segmentSize, h.Shentsize != sectionSize, h.Shstrndx >= h.Shnum:
		return fmt.Errorf("%w: its ELF header makes no sense", ErrDamaged)
	}
	return nil
}

// readTables reads the segments, the sections and the sections' names.
func (f *File) readTables() error {
	const longestNames = 16 << 20
	h := f.header
	f.segments = make([]segment, h.Phnum)
	sections := make([]elf.Section64, h.Shnum)
	if err := errors.Join(f.read(h.Phoff, f.segments), f.read(h.Shoff, sections)); err != nil {
		return err
	}
	names := section{Section64: sections[h.Shstrndx]}
	if !names.is(elf.SHT_STRTAB) || names.isLoaded() || names.Size > longestNames {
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
	var end uint64 // in memory, of the segments so far
	for _, p := range f.segments {
		switch {
		case p.Filesz > 0 && !f.has(p.Off, p.Filesz):
			return fmt.Errorf("%w: a segment runs past its end", ErrDamaged)
		case !p.isLoaded():
		case p.Vaddr < end, !p.canBeMapped():
			return fmt.Errorf("%w: its segments overlap or are out of line", ErrDamaged)
		default:
			end = p.Vaddr + p.Memsz
		}
	}
	if first := firstLoaded(f.segments); !first.isLoaded() || first.Off != 0 {
		return fmt.Errorf("%w: its headers are not in its first segment", ErrLayout)
	}
	return nil
}

func (p segment) canBeMapped() bool {
	const lastAddress, largestAlign = 1 << 47, 1 << 30
	fits := p.Vaddr <= lastAddress && p.Memsz <= lastAddress && p.Filesz <= p.Memsz
	hasPageSize := bits.OnesCount64(p.Align) == 1 && p.Align <= largestAlign
	return fits && hasPageSize && (p.Vaddr-p.Off)%max(p.Align, smallestPage) == 0
}

func (f *File) checkSections() error {
	if err := f.eachSection(f.checkSection); err != nil {
		return err
	}
	taken := append(list.Map(list.Filter(f.sections, section.hasBytes), section.inFile), span{0, headerSize})
	slices.SortFunc(taken, byStart)
	for i := 1; i < len(taken); i++ {
		if taken[i].overlaps(taken[i-1]) {
			return fmt.Errorf("%w: two sections overlap", ErrDamaged)
		}
	}
	return nil
}

func (f *File) checkSection(s section) error {
	isPlainData := s.isLoaded() && !s.has(elf.SHF_EXECINSTR) && s.hasBytes() && s.Addralign <= smallestPage
	mapsIt := func(p segment) bool {
		return p.isLoaded() && p.inFile().holds(s.inFile()) && s.Addr-p.Vaddr == s.Off-p.Off
	}
	isUnmapped := s.isLoaded() && !slices.ContainsFunc(f.segments, mapsIt)
	switch {
	case s.isReplaced() && !isPlainData:
		return fmt.Errorf("%w: its section %s is not as nvcc writes it", ErrLayout, s.name)
	case !s.hasBytes():
	case !f.has(s.Off, s.Size), isUnmapped, bits.OnesCount64(s.Addralign) > 1:
		return fmt.Errorf("%w: its section %q is not where its table says", ErrDamaged, s.name)
	}
	return nil
}

// locateContainers finds the section and the address of the container at each offset.
func (f *File) locateContainers(offsets []int64) error {
	holds := func(s section, offset int64) bool { return s.holdsContainers() && s.inFile().has(uint64(offset)) }
	for _, s := range list.Filter(f.sections, section.holdsContainers) {
		if !slices.ContainsFunc(offsets, func(offset int64) bool { return holds(s, offset) }) {
			return fmt.Errorf("%w: its section %s holds no container", ErrLayout, s.name)
		}
		f.replaced = append(f.replaced, span{s.Addr, s.Addr + s.Size})
	}
	for n, offset := range offsets {
		i := slices.IndexFunc(f.sections, func(s section) bool { return holds(s, offset) })
		if i < 0 {
			return fmt.Errorf("%w: a container lies outside nvcc's sections", ErrPointer)
		}
		address := f.sections[i].addressOf(uint64(offset))
		f.containers = append(f.containers, container{i, address})
		f.starts[address] = n
	}
	if len(offsets) == 0 {
		return fmt.Errorf("%w: nvcc's sections hold no container", ErrLayout)
	}
	return nil
}

// isStart reports whether a container starts at an address.
func (f *File) isStart(address uint64) bool {
	_, found := f.starts[address]
	return found
}

func (f *File) isAmongContainers(address uint64) bool {
	return slices.ContainsFunc(f.replaced, func(s span) bool { return s.has(address) })
}
