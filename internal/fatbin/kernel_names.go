package fatbin

import (
	"bytes"
	"iter"

	"archc/archdb"
	"archc/internal/list"
)

// kernelNames lists an image's kernels in order, or none if it is damaged.
func (img *Image) kernelNames() []string {
	if img.Kind == archdb.SASS && img.Large() && img.contents == nil {
		if names := img.kernelsBySection(); names != nil {
			return names
		}
	}
	if contents, err := img.Contents(); err == nil {
		return contents.Names()
	}
	return nil
}

// kernelsBySection unpacks only the start of a cubin, as its table of sections is at the very end. NVIDIA's tools write
// the names of the sections right after the header, and then those of the symbols, which start alike. Each kernel, and
// nothing else, has a section for its parameters. It returns nil for a cubin that is laid out otherwise.
func (img *Image) kernelsBySection() []string {
	const tableStart, parameters = "\x00.shstrtab\x00", ".nv.constant0."
	for start := range img.starts() {
		rest, isUsual := bytes.CutPrefix(start[min(elfHeaderSize, len(start)):], []byte(tableStart))
		if !isUsual {
			return nil
		}
		table, _, isWhole := bytes.Cut(rest, []byte(tableStart))
		if !isWhole {
			continue
		}
		var names []string
		for section := range bytes.SplitSeq(table, []byte{0}) {
			if name, ok := bytes.CutPrefix(section, []byte(parameters)); ok {
				names = append(names, string(name))
			}
		}
		return list.Distinct(names)
	}
	return nil
}

// starts yields more and more of an image's start, up to all of it. Each replaces the one before.
func (img *Image) starts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		room, _ := scratches.Get().(*scratch)
		defer scratches.Put(room)
		for size := max(16<<10, min(img.RawSize/32, 1<<20)); size <= maxImageSize; size *= 4 {
			if start := img.prefix(int(size), room); !yield(start) || int64(len(start)) < size {
				return
			}
		}
	}
}
