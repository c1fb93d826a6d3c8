package fatbin

import (
	"bytes"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// kernelsBut lists an image's kernels in order, but for those that are known. A damaged image may have none.
func (img *Image) kernelsBut(isKnown map[string]bool) []string {
	if img.Kind == archdb.SASS && img.Large() && img.contents == nil {
		if names, isRead := img.kernelsBySection(isKnown); isRead {
			return names
		}
	}
	contents, err := img.Contents()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(contents.Names(), func(name string) bool { return isKnown[name] })
}

// kernelsBySection unpacks only the start of a cubin, as its table of sections is at the very end. NVIDIA's tools write
// the names of the sections right after the header, and then the symbols' names, which start alike. Each kernel, and
// nothing else, has a section for its parameters. It reports false for a cubin that is laid out otherwise.
func (img *Image) kernelsBySection(isKnown map[string]bool) (names []string, isRead bool) {
	const tableStart, parameters = "\x00.shstrtab\x00", ".nv.constant0."
	for start := range img.starts() {
		rest, isUsual := bytes.CutPrefix(start[min(elfHeaderSize, len(start)):], []byte(tableStart))
		if !isUsual {
			return nil, false
		}
		table, _, isWhole := bytes.Cut(rest, []byte(tableStart))
		if !isWhole {
			continue
		}
		for section := range bytes.SplitSeq(table, []byte{0}) {
			name, isKernels := bytes.CutPrefix(section, []byte(parameters))
			isRead = isRead || isKernels
			if isKernels && !isKnown[string(name)] {
				names = append(names, string(name))
			}
		}
		return list.Distinct(names), isRead
	}
	return nil, false
}
