package elfedit

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// Contents is what an edit puts into a file.
type Contents struct {
	Containers []io.Reader // one for each offset that Open got
	Sizes      []int64     // of the containers
	Edits      []byte      // for fatbin.EditSection
}

// Size returns the size of the file that Write would make. It reads none of the containers.
func (f *File) Size(c Contents) int64 {
	h := f.arrange(c).header
	return int64(h.Shoff) + sectionSize*int64(h.Shnum)
}

// Write writes the edited file to an empty one. The ELF header comes last, so nothing takes a part for the whole.
func (f *File) Write(out io.WriterAt, c Contents) error {
	w := writer{File: f, to: f.arrange(c), out: out, buffer: make([]byte, 1<<20)}
	w.copyWhatStays()
	for i, container := range c.Containers {
		w.copy(w.to.containers[i], container, c.Sizes[i])
	}
	w.put(w.to.editSection().Off, c.Edits)
	for _, p := range f.pointers {
		for _, offset := range p.copies {
			w.put(w.to.place(offset), w.newStart(p.to))
		}
	}
	for _, s := range f.sections {
		switch {
		case s.is(elf.SHT_DYNAMIC):
			w.updateDynamic(s)
		case s.is(elf.SHT_SYMTAB, elf.SHT_DYNSYM):
			w.updateSymbols(s)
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
	to     *arrangement
	out    io.WriterAt
	buffer []byte
	err    error
}

// newStart returns the new address of the container that started at an old one.
func (w *writer) newStart(old uint64) uint64 { return w.to.address(w.to.containers[w.starts[old]]) }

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
	n, w.err = io.CopyBuffer(io.NewOffsetWriter(w.out, int64(offset)), io.LimitReader(r, size), w.buffer)
	if w.err == nil && n < size {
		w.err = io.ErrUnexpectedEOF
	}
}

// copyWhatStays leaves zeros in the holes, and where the old program headers and the first sections were.
func (w *writer) copyWhatStays() {
	start := w.endOfFront()
	if w.header.Phoff == headerSize {
		start = max(start, endOfHeaders(len(w.segments)))
	}
	for _, skipped := range append(slices.Clone(w.to.holes), span{w.to.end, w.to.end}) {
		if kept := (span{start, min(skipped.start, w.to.end)}); kept.start < kept.end {
			w.copy(w.to.shift(kept.start), w.open(kept), int64(kept.size()))
		}
		start = skipped.end
	}
	w.copy(w.to.tail.Off, w.open(w.to.front), int64(w.to.front.size()))
}

// endOfFront returns the offset behind the new program headers, and behind the sections that made room for them.
func (w *writer) endOfFront() uint64 { return max(endOfHeaders(len(w.to.segments)), w.to.front.end) }

// tableTags are the entries of the dynamic section that hold the address of a section which can move.
var tableTags = []elf.DynTag{
	elf.DT_HASH, elf.DT_GNU_HASH, elf.DT_SYMTAB, elf.DT_STRTAB, elf.DT_VERSYM, elf.DT_VERDEF, elf.DT_VERNEED,
}

// updateDynamic tells the loader where its tables have moved.
func (w *writer) updateDynamic(s section) {
	base := firstLoaded(w.segments).Vaddr
	err := w.eachRecord(s, 2*wordSize, func(offset uint64, entry []byte) error {
		tag := elf.DynTag(le.Uint64(entry))
		table := le.Uint64(entry[wordSize:]) - base // its offset, if it is in the first segment
		switch {
		case !slices.Contains(tableTags, tag):
		case w.to.front.has(table):
			w.put(w.to.place(offset+wordSize), w.to.address(w.to.place(table)))
		case table < w.endOfFront():
			return fmt.Errorf("%w: its %s is in no section", ErrDamaged, tag)
		}
		return nil
	})
	w.err = cmp.Or(w.err, err)
}

// updateSymbols lets the symbols follow the sections that moved, for debuggers.
func (w *writer) updateSymbols(table section) {
	err := w.eachRecord(table, elf.Sym64Size, func(offset uint64, symbol []byte) error {
		i := w.sectionOf(symbol)
		was, is := w.sections[i], w.to.sections[i]
		value := le.Uint64(symbol[symbolValueAt:])
		switch {
		case was.holdsContainers() && w.isStart(value):
			value = w.newStart(value)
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
