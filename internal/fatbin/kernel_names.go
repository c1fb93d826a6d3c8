package fatbin

import (
	"bytes"
	"slices"

	"archc/archdb"
	"archc/internal/list"
)

// kernelsBut lists an image's kernels in order, but for those that are known. It reads as little of a large image as it
// can. A damaged image may have none.
func (img *Image) kernelsBut(isKnown map[string]bool) []string {
	var names []string
	note := func(name []byte) {
		if !isKnown[string(name)] {
			names = append(names, string(name))
		}
	}
	switch isUnread := img.Large() && img.contents == nil; {
	case isUnread && img.Kind == archdb.SASS && img.kernelsBySection(note):
	case isUnread && img.Kind == archdb.PTX && img.kernelsByDirective(note) == nil:
	default:
		if contents, err := img.Contents(); err == nil {
			return slices.DeleteFunc(contents.Names(), func(name string) bool { return isKnown[name] })
		}
	}
	return list.Distinct(names)
}

// kernelsBySection unpacks only the start of a cubin, as its table of sections is at the very end. NVIDIA's tools write
// the names of the sections right after the header, and then the symbols' names, which start alike. Each kernel, and
// nothing else, has a section for its parameters. It reports false for a cubin that is laid out otherwise.
func (img *Image) kernelsBySection(note func(name []byte)) (hasAny bool) {
	const tableStart, parameters = "\x00.shstrtab\x00", ".nv.constant0."
	at := elfHeaderSize + len(tableStart) // of the next section's name
	for start := range img.starts() {
		if len(start) < at || !bytes.HasPrefix(start[elfHeaderSize:], []byte(tableStart)) {
			return false
		}
		for {
			section, _, isWhole := bytes.Cut(start[at:], []byte{0})
			if !isWhole {
				break
			}
			if string(section) == ".shstrtab" {
				return hasAny
			}
			if name, isKernels := bytes.CutPrefix(section, []byte(parameters)); isKernels {
				note(name)
				hasAny = true
			}
			at += len(section) + 1
		}
	}
	return false
}

// kernelsByDirective searches PTX for the word that starts a kernel, which is far quicker than to parse it.
func (img *Image) kernelsByDirective(note func(name []byte)) error {
	return img.withUnpacked(func(text []byte) error {
		// The search is quick only if its first letter is rare.
		const rare, rest = "y ", ".entr"
		for at := 0; ; {
			i := bytes.Index(text[at:], []byte(rare))
			if i < 0 {
				return nil
			}
			before := text[:at+i]
			at += i + len(rare)
			if !bytes.HasSuffix(before, []byte(rest)) {
				continue
			}
			line := before[bytes.LastIndexByte(before, '\n')+1:]
			if !bytes.Contains(line, []byte("//")) && !bytes.Contains(line, []byte(".extern")) {
				note((&ptxScanner{text[at:]}).next())
			}
		}
	})
}
