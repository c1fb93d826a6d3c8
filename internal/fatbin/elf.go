package fatbin

import (
	"bufio"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
)

// readELF notes what an ELF file says of its host code, and returns the sections that may hold device code.
func (f *File) readELF() ([]section, error) {
	e, err := elf.NewFile(f.Bytes())
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the file is cut short: its section table is missing")
	case err != nil:
		return nil, fmt.Errorf("the ELF headers are damaged: %w", err)
	case slices.ContainsFunc(e.Sections, isCompressed):
		return nil, errors.New("the ELF headers are damaged: a table is marked as compressed")
	}
	f.Host = cpuOfELF(e)
	f.Linked = e.Type == elf.ET_DYN || e.Type == elf.ET_EXEC
	if e.Type == elf.ET_CORE {
		return nil, nil
	}
	if len(e.Sections) == 0 { // stripped of its table: the containers can still be found
		f.Appended = appendedTo(e, f.Bytes())
		f.Containers, err = search(f.r, span{0, f.size}, wholeContainers, bareCubins, barePTX)
		for _, c := range f.Containers {
			c.Embedded = c.Bare
		}
		return nil, err
	}
	f.Needs = dynamicStrings(e, elf.DT_NEEDED)
	f.Soname = list.FirstOr(dynamicStrings(e, elf.DT_SONAME), "")
	for _, path := range slices.Concat(dynamicStrings(e, elf.DT_RUNPATH), dynamicStrings(e, elf.DT_RPATH)) {
		f.RunPath = append(f.RunPath, strings.Split(path, ":")...)
	}
	f.Edits = editsOf(e)
	f.HasAMDCode = e.Machine == elf.EM_AMDGPU || e.Section(".hip_fatbin") != nil
	if f.depth != Sections {
		f.noteImports(undefinedSymbols(e))
		f.Appended = appendedTo(e, f.Bytes())
	}
	return layoutOfELF(e)
}

// isCompressed marks sections that debug/elf would unpack to whatever size they claim. No table that archc reads is
// ever stored so.
func isCompressed(s *elf.Section) bool {
	isMarked := s.Flags&elf.SHF_COMPRESSED != 0 || strings.HasPrefix(s.Name, ".zdebug")
	return isMarked && s.Type != elf.SHT_PROGBITS
}

// layoutOfELF lists the sections that nvcc writes, and the loaded sections of data.
func layoutOfELF(e *elf.File) ([]section, error) {
	var layout []section
	hostLTO := false
	for _, s := range e.Sections {
		found := section{span: span{int64(s.Offset), int64(s.FileSize)}, name: s.Name}
		switch {
		case s.Type != elf.SHT_PROGBITS:
			continue // a file of debugging symbols keeps the names and drops the bytes
		case s.Name == ".nv_fatbin":
			found.role = finished
			found.linked = deviceLinked(e, s)
		case s.Name == "__nv_relfatbin":
			found.role = relocatable
		case strings.HasPrefix(s.Name, ".gnu.lto_.symtab"):
			hostLTO = hostLTO || registersFatbin(s)
			continue
		case s.Flags&(elf.SHF_ALLOC|elf.SHF_EXECINSTR) != elf.SHF_ALLOC:
			continue // not loaded, or the host's instructions
		case strings.HasPrefix(s.Name, ".eh_frame"), s.Name == ".gcc_except_table":
			continue
		}
		layout = append(layout, found)
	}
	if hostLTO && list.Every(layout, func(s section) bool { return s.role == data }) {
		return layout, ErrHostLTO
	}
	return layout, nil
}

// appendedTo returns where a program has data that is no part of it, or zero.
func appendedTo(e *elf.File, r *io.SectionReader) int64 {
	var h elf.Header64
	if e.Class != elf.ELFCLASS64 || e.Type == elf.ET_REL || binary.Read(r, e.ByteOrder, &h) != nil {
		return 0
	}
	size := uint64(r.Size())
	if archive := e.Section("pydata"); archive != nil { // PyInstaller's
		return int64(min(archive.Offset, size))
	}
	end := h.Shoff + uint64(len(e.Sections))*uint64(h.Shentsize)
	for _, p := range e.Progs {
		end = max(end, p.Off+p.Filesz)
	}
	for _, s := range e.Sections {
		if s.Type != elf.SHT_NOBITS {
			end = max(end, s.Offset+s.FileSize)
		}
	}
	if end >= size {
		return 0
	}
	return int64(end)
}

// namesOf returns the string table that holds the names in another table, or nil if either is missing.
func namesOf(e *elf.File, table *elf.Section) *elf.Section {
	if table == nil || int(table.Link) >= len(e.Sections) || e.Sections[table.Link].Type != elf.SHT_STRTAB {
		return nil
	}
	return e.Sections[table.Link]
}

// dynamicStrings is elf.File.DynString without reading the whole string table, which has megabytes of symbols' names.
func dynamicStrings(e *elf.File, tag elf.DynTag) []string {
	offsets, _ := e.DynValue(tag)
	names := namesOf(e, e.SectionByType(elf.SHT_DYNAMIC))
	if names == nil {
		return nil
	}
	const longest, most = 1 << 16, 1 << 10
	var found []string
	for _, offset := range offsets[:min(len(offsets), most)] {
		if s, err := bufio.NewReader(io.NewSectionReader(names, int64(offset), longest)).ReadString(0); err == nil {
			found = append(found, s[:len(s)-1])
		}
	}
	return found
}

// registersFatbin looks in the symbol table of GCC's intermediate code for the calls that nvcc generates.
func registersFatbin(symbols *elf.Section) bool {
	names, _ := io.ReadAll(io.LimitReader(symbols.Open(), 64<<20))
	return strings.Contains(string(names), "__cudaRegister")
}

func cpuOfELF(e *elf.File) archdb.CPU {
	switch {
	case e.Machine == elf.EM_X86_64:
		return archdb.X8664
	case e.Machine == elf.EM_PPC64 && e.Data == elf.ELFDATA2LSB:
		return archdb.PPC64LE
	}
	return archdb.CPU(strings.ToLower(strings.TrimPrefix(e.Machine.String(), "EM_")))
}

// deviceLinked returns the file offsets of the containers that a device link made. Each container has a
// wrapper in .nvFatBinSegment: a magic number, a version that is 2 after a device link, and its address.
func deviceLinked(e *elf.File, fatbins *elf.Section) []int64 {
	const wrapperSize, wrapperMagic, linkedVersion = 24, 0x466243b1, 2
	wrappers := e.Section(".nvFatBinSegment")
	if wrappers == nil || e.Class != elf.ELFCLASS64 || e.Type == elf.ET_REL {
		return nil
	}
	pointers := map[uint64]uint64{} // by their own address
	eachRecord(wrappers, wrapperSize, func(at uint64, w []byte) {
		if e.ByteOrder.Uint32(w) == wrapperMagic && e.ByteOrder.Uint32(w[4:]) == linkedVersion {
			pointers[wrappers.Addr+at+8] = e.ByteOrder.Uint64(w[8:])
		}
	})
	// Some linkers leave the pointer zero, and give it only in its relocation.
	relocations := e.Section(".rela.dyn")
	if relocations != nil && slices.Contains(slices.Collect(maps.Values(pointers)), 0) {
		const relocationSize = 24
		eachRecord(relocations, relocationSize, func(_ uint64, entry []byte) {
			address := e.ByteOrder.Uint64(entry)
			if pointer, isWrappers := pointers[address]; isWrappers && pointer == 0 {
				pointers[address] = e.ByteOrder.Uint64(entry[16:])
			}
		})
	}
	var offsets []int64
	for _, address := range pointers {
		offsets = append(offsets, int64(address-fatbins.Addr+fatbins.Offset))
	}
	return offsets
}

// eachRecord visits the records of a table in order. The record's bytes last only for the visit.
func eachRecord(s *elf.Section, size int, visit func(at uint64, record []byte)) {
	r := bufio.NewReaderSize(s.Open(), int(min(s.FileSize, 64<<10)))
	record := make([]byte, size)
	for at := uint64(0); ; at += uint64(size) {
		if _, err := io.ReadFull(r, record); err != nil {
			return
		}
		visit(at, record)
	}
}
