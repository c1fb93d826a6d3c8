package elfedit

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"

	"archc/internal/list"
)

const (
	smallestPage = 4 << 10
	largestPage  = 64 << 10 // of an aarch64 kernel

	// spareHeaders is room for patchelf, which adds segments, and whose older versions break a file that has none.
	spareHeaders = 4
)

// vacated is the file without what an edit replaces or moves. It does not depend on the new contents.
type vacated struct {
	page     uint64    // only multiples of this are cut, so that every segment can still be mapped
	holes    []span    // where the replaced sections were, in order
	front    span      // the first sections, which make room for the program headers; it may be empty
	end      uint64    // of all that stays
	segments []segment // with their old offsets
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

func alignUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

// cut is how much of a hole leaves the file. The rest becomes zeros.
func (v vacated) cut(hole span) uint64 { return hole.size() / v.page * v.page }

// shift returns the new offset of a byte that stays.
func (v vacated) shift(offset uint64) uint64 {
	shifted := offset
	for _, h := range v.holes {
		if offset > h.start {
			shifted -= min(v.cut(h), offset-h.start)
		}
	}
	return shifted
}

func (f *File) vacate() (vacated, error) {
	v := vacated{holes: f.holes()}
	v.page = f.page(v.holes)
	for _, p := range f.segments {
		isInHole := slices.ContainsFunc(v.holes, p.inFile().overlaps)
		switch {
		case p.is(elf.PT_NULL):
		case p.isLoaded():
			p.Align = min(p.Align, v.page)
			v.segments = append(v.segments, v.split(p)...)
		case isInHole:
			return v, fmt.Errorf("%w: a %s segment covers its containers", ErrLayout, elf.ProgType(p.Type))
		default:
			v.segments = append(v.segments, p)
		}
	}
	for _, p := range list.Filter(v.segments, func(p segment) bool { return p.Filesz > 0 && !p.is(elf.PT_PHDR) }) {
		v.end = max(v.end, p.inFile().end)
	}
	for i, s := range f.sections {
		if s.inFile().size() > 0 && !s.isReplaced() && i != int(f.header.Shstrndx) {
			v.end = max(v.end, s.inFile().end)
		}
	}
	for spare := spareHeaders; spare >= 0; spare-- {
		var fits bool
		if v.front, fits = f.inTheWay(headerSize+segmentSize*uint64(len(v.segments)+1+spare), v.segments); fits {
			return v, nil
		}
	}
	return v, fmt.Errorf("%w: there is no room for more program headers, as in a statically linked program", ErrLayout)
}

// holes takes in the padding between a replaced section and the next, so that a segment starts with a section.
func (f *File) holes() []span {
	var holes []span
	for _, s := range list.Filter(f.sections, section.isReplaced) {
		hole := s.inFile()
		next, isNear := list.Find(f.sections, func(other section) bool {
			return other.inFile().size() > 0 && other.Addr-other.Off == s.Addr-s.Off && other.Off >= hole.end && other.Off-hole.end < other.Addralign
		})
		isBetween := func(other section) bool { return other.inFile().overlaps(span{hole.end, next.Off}) }
		if isNear && !slices.ContainsFunc(f.sections, isBetween) {
			hole.end = next.Off
		}
		holes = append(holes, hole)
	}
	slices.SortFunc(holes, byStart)
	var merged []span
	for _, h := range holes {
		if last := len(merged) - 1; last >= 0 && merged[last].end == h.start {
			merged[last].end = h.end
		} else {
			merged = append(merged, h)
		}
	}
	return merged
}

// page is the segments' alignment. Older linkers ask for 2 MB, which would leave most of a small hole in the file, so it
// is lowered as far as any kernel and the file's own sections allow.
func (f *File) page(holes []span) uint64 {
	page, needed, freed := uint64(smallestPage), uint64(smallestPage), uint64(0)
	if elf.Machine(f.header.Machine) == elf.EM_AARCH64 {
		needed = largestPage
	}
	for _, p := range list.Filter(f.segments, segment.isLoaded) {
		page = max(page, p.Align)
	}
	for _, s := range f.sections {
		needed = max(needed, s.Addralign)
	}
	for _, h := range holes {
		freed += h.size()
	}
	for page > needed && page > freed/256 {
		page /= 2
	}
	return page
}

// split returns what is left of a loaded segment.
func (v vacated) split(p segment) []segment {
	var parts []segment
	for _, h := range v.holes {
		isAtEnd := h.end >= p.inFile().end && p.Filesz == p.Memsz
		if !p.inFile().has(h.start) || v.cut(h) == 0 && !isAtEnd {
			continue
		}
		before, skipped := p, min(h.end, p.inFile().end)-p.Off
		before.Filesz, before.Memsz = h.start-p.Off, h.start-p.Off
		parts = append(parts, before)
		p.Off, p.Vaddr, p.Paddr, p.Filesz, p.Memsz = p.Off+skipped, p.Vaddr+skipped, p.Paddr+skipped, p.Filesz-skipped, p.Memsz-skipped
	}
	return list.Filter(append(parts, p), func(p segment) bool { return p.Memsz > 0 })
}

// inTheWay returns the sections that start before an offset, with all that have to stay beside those; and whether they can move.
func (f *File) inTheWay(room uint64, segments []segment) (front span, canMove bool) {
	groups := []span{}
	for _, s := range f.sections {
		groups = append(groups, s.inFile())
	}
	for _, p := range list.Filter(segments, func(p segment) bool { return !p.isLoaded() && !p.is(elf.PT_PHDR) }) {
		groups = append(groups, p.inFile()) // one segment may hold several notes
	}
	slices.SortFunc(groups, byStart)
	for _, g := range groups {
		switch {
		case g.size() == 0 || g.start >= max(room, front.end):
		case front.size() == 0:
			front = g
		default:
			front = front.with(g)
		}
	}
	first, _ := list.Find(segments, segment.isLoaded)
	return front, first.inFile().holds(span{0, max(room, front.end)}) && (front.size() == 0 || front.start >= headerSize) &&
		list.Every(f.sections, func(s section) bool { return !front.overlaps(s.inFile()) || s.isMovable() })
}

// isMovable reports whether only headers and the dynamic section lead to a section. That one is among the first only where
// patchelf has moved it before.
func (s section) isMovable() bool {
	return s.has(elf.SHF_ALLOC) && s.Addralign <= smallestPage && (s.name == ".interp" || s.is(elf.SHT_NOTE, elf.SHT_HASH, elf.SHT_GNU_HASH, elf.SHT_DYNSYM,
		elf.SHT_STRTAB, elf.SHT_GNU_VERSYM, elf.SHT_GNU_VERDEF, elf.SHT_GNU_VERNEED, elf.SHT_DYNAMIC))
}
