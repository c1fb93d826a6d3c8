package elfedit

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"archc/internal/list"
)

// Contents is what an edit puts into a file.
type Contents struct {
	Containers []io.Reader // one for each offset that Open got
	Sizes      []int64     // of those
	Edits      []byte      // for fatbin.EditSection
}

// Size returns that of the file which Write would make. It needs only the sizes of the containers.
func (f *File) Size(c Contents) int64 {
	return f.arrange(f.vacated, c.Sizes, uint64(len(c.Edits))).size()
}

// Write writes the edited file to an empty one. The ELF header comes last, so nothing takes a part for the whole.
func (f *File) Write(out io.WriterAt, c Contents) error {
	w := writer{File: f, to: f.arrange(f.vacated, c.Sizes, uint64(len(c.Edits))), out: out, buffer: make([]byte, 1<<20)}
	w.copyWhatStays()
	for i, container := range c.Containers {
		w.copy(w.to.containers[i], container, c.Sizes[i])
	}
	w.put(w.to.editSection().Off, c.Edits)
	for _, p := range f.pointers {
		for _, offset := range p.offsets {
			w.put(w.to.place(offset), w.to.address(w.to.containers[p.container]))
		}
	}
	for _, s := range f.sections {
		switch {
		case s.is(elf.SHT_DYNAMIC):
			w.mendDynamic(s)
		case s.is(elf.SHT_SYMTAB, elf.SHT_DYNSYM):
			w.mendSymbols(s)
		}
	}
	w.put(w.to.sections[f.header.Shstrndx].Off, w.to.names)
	for i, s := range w.to.sections {
		w.put(w.to.header.Shoff+uint64(i)*sectionSize, s.Section64)
	}
	w.put(headerSize, w.to.segments)
	w.put(0, w.to.header)
	return w.err
}

// writer does nothing more after its first error.
type writer struct {
	*File
	to     arrangement
	out    io.WriterAt
	buffer []byte
	err    error
}

func (w *writer) put(offset uint64, value any) {
	if w.err == nil {
		w.err = binary.Write(io.NewOffsetWriter(w.out, int64(offset)), le, value)
	}
}

func (w *writer) copy(offset uint64, r io.Reader, size int64) {
	if w.err != nil {
		return
	}
	var n int64
	if n, w.err = io.CopyBuffer(io.NewOffsetWriter(w.out, int64(offset)), io.LimitReader(r, size), w.buffer); w.err == nil && n < size {
		w.err = io.ErrUnexpectedEOF
	}
}

// copyWhatStays leaves zeros in the holes, and where the old program headers and the first sections were.
func (w *writer) copyWhatStays() {
	start := headerSize + segmentSize*uint64(len(w.to.segments))
	if w.header.Phoff == headerSize {
		start = max(start, headerSize+segmentSize*uint64(w.header.Phnum))
	}
	start = max(start, w.to.front.end)
	for _, skipped := range append(slices.Clone(w.to.holes), span{w.to.end, w.to.end}) {
		if kept := (span{start, min(skipped.start, w.to.end)}); kept.start < kept.end {
			w.copy(w.to.shift(kept.start), w.open(kept), int64(kept.size()))
		}
		start = skipped.end
	}
	w.copy(w.to.tail.Off, w.open(w.to.front), int64(w.to.front.size()))
}

// tableTags are the entries of the dynamic section that hold the address of a section which can move.
var tableTags = []elf.DynTag{elf.DT_HASH, elf.DT_GNU_HASH, elf.DT_SYMTAB, elf.DT_STRTAB, elf.DT_VERSYM, elf.DT_VERDEF, elf.DT_VERNEED}

func (w *writer) mendDynamic(s section) {
	first, _ := list.Find(w.segments, segment.isLoaded)
	err := w.eachRecord(s, 2*wordSize, func(offset uint64, entry []byte) error {
		tag, table := elf.DynTag(le.Uint64(entry)), le.Uint64(entry[wordSize:])-first.Vaddr
		switch {
		case !slices.Contains(tableTags, tag):
		case w.to.front.has(table):
			w.put(w.to.place(offset+wordSize), w.to.address(w.to.place(table)))
		case table < max(w.to.front.end, headerSize+segmentSize*uint64(len(w.to.segments))):
			return fmt.Errorf("%w: its %s is in no section", ErrDamaged, tag)
		}
		return nil
	})
	w.err = cmp.Or(w.err, err)
}

// mendSymbols lets those in the sections that moved follow, for debuggers.
func (w *writer) mendSymbols(table section) {
	starts := w.starts()
	err := w.eachRecord(table, elf.Sym64Size, func(offset uint64, symbol []byte) error {
		i, value := w.sectionOf(symbol), le.Uint64(symbol[symbolValueAt:])
		was, is := w.sections[i], w.to.sections[i]
		switch n, isStart := starts[value]; {
		case was.holdsContainers() && isStart:
			value = w.to.address(w.to.containers[n])
		case was.isReplaced():
			value = is.Addr
		case was.Addr != is.Addr:
			value += is.Addr - was.Addr
		default:
			return nil
		}
		w.put(w.to.place(offset+symbolValueAt), value)
		return nil
	})
	w.err = cmp.Or(w.err, err)
}
