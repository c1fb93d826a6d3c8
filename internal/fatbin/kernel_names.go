package fatbin

import (
	"bytes"

	"archc/archdb"
	"archc/internal/list"
)

// kernelNames lists an image's kernels in order, or none if it is damaged.
func (img *Image) kernelNames() []string {
	if img.Kind == archdb.SASS && img.Large() && img.contents == nil {
		if names := img.kernelsBySection(); len(names) > 0 {
			return names
		}
	}
	if contents, err := img.Contents(); err == nil {
		return contents.Names()
	}
	return nil
}

// kernelsBySection unpacks only the start of a cubin, as its table of sections is at the very end. NVIDIA's tools write
// the names of the sections right after the header, and then the symbols' names, which start alike. Each kernel, and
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
