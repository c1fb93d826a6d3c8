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
	Adapts    bool // it asks which architectures NVRTC knows, so it can make do with one older than the GPU's
}

// IsUsed reports whether the file compiles kernels at run time.
func (c Compiler) IsUsed() bool { return c.PTX || c.SASS }

// note takes in the name of a function that the file calls.
func (c *Compiler) note(function string) {
	switch function {
	case "nvrtcGetPTX":
		c.PTX = true
	case "nvrtcGetCUBIN", "nvrtcGetLTOIR":
		c.SASS = true
	case "nvrtcGetSupportedArchs":
		c.Adapts = true
	}
}

// noteImports reads what the names of the functions that a file takes from others say of its use of CUDA.
func (f *File) noteImports(imports iter.Seq[string]) {
	f.LoadsCode = slices.ContainsFunc(f.Needs, archdb.LoadsCode)
	// Without the driver's library among its needs, a function of that name may be another library's wrapper.
	linksDriver := slices.ContainsFunc(f.Needs, archdb.IsLibCUDA)
	compiles := false
	for name := range imports {
		if !strings.HasPrefix(name, wrapsModule) && !archdb.MayBeCUDAs(name) {
			continue
		}
		supplier := archdb.SupplierOf(name)
		f.CallsCUDA = f.CallsCUDA || f.Linked && supplier != ""
		if linksDriver && supplier == archdb.FromDriver {
			f.DriverCalls = append(f.DriverCalls, name)
		}
		f.LoadsCode = f.LoadsCode || archdb.LoadsCode(name)
		compiles = compiles || name == "nvrtcCompileProgram"
		f.Compiles.note(name)
		f.noteModule(name)
	}
	if compiles && !f.Compiles.IsUsed() { // another file fetches the result
		f.Compiles.PTX, f.Compiles.SASS = true, true
	}
}

// noteModule takes in an import by which an object and its device link find each other.
func (f *File) noteModule(symbol string) {
	if name, isObjects := strings.CutPrefix(symbol, registersModule); isObjects && f.Linked {
		f.Unlinked = append(f.Unlinked, Module(name))
	}
	if name, isLinks := strings.CutPrefix(symbol, wrapsModule); isLinks {
		f.DeviceLinks = append(f.DeviceLinks, Module(name))
	}
}

// namesOfNVRTC notes the functions that a file looks up by name, having opened NVRTC itself. It finds no device code.
func (f *File) namesOfNVRTC() finder {
	return finder{"nvrtcGet", func(r io.ReaderAt, at, limit int64) *Container {
		text, _ := span{at, min(longestSign, limit-at)}.read(r)
		if name, _, isWhole := bytes.Cut(text, []byte{0}); isWhole && !strings.HasPrefix(f.Soname, "libnvrtc") {
			f.Compiles.note(string(name))
		}
		return nil
	}}
}

// undefinedSymbols yields the start of the name of each symbol without which an ELF file does not load. debug/elf
// would read all the names, of which a large library has megabytes.
func undefinedSymbols(e *elf.File) iter.Seq[string] {
	return func(yield func(string) bool) {
		table := cmp.Or(e.SectionByType(elf.SHT_DYNSYM), e.SectionByType(elf.SHT_SYMTAB))
		names := namesOf(e, table)
		if names == nil || e.Class != elf.ELFCLASS64 {
			return
		}
		const infoAt, sectionAt, longest = 4, 6, 256
		var offsets []int
		eachRecord(table, elf.Sym64Size, func(_ uint64, symbol []byte) {
			isUndefined := elf.SectionIndex(e.ByteOrder.Uint16(symbol[sectionAt:])) == elf.SHN_UNDEF
			if isUndefined && elf.ST_BIND(symbol[infoAt]) != elf.STB_WEAK {
				offsets = append(offsets, int(e.ByteOrder.Uint32(symbol)))
			}
		})
		slices.Sort(offsets)
		buffer := make([]byte, 4<<10)
		window, start := buffer[:0], 0 // the part of the names that is at hand, and its offset
		for _, at := range offsets {
			if at+longest > start+len(window) {
				n, _ := names.ReadAt(buffer, int64(at))
				window, start = buffer[:n], at
			}
			name, _, _ := bytes.Cut(window[at-start:min(at-start+longest, len(window))], []byte{0})
			if !yield(string(name)) {
				return
			}
		}
	}
}
