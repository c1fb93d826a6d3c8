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
)

// These make linked files without a linker, so that a test can have thousands.

var le = binary.LittleEndian

func encode(values ...any) (data []byte) {
	for _, v := range values {
		data, _ = binary.Append(data, le, v)
	}
	return data
}

func align(n, to uint64) uint64 { return (n + to - 1) / to * to }

type part struct {
	elf.Section64
	name    string
	data    []byte
	segment int // from 1; zero for one that is not loaded
}

func newPart(name string, kind elf.SectionType, flags elf.SectionFlag, segment int, data []byte) *part {
	return &part{elf.Section64{Type: uint32(kind), Flags: uint64(flags), Addralign: 8, Size: uint64(len(data))}, name, data, segment}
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
		p.Name, names.data = uint32(len(names.data)), append(names.data, p.name+"\x00"...)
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
			m.segments = append(m.segments, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R), Align: page, Off: p.Off * uint64(min(len(m.segments), 1))})
		}
		s, shift := &m.segments[p.segment-1], base+uint64(p.segment-1)*2*page
		p.Addr, s.Vaddr, s.Paddr, s.Filesz, s.Memsz = p.Off+shift, s.Off+shift, s.Off+shift, at-s.Off, p.Off+p.Size-s.Off
	}
	copy(m.header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	m.header.Version, m.header.Ehsize, m.header.Phoff, m.header.Phentsize = 1, 64, 64, 56
	m.header.Shoff, m.header.Shentsize, m.header.Shnum, m.header.Shstrndx = align(at, 8), 64, uint16(len(m.parts)), uint16(len(m.parts)-1)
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

// cubin is one of CUDA 12.9 with a kernel that does something.
func cubin(code []byte) []byte {
	const isKernel = 0x10
	symbols := newPart(".symtab", elf.SHT_SYMTAB, 0, 0, encode(elf.Sym64{}, elf.Sym64{Name: 1, Info: byte(elf.STT_FUNC), Other: isKernel, Shndx: 1}))
	symbols.Link = 3
	m := image{header: elf.Header64{Machine: uint16(elf.EM_CUDA)}, parts: []*part{
		newPart(".text.k", elf.SHT_PROGBITS, 0, 0, append(code, 1)), symbols, newPart(".strtab", elf.SHT_STRTAB, 0, 0, []byte("\x00k\x00")),
	}}
	m.place(0, 1, 0)
	m.header.Ident[elf.EI_ABIVERSION], m.header.Version = 7, 129
	return m.bytes()
}

// fatbinOf is a container of images that are not packed. Its PTX is of CUDA 12.9.
func fatbinOf(codes []archdb.Code, filler []byte) []byte {
	var body []byte
	for _, code := range codes {
		kind, version, payload := uint32(2), uint32(1<<16|7), cubin(append(slices.Clone(filler), code.String()...))
		if code.Kind == archdb.PTX {
			kind, version = 1, 8<<16|8
			payload = fmt.Appendf(nil, ".version 8.8\n.target %s\n// %x\n.entry k(.param .u64 p) { st.global.u64 [p], 1; }\n\x00", code.Arch, filler)
		}
		payload = append(payload, make([]byte, -len(payload)&7)...)
		flags := map[archdb.Suffix]uint64{"": 0x11, archdb.Specific: 0x100011, archdb.Family: 0x200011}[code.Suffix]
		body = append(body, encode(0x01010000|kind, uint32(64), uint64(len(payload)), uint64(0), version, uint32(code.Capability), uint64(0), flags, [2]uint64{}, payload)...)
	}
	return encode(uint32(0xba55ed50), uint32(0x00100001), uint64(len(body)), body)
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
		isSplit:  rapid.Bool().Draw(t, "split"), isLast: rapid.Bool().Draw(t, "last"), hashSize: rapid.IntRange(200, 900).Draw(t, "hash"),
	}
	for range rapid.IntRange(1, 4).Draw(t, "containers") {
		own := rapid.SliceOfNDistinct(rapid.SampledFrom(codes("sm_70 sm_75 sm_80 sm_86 sm_90 sm_90a compute_70 compute_80 compute_90")), 1, 6, rapid.ID).Draw(t, "codes")
		filler := bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 1, 30).Draw(t, "filler"), rapid.SampledFrom([]int{1, 40, 900}).Draw(t, "times"))
		s.containers = append(s.containers, fatbinOf(own, filler))
	}
	s.objects = rapid.IntRange(0, len(s.containers)-1).Draw(t, "objects")
	return s
}

func (s shape) link() []byte {
	const loaded, written = elf.SHF_ALLOC, elf.SHF_ALLOC | elf.SHF_WRITE
	code, constants, n := 1, 1, len(s.containers)
	if s.isSplit {
		code, constants = 2, 3
	}
	note, hash := newPart(".note", elf.SHT_NOTE, loaded, 1, []byte("a note of 24 bytes......")), newPart(".hash", elf.SHT_HASH, loaded, 1, bytes.Repeat([]byte("h"), s.hashSize))
	relocations := newPart(".rela.dyn", elf.SHT_RELA, loaded, 1, make([]byte, 24*n)) //nolint:misspell // ELF's name
	if s.pointing >= byRELR {
		relocations = newPart(".relr.dyn", elf.SectionType(19), loaded, 1, make([]byte, 8*n))
	}
	finished := newPart(".nv_fatbin", elf.SHT_PROGBITS, loaded, constants, slices.Concat(s.containers[s.objects:]...))
	objects := newPart("__nv_relfatbin", elf.SHT_PROGBITS, loaded, constants, slices.Concat(s.containers[:s.objects]...))
	dynamic, wrappers := newPart(".dynamic", elf.SHT_DYNAMIC, written, constants+1, make([]byte, 32)), newPart(".nvFatBinSegment", elf.SHT_PROGBITS, written, constants+1, make([]byte, 24*n))
	zeros, unwinding := newPart(".bss", elf.SHT_NOBITS, written, constants+1, nil), newPart(".eh_frame", elf.SHT_PROGBITS, loaded, constants, []byte("how to unwind"))
	zeros.Size = 5000
	m := image{header: elf.Header64{Type: uint16(elf.ET_DYN), Machine: uint16(s.machine)}, parts: []*part{
		note, hash, relocations, newPart(".text", elf.SHT_PROGBITS, loaded|elf.SHF_EXECINSTR, code, []byte("the host's code")),
		newPart(".rodata", elf.SHT_PROGBITS, loaded, constants, []byte("k\x00")), objects, finished, unwinding, dynamic, wrappers, zeros,
		newPart(".comment", elf.SHT_PROGBITS, 0, 0, []byte("not loaded")),
	}}
	m.parts = slices.DeleteFunc(m.parts, func(p *part) bool {
		return p == objects && s.objects == 0 || p == unwinding && s.isLast || p == relocations && s.pointing == fixed
	})
	var base uint64
	if s.pointing == fixed {
		m.header.Type, base = uint16(elf.ET_EXEC), 4<<20
	}
	m.place(base, s.page, constants+3)
	for kind, p := range []*part{elf.PT_DYNAMIC: dynamic, elf.PT_NOTE: note} {
		if p != nil {
			m.segments = append(m.segments, elf.Prog64{Type: uint32(kind), Off: p.Off, Vaddr: p.Addr, Paddr: p.Addr, Filesz: p.Size, Memsz: p.Size, Align: 8})
		}
	}
	copy(dynamic.data, encode(uint64(elf.DT_HASH), hash.Addr))

	relative := map[elf.Machine]uint64{elf.EM_X86_64: uint64(elf.R_X86_64_RELATIVE), elf.EM_AARCH64: uint64(elf.R_AARCH64_RELATIVE)}[s.machine]
	address := objects.Addr
	for i, c := range s.containers {
		if i == s.objects {
			address = finished.Addr
		}
		inPlace, at := address, wrappers.Addr+uint64(24*i+8)
		if s.pointing == byAddend {
			inPlace = 0
		}
		copy(wrappers.data[24*i:], encode(uint32(0x466243b1), uint32(1), inPlace))
		if s.pointing >= byRELR {
			copy(relocations.data[8*i:], encode(at))
		} else {
			copy(relocations.data[24*i:], encode(at, relative, address))
		}
		address += uint64(len(c))
	}
	return m.bytes()
}
