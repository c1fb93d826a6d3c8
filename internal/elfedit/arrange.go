package elfedit

import (
	"debug/elf"
	"slices"

	"archc/internal/fatbin"
	"archc/internal/list"
)

// arrangement is where everything goes in the new file.
type arrangement struct {
	vacated
	tail       segment // the new one: the first sections, the containers and the list of edits
	header     elf.Header64
	segments   []segment
	sections   []section
	names      []byte
	containers []uint64 // their offsets
}

func alignUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

// place returns the new offset of any byte that is kept.
func (a *arrangement) place(offset uint64) uint64 {
	if a.front.has(offset) {
		return a.tail.Off + offset - a.front.start
	}
	return a.shift(offset)
}

// address returns the address of an offset in the tail.
func (a *arrangement) address(offset uint64) uint64 { return a.tail.Vaddr + offset - a.tail.Off }

// arrange lays out the file with some contents, of which it needs only the sizes.
func (f *File) arrange(c Contents) *arrangement {
	a := &arrangement{
		vacated:    f.vacated,
		tail:       f.startTail(),
		header:     f.header,
		sections:   slices.Clone(f.sections),
		names:      f.names,
		containers: make([]uint64, len(c.Sizes)),
	}
	end := a.tail.Off + a.front.size()
	for i := range a.sections {
		s := &a.sections[i]
		switch {
		case s.holdsContainers():
			align := max(s.Addralign, wordSize)
			s.Off = alignUp(end, align)
			for n, old := range f.containers {
				if old.section == i {
					a.containers[n] = alignUp(end, align)
					end = a.containers[n] + uint64(c.Sizes[n])
				}
			}
			s.Size = end - s.Off
		case a.front.overlaps(s.inFile()):
			s.Off = a.place(s.Off)
		default:
			s.Off = a.shift(min(s.Off, a.end))
			continue // it stays out of the tail, and keeps its address
		}
		s.Addr = a.address(s.Off)
		if s.has(elf.SHF_WRITE) {
			a.tail.Flags |= uint32(elf.PF_W)
		}
	}
	a.finish(end, uint64(len(c.Edits)))
	return a
}

// finish places all that follows the containers, from an offset on: the list of edits, which ends the tail, the
// sections' names, and the sections' headers.
func (a *arrangement) finish(offset, editsSize uint64) {
	edits := a.editSection()
	edits.Off = offset
	edits.Addr = a.address(offset)
	edits.Size = editsSize
	a.tail.resize(offset + editsSize - a.tail.Off)
	a.arrangeSegments()

	names := &a.sections[a.header.Shstrndx]
	names.Off = offset + editsSize
	names.Size = uint64(len(a.names))
	a.header.Phoff = headerSize
	a.header.Phnum = uint16(len(a.segments))
	a.header.Shoff = alignUp(names.Off+names.Size, wordSize)
	a.header.Shnum = uint16(len(a.sections))
}

// startTail puts the new segment behind all others, in the file and in memory.
func (f *File) startTail() segment {
	v := f.vacated
	var align, top uint64 = wordSize, 0
	for _, s := range f.sections {
		if s.holdsContainers() || v.front.overlaps(s.inFile()) {
			align = max(align, s.Addralign)
		}
	}
	for _, p := range list.Filter(v.segments, segment.isLoaded) {
		top = p.Vaddr + p.Memsz
	}
	start := alignUp(v.shift(v.end), align) + v.front.start%align
	address := alignUp(top, v.page) + start%v.page
	return segment{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R), Off: start, Vaddr: address, Paddr: address, Align: v.page,
	}
}

// editSection returns the section with the list of edits, and adds it to a file that has none.
func (a *arrangement) editSection() *section {
	if i := slices.IndexFunc(a.sections, func(s section) bool { return s.name == fatbin.EditSection }); i >= 0 {
		return &a.sections[i]
	}
	header := elf.Section64{
		Name:      uint32(len(a.names)),
		Type:      uint32(elf.SHT_PROGBITS),
		Flags:     uint64(elf.SHF_ALLOC), // so that strip keeps it
		Addralign: 1,
	}
	a.sections = append(a.sections, section{header, fatbin.EditSection})
	a.names = append(slices.Clip(a.names), fatbin.EditSection+"\x00"...)
	return &a.sections[len(a.sections)-1]
}

// arrangeSegments moves the segments with their bytes, and adds the tail behind the last that is loaded.
func (a *arrangement) arrangeSegments() {
	old := a.vacated.segments
	first := firstLoaded(old)
	afterLoaded := 0
	for i, p := range old {
		switch {
		case p.is(elf.PT_PHDR):
			p.Off = headerSize
			p.Vaddr = first.Vaddr + headerSize
			p.Paddr = first.Paddr + headerSize
			p.resize(segmentSize * uint64(len(old)+1))
		case p.isLoaded():
			p.Off = a.shift(p.Off)
			afterLoaded = i + 1
		case a.front.overlaps(p.inFile()):
			p.Off = a.place(p.Off)
			p.Vaddr = a.address(p.Off)
			p.Paddr = p.Vaddr
		default:
			p.Off = a.shift(p.Off)
		}
		a.segments = append(a.segments, p)
	}
	a.segments = slices.Insert(a.segments, afterLoaded, a.tail)
}
