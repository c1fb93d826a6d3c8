package elfedit

import (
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
	v.page = f.pageSize(v.holes)
	for _, p := range f.segments {
		switch {
		case p.is(elf.PT_NULL):
		case p.isLoaded():
			p.Align = min(p.Align, v.page)
			v.segments = append(v.segments, v.split(p)...)
		case slices.ContainsFunc(v.holes, p.inFile().overlaps):
			return v, fmt.Errorf("%w: a %s segment covers its containers", ErrLayout, elf.ProgType(p.Type))
		default:
			v.segments = append(v.segments, p)
		}
	}
	v.end = f.endOfKept(v.segments)
	for spare := spareHeaders; spare >= 0; spare-- {
		room := endOfHeaders(len(v.segments) + 1 + spare) // the tail takes one
		v.front = f.inTheWay(room, v.segments)
		if firstLoaded(v.segments).inFile().holds(span{0, max(room, v.front.end)}) && f.canMove(v.front) {
			return v, nil
		}
	}
	return v, fmt.Errorf("%w: there is no room for more program headers, as in a statically linked program", ErrLayout)
}

// endOfKept returns the offset behind some segments and all the sections that an edit keeps.
func (f *File) endOfKept(segments []segment) (end uint64) {
	for _, p := range segments {
		if p.Filesz > 0 && !p.is(elf.PT_PHDR) {
			end = max(end, p.inFile().end)
		}
	}
	for i, s := range f.sections {
		if s.hasBytes() && f.keeps(i) {
			end = max(end, s.inFile().end)
		}
	}
	return end
}

// holes returns the places of the replaced sections in order. Two that touch are one.
func (f *File) holes() (merged []span) {
	holes := list.Map(list.Filter(f.sections, section.isReplaced), f.withPadding)
	slices.SortFunc(holes, byStart)
	for _, h := range holes {
		if last := len(merged) - 1; last >= 0 && merged[last].end == h.start {
			merged[last].end = h.end
		} else {
			merged = append(merged, h)
		}
	}
	return merged
}

// withPadding returns a section's place with the padding up to the next, so that a segment starts with a section.
func (f *File) withPadding(s section) span {
	place := s.inFile()
	next, isNear := list.Find(f.sections, func(other section) bool {
		isMappedAlike := other.Addr-other.Off == s.Addr-s.Off
		return other.hasBytes() && isMappedAlike && other.Off >= place.end && other.Off-place.end < other.Addralign
	})
	if isNear && len(f.sectionsIn(span{place.end, next.Off})) == 0 {
		place.end = next.Off
	}
	return place
}

func (f *File) sectionsIn(place span) []section {
	return list.Filter(f.sections, func(s section) bool { return place.overlaps(s.inFile()) })
}

// pageSize is the segments' alignment. Older linkers ask for 2 MB, which would leave most of a small hole in the file,
// so it is lowered as far as any kernel and the file's own sections allow.
func (f *File) pageSize(holes []span) uint64 {
	const freedPerPage = 256 // a page that is this much smaller than the holes wastes too little to matter
	var page, needed, freed uint64 = smallestPage, smallestPage, 0
	if f.isFor(elf.EM_AARCH64) {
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
	for page > needed && page > freed/freedPerPage {
		page /= 2
	}
	return page
}

// split returns what the holes leave of a loaded segment.
func (v vacated) split(p segment) []segment {
	var parts []segment
	for _, h := range v.holes {
		isAtEnd := h.end >= p.inFile().end && p.Filesz == p.Memsz
		staysAsZeros := v.cut(h) == 0 && !isAtEnd
		if staysAsZeros || !p.inFile().has(h.start) {
			continue
		}
		before := p
		before.resize(h.start - p.Off)
		parts = append(parts, before)
		p.skip(min(h.end, p.inFile().end) - p.Off)
	}
	return list.Filter(append(parts, p), func(p segment) bool { return p.Memsz > 0 })
}

func (p *segment) resize(size uint64) { p.Filesz, p.Memsz = size, size }

// skip takes the first n bytes off the segment.
func (p *segment) skip(n uint64) {
	p.Off += n
	p.Vaddr += n
	p.Paddr += n
	p.Filesz -= n
	p.Memsz -= n
}

// inTheWay returns the place of the sections that start before an offset, and of all that have to stay beside them.
func (f *File) inTheWay(room uint64, segments []segment) (front span) {
	groups := list.Map(f.sections, section.inFile)
	for _, p := range segments {
		if !p.isLoaded() && !p.is(elf.PT_PHDR) {
			groups = append(groups, p.inFile()) // one segment may hold several notes
		}
	}
	slices.SortFunc(groups, byStart)
	for _, g := range groups {
		switch {
		case g.size() == 0, g.start >= max(room, front.end):
		case front.size() == 0:
			front = g
		default:
			front.end = max(front.end, g.end)
		}
	}
	return front
}

func (f *File) canMove(front span) bool {
	coversHeader := front.size() > 0 && front.start < headerSize
	return !coversHeader && list.Every(f.sectionsIn(front), section.isMovable)
}

// isMovable reports whether only headers and the dynamic section lead to a section. The dynamic section itself is among
// the first only where patchelf has moved it before.
func (s section) isMovable() bool {
	isForLoader := s.name == ".interp" || s.is(elf.SHT_NOTE, elf.SHT_HASH, elf.SHT_GNU_HASH, elf.SHT_DYNSYM,
		elf.SHT_STRTAB, elf.SHT_GNU_VERSYM, elf.SHT_GNU_VERDEF, elf.SHT_GNU_VERNEED, elf.SHT_DYNAMIC)
	return isForLoader && s.isLoaded() && s.Addralign <= smallestPage
}
