package fatbin

import (
	"bytes"
	"debug/pe"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
)

var peMachines = map[uint16]archdb.CPU{
	pe.IMAGE_FILE_MACHINE_AMD64: archdb.X8664,
	pe.IMAGE_FILE_MACHINE_ARM64: archdb.AArch64,
}

// isPE recognises Windows programs and libraries, and the COFF objects that they are made of, which have
// no magic number: a known CPU, no optional header, and a first section with a name.
func isPE(head []byte) bool {
	const signatureAt, optionalSizeAt, firstSectionAt = 0x3c, 16, 20
	if len(head) < 64 {
		return false
	}
	if bytes.HasPrefix(head, []byte("MZ")) {
		at := int64(le.Uint32(head[signatureAt:]))
		return at < int64(len(head)) && bytes.HasPrefix(head[at:], []byte("PE\x00\x00"))
	}
	return peMachines[le.Uint16(head)] != "" && le.Uint16(head[optionalSizeAt:]) == 0 && head[firstSectionAt] == '.'
}

// readPE is readELF for Windows.
func (f *File) readPE() ([]section, error) {
	p, err := pe.NewFile(f.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the PE headers are damaged or cut short: %w", err)
	}
	f.Host = peMachines[p.Machine]
	f.Linked = p.OptionalHeader != nil
	var layout []section
	for _, s := range p.Sections {
		found := section{span: span{int64(s.Offset), int64(s.Size)}, name: s.Name}
		if f.Linked {
			found.size = min(found.size, int64(s.VirtualSize))
		}
		switch { // a linked file cuts names to eight bytes
		case strings.HasPrefix(s.Name, ".nv_fatb"):
			found.role = finished
		case strings.HasPrefix(s.Name, "__nv_rel"):
			found.role = relocatable
		case strings.HasPrefix(s.Name, ".hip_fat"):
			f.HasAMDCode = true
		case s.Offset == 0, s.Characteristics&(pe.IMAGE_SCN_MEM_EXECUTE|pe.IMAGE_SCN_MEM_DISCARDABLE) != 0:
			continue
		}
		layout = append(layout, found)
	}
	if f.Linked {
		f.noteLinkedPE(p)
	}
	return layout, nil
}

// noteLinkedPE notes what a Windows program or library imports, and where data is appended to it.
func (f *File) noteLinkedPE(p *pe.File) {
	imports, _ := guarded(p.ImportedSymbols) // a packed program's table makes no sense
	for i, written := range imports {
		symbol, library, _ := strings.Cut(written, ":")
		imports[i] = symbol
		if !slices.Contains(f.Needs, library) {
			f.Needs = append(f.Needs, library)
		}
	}
	f.noteImports(slices.Values(imports))
	for _, s := range p.Sections {
		f.Appended = max(f.Appended, int64(s.Offset)+int64(s.Size))
	}
	if f.Appended >= f.size {
		f.Appended = 0
	}
}
