package fatbin

import (
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"iter"
	"slices"
	"strings"

	"archc/archdb"
)

// Compiler is how a file's host code uses NVRTC, NVIDIA's library that compiles kernels while a program runs.
type Compiler struct {
	PTX, SASS bool // what it asks for
	Adapts    bool // it asks which architectures NVRTC knows, so it can make do with an older one than the GPU's
}

// IsUsed reports whether the file compiles kernels at run time.
func (c Compiler) IsUsed() bool { return c.PTX || c.SASS }

func (c *Compiler) note(function string) {
	c.PTX = c.PTX || function == "nvrtcGetPTX"
	c.SASS = c.SASS || function == "nvrtcGetCUBIN" || function == "nvrtcGetLTOIR"
	c.Adapts = c.Adapts || function == "nvrtcGetSupportedArchs"
}

// noteImports reads what the names of the functions that a file takes from others say of its device code.
func (f *File) noteImports(imports iter.Seq[string]) {
	compiles := false
	for name := range imports {
		f.LoadsCode = f.LoadsCode || archdb.LoadsCode(name)
		f.isDeviceLink = f.isDeviceLink || !f.Linked && strings.HasPrefix(name, "__fatbinwrap_")
		compiles = compiles || name == "nvrtcCompileProgram"
		f.Compiles.note(name)
	}
	if compiles && !f.Compiles.IsUsed() { // another file fetches the result
		f.Compiles.PTX, f.Compiles.SASS = true, true
	}
	f.LoadsCode = f.LoadsCode || slices.ContainsFunc(f.Needs, archdb.LoadsCode)
}

// namesOfNVRTC notes the functions that a file looks up by name, having opened NVRTC itself. It finds no device code.
func (f *File) namesOfNVRTC() finder {
	return finder{"nvrtcGet", func(r io.ReaderAt, at, limit int64) *Container {
		text, _ := readAt(r, at, min(longestSign, limit-at))
		if name, _, isWhole := bytes.Cut(text, []byte{0}); isWhole && !strings.HasPrefix(f.Soname, "libnvrtc") {
			f.Compiles.note(string(name))
		}
		return nil
	}}
}

// undefinedSymbols yields the start of the name of each symbol that an ELF file needs. debug/elf would read all the
// names, of which a large library has megabytes.
func undefinedSymbols(e *elf.File) iter.Seq[string] {
	return func(yield func(string) bool) {
		table := cmp.Or(e.SectionByType(elf.SHT_DYNSYM), e.SectionByType(elf.SHT_SYMTAB))
		if table == nil || e.Class != elf.ELFCLASS64 || int(table.Link) >= len(e.Sections) || e.Sections[table.Link].Type != elf.SHT_STRTAB {
			return
		}
		const sectionAt, longest = 6, 64
		var offsets []int
		eachRecord(table, elf.Sym64Size, func(_ uint64, symbol []byte) {
			if elf.SectionIndex(e.ByteOrder.Uint16(symbol[sectionAt:])) == elf.SHN_UNDEF {
				offsets = append(offsets, int(e.ByteOrder.Uint32(symbol)))
			}
		})
		slices.Sort(offsets)
		var window []byte
		buffer, start := make([]byte, 4<<10), 0
		for _, at := range offsets {
			if at+longest > start+len(window) {
				n, _ := e.Sections[table.Link].ReadAt(buffer, int64(at))
				window, start = buffer[:n], at
			}
			name, _, _ := bytes.Cut(window[at-start:min(at-start+longest, len(window))], []byte{0})
			if !yield(string(name)) {
				return
			}
		}
	}
}
