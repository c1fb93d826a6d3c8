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

// place returns the new offset of any byte that is kept.
func (a arrangement) place(offset uint64) uint64 {
	if a.front.has(offset) {
		return a.tail.Off + offset - a.front.start
	}
	return a.shift(offset)
}

// address returns that of an offset in the tail.
func (a arrangement) address(offset uint64) uint64 { return a.tail.Vaddr + offset - a.tail.Off }

// arrange lays out the file with containers and a list of edits of these sizes.
func (f *File) arrange(v vacated, sizes []int64, editsSize uint64) arrangement {
	a := arrangement{vacated: v, tail: f.startTail(v), header: f.header, sections: slices.Clone(f.sections), names: f.names, containers: make([]uint64, len(sizes))}
	end := a.tail.Off + v.front.size()
	for i, s := range f.sections {
		moved := &a.sections[i]
		switch {
		case s.holdsContainers():
			align := max(s.Addralign, wordSize)
			moved.Off = alignUp(end, align)
			for n, c := range f.containers {
				if c.section == i {
					a.containers[n] = alignUp(end, align)
					end = a.containers[n] + uint64(sizes[n])
				}
			}
			moved.Addr, moved.Size = a.address(moved.Off), end-moved.Off
		case v.front.overlaps(s.inFile()):
			moved.Off = a.place(s.Off)
			moved.Addr = a.address(moved.Off)
		default:
			moved.Off = v.shift(min(s.Off, v.end))
			continue
		}
		if s.has(elf.SHF_WRITE) {
			a.tail.Flags |= uint32(elf.PF_W)
		}
	}
	edits := a.editSection()
	edits.Off, edits.Addr, edits.Size = end, a.address(end), editsSize
	end += editsSize
	a.tail.Filesz, a.tail.Memsz = end-a.tail.Off, end-a.tail.Off
	a.arrangeSegments()

	names := &a.sections[f.header.Shstrndx]
	names.Off, names.Size = end, uint64(len(a.names))
	a.header.Phoff, a.header.Phnum = headerSize, uint16(len(a.segments))
	a.header.Shoff, a.header.Shnum = alignUp(end+names.Size, wordSize), uint16(len(a.sections))
	return a
}

// startTail puts the new segment behind all others, in the file and in memory.
func (f *File) startTail(v vacated) segment {
	align, top := uint64(wordSize), uint64(0)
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
	return segment{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R), Off: start, Vaddr: address, Paddr: address, Align: v.page}
}

// editSection returns the section with the list of edits, and adds it to a file that has none.
func (a *arrangement) editSection() *section {
	if i := slices.IndexFunc(a.sections, func(s section) bool { return s.name == fatbin.EditSection }); i >= 0 {
		return &a.sections[i]
	}
	header := elf.Section64{Name: uint32(len(a.names)), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC), Addralign: 1} // which strip keeps
	a.sections, a.names = append(a.sections, section{header, fatbin.EditSection}), slices.Concat(a.names, []byte(fatbin.EditSection+"\x00"))
	return &a.sections[len(a.sections)-1]
}

func (a *arrangement) arrangeSegments() {
	first, _ := list.Find(a.vacated.segments, segment.isLoaded)
	afterLoaded := 0
	for i, p := range a.vacated.segments {
		switch {
		case p.is(elf.PT_PHDR):
			size := segmentSize * uint64(len(a.vacated.segments)+1)
			p.Off, p.Vaddr, p.Paddr, p.Filesz, p.Memsz = headerSize, first.Vaddr+headerSize, first.Paddr+headerSize, size, size
		case p.isLoaded():
			p.Off, afterLoaded = a.shift(p.Off), i+1
		case a.front.overlaps(p.inFile()):
			p.Off = a.place(p.Off)
			p.Vaddr, p.Paddr = a.address(p.Off), a.address(p.Off)
		default:
			p.Off = a.shift(p.Off)
		}
		a.segments = append(a.segments, p)
	}
	a.segments = slices.Insert(a.segments, afterLoaded, a.tail)
}

func (a arrangement) size() int64 { return int64(a.header.Shoff) + sectionSize*int64(len(a.sections)) }
