package patch

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"archc/archdb"
	"archc/testdata/fixture"
)

// This file links libraries and programs of many layouts without a linker, so that a test can have thousands.
// testdata/fixture has only one layout.

var (
	le     = binary.LittleEndian
	encode = fixture.Encode
)

func align(n, to uint64) uint64 { return (n + to - 1) / to * to }

type part struct {
	elf.Section64
	name    string
	data    []byte
	segment int // from 1; zero for one that is not loaded
}

func newPart(name string, kind elf.SectionType, flags elf.SectionFlag, segment int, data []byte) *part {
	header := elf.Section64{Type: uint32(kind), Flags: uint64(flags), Addralign: 8, Size: uint64(len(data))}
	return &part{Section64: header, name: name, data: data, segment: segment}
}

// image is an ELF file in the making.
type image struct {
	header   elf.Header64
	segments []elf.Prog64
	parts    []*part
}

// place gives the parts their offsets and addresses, behind room for some program headers.
func (m *image) place(base, page uint64, headers int) {
	names := newPart(".shstrtab", elf.SHT_STRTAB, 0, 0, []byte{0})
	m.parts = slices.Concat([]*part{{}}, m.parts, []*part{names})
	for _, p := range m.parts[1:] {
		p.Name = uint32(len(names.data))
		names.data = append(names.data, p.name+"\x00"...)
	}
	names.Size = uint64(len(names.data))
	at := uint64(64 + 56*headers)
	for _, p := range m.parts[1:] {
		p.Off = align(at, p.Addralign)
		at = p.Off + uint64(len(p.data))
		if p.segment == 0 {
			continue
		}
		if p.segment > len(m.segments) {
			start := p.Off * uint64(min(len(m.segments), 1)) // the first segment also has the headers
			next := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R), Align: page, Off: start}
			m.segments = append(m.segments, next)
		}
		shift := base + uint64(p.segment-1)*2*page
		p.Addr = p.Off + shift
		s := &m.segments[p.segment-1]
		s.Vaddr, s.Paddr = s.Off+shift, s.Off+shift
		s.Filesz, s.Memsz = at-s.Off, p.Off+p.Size-s.Off
	}
	m.header = elf.Header64{
		Type: m.header.Type, Machine: m.header.Machine, Version: 1, Ehsize: 64, Phoff: 64, Phentsize: 56,
		Shoff: align(at, 8), Shentsize: 64, Shnum: uint16(len(m.parts)), Shstrndx: uint16(len(m.parts) - 1),
	}
	copy(m.header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
}

func (m *image) bytes() []byte {
	m.header.Phnum = uint16(len(m.segments))
	file := make([]byte, m.header.Shoff)
	copy(file, encode(m.header, m.segments))
	for _, p := range m.parts {
		copy(file[p.Off:], p.data)
		file = append(file, encode(p.Section64)...)
	}
	return file
}

// fatbinOf is a container of images that are not packed. The filler, as their kernel's name, gives them their size.
func fatbinOf(names string, filler []byte) []byte {
	return fixture.Fatbin(fmt.Sprintf("%s kernel=k%x", names, filler))
}

func codes(names string) (all []archdb.Code) {
	for name := range strings.FieldsSeq(names) {
		code, _ := archdb.ParseCode(name)
		all = append(all, code)
	}
	return all
}

// pointing is how a linker gives a wrapper its pointer.
type pointing int

const (
	twice    pointing = iota // as ld and gold do
	byAddend                 // as lld does
	byRELR
	fixed // in a program that is not position-independent
)

type shape struct {
	machine    elf.Machine
	page       uint64
	pointing   pointing
	isSplit    bool // code has a segment of its own
	isLast     bool // nothing follows the containers in their segment
	hashSize   int
	containers [][]byte
	objects    int // how many of them are in __nv_relfatbin
}

func drawShape(t *rapid.T) shape {
	s := shape{
		machine:  rapid.SampledFrom([]elf.Machine{elf.EM_X86_64, elf.EM_AARCH64}).Draw(t, "machine"),
		page:     rapid.SampledFrom([]uint64{4 << 10, 64 << 10, 2 << 20}).Draw(t, "page"),
		pointing: pointing(rapid.IntRange(int(twice), int(fixed)).Draw(t, "pointing")),
		isSplit:  rapid.Bool().Draw(t, "split"),
		isLast:   rapid.Bool().Draw(t, "last"),
		hashSize: rapid.IntRange(200, 900).Draw(t, "hash"),
	}
	code := rapid.SampledFrom(strings.Fields("sm_70 sm_75 sm_80 sm_86 sm_90 sm_90a compute_70 compute_80 compute_90"))
	for range rapid.IntRange(1, 4).Draw(t, "containers") {
		own := rapid.SliceOfNDistinct(code, 1, 6, rapid.ID).Draw(t, "codes")
		filler := rapid.SliceOfN(rapid.Byte(), 1, 15).Draw(t, "filler")
		times := rapid.SampledFrom([]int{1, 40, 900}).Draw(t, "times")
		s.containers = append(s.containers, fatbinOf(strings.Join(own, " "), bytes.Repeat(filler, times)))
	}
	s.objects = rapid.IntRange(0, len(s.containers)-1).Draw(t, "objects")
	return s
}

func (s shape) link() []byte {
	const loaded, written = elf.SHF_ALLOC, elf.SHF_ALLOC | elf.SHF_WRITE
	code, constants := 1, 1
	if s.isSplit {
		code, constants = 2, 3
	}
	n := len(s.containers)
	note := newPart(".note", elf.SHT_NOTE, loaded, 1, []byte("a note of 24 bytes......"))
	hash := newPart(".hash", elf.SHT_HASH, loaded, 1, bytes.Repeat([]byte("h"), s.hashSize))
	relocations := newPart(".rela.dyn", elf.SHT_RELA, loaded, 1, make([]byte, 24*n)) //nolint:misspell // ELF's name
	if s.pointing >= byRELR {
		relocations = newPart(".relr.dyn", elf.SectionType(19), loaded, 1, make([]byte, 8*n))
	}
	finished := newPart(".nv_fatbin", elf.SHT_PROGBITS, loaded, constants, slices.Concat(s.containers[s.objects:]...))
	objects := newPart("__nv_relfatbin", elf.SHT_PROGBITS, loaded, constants,
		slices.Concat(s.containers[:s.objects]...))
	unwinding := newPart(".eh_frame", elf.SHT_PROGBITS, loaded, constants, []byte("how to unwind"))
	dynamic := newPart(".dynamic", elf.SHT_DYNAMIC, written, constants+1, make([]byte, 32))
	wrappers := newPart(".nvFatBinSegment", elf.SHT_PROGBITS, written, constants+1, make([]byte, 24*n))
	zeros := newPart(".bss", elf.SHT_NOBITS, written, constants+1, nil)
	zeros.Size = 5000
	m := image{header: elf.Header64{Type: uint16(elf.ET_DYN), Machine: uint16(s.machine)}, parts: []*part{
		note, hash, relocations,
		newPart(".text", elf.SHT_PROGBITS, loaded|elf.SHF_EXECINSTR, code, []byte("the host's code")),
		newPart(".rodata", elf.SHT_PROGBITS, loaded, constants, []byte("k\x00")),
		objects, finished, unwinding, dynamic, wrappers, zeros,
		newPart(".comment", elf.SHT_PROGBITS, 0, 0, []byte("not loaded")),
	}}
	isLeftOut := map[*part]bool{objects: s.objects == 0, unwinding: s.isLast, relocations: s.pointing == fixed}
	m.parts = slices.DeleteFunc(m.parts, func(p *part) bool { return isLeftOut[p] })
	var base uint64
	if s.pointing == fixed {
		m.header.Type = uint16(elf.ET_EXEC)
		base = 4 << 20
	}
	m.place(base, s.page, constants+3)
	m.segments = append(m.segments, dynamic.as(elf.PT_DYNAMIC), note.as(elf.PT_NOTE))
	copy(dynamic.data, encode(uint64(elf.DT_HASH), hash.Addr))

	address := objects.Addr
	for i, c := range s.containers {
		if i == s.objects {
			address = finished.Addr
		}
		s.wrap(i, address, wrappers, relocations)
		address += uint64(len(c))
	}
	return m.bytes()
}

// as returns a segment that covers the part.
func (p *part) as(kind elf.ProgType) elf.Prog64 {
	return elf.Prog64{
		Type: uint32(kind), Off: p.Off, Vaddr: p.Addr, Paddr: p.Addr, Filesz: p.Size, Memsz: p.Size, Align: 8,
	}
}

// wrap writes the wrapper and the relocation of the i-th container, which lies at an address.
func (s shape) wrap(i int, address uint64, wrappers, relocations *part) {
	inPlace := address
	if s.pointing == byAddend {
		inPlace = 0
	}
	copy(wrappers.data[24*i:], encode(uint32(0x466243b1), uint32(1), inPlace))
	switch at := wrappers.Addr + uint64(24*i+8); {
	case s.pointing >= byRELR:
		copy(relocations.data[8*i:], encode(at))
	case s.machine == elf.EM_AARCH64:
		copy(relocations.data[24*i:], encode(at, uint64(elf.R_AARCH64_RELATIVE), address))
	default:
		copy(relocations.data[24*i:], encode(at, uint64(elf.R_X86_64_RELATIVE), address))
	}
}
