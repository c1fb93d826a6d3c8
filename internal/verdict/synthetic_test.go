package verdict

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"archc/archdb"
	"archc/internal/fatbin"
)

var le = binary.LittleEndian

// synthetic makes a linked x86-64 file. Each string is a container: its images, and words that describe it.
//
//	sm_75 compute_80     an image that defines the container's kernel
//	sm_75:empty          one that defines nothing; :hollow, :marker, :variable, :zstd and :damaged are the other forms
//	cuda=11.8 kernel=k   its toolkit, by default 12.9, and its kernel's name, by default k0, k1...
//	relocatable, dlink   what it is to a device link
func synthetic(t *testing.T, containers ...string) *fatbin.File {
	t.Helper()
	var data []byte
	for i, description := range containers {
		toolkit, kernel := archdb.NewCUDA(12, 9), fmt.Sprint("k", i)
		words := strings.Fields(description)
		for _, word := range words {
			if version, ok := strings.CutPrefix(word, "cuda="); ok {
				toolkit, _ = archdb.ParseCUDA(version)
			} else if name, ok := strings.CutPrefix(word, "kernel="); ok {
				kernel = name
			}
		}
		var entries []byte
		for _, word := range words {
			name, form, _ := strings.Cut(word, ":")
			if code, ok := archdb.ParseCode(name); ok {
				entries = append(entries, entry(code, form, toolkit, kernel)...)
			}
		}
		data = append(data, "\x50\xed\x55\xba\x01\x00\x10\x00"...)
		data = append(le.AppendUint64(data, uint64(len(entries))), entries...)
	}
	f, err := fatbin.Read(bytes.NewReader(data), int64(len(data)), fatbin.Usual)
	if err != nil || f.Damage != nil || len(f.Containers) != len(containers) {
		t.Fatalf("%q: %+v, %v", containers, f, err)
	}
	f.Host, f.Linked = archdb.X8664, true
	for i, c := range f.Containers {
		c.Relocatable, c.DeviceLinked = strings.Contains(containers[i], "relocatable"), strings.Contains(containers[i], "dlink")
	}
	return f
}

func entry(code archdb.Code, form string, toolkit archdb.CUDA, kernel string) []byte {
	header := make([]byte, 64)
	payload, version := []byte("intermediate code"), archdb.ISA(7)
	switch code.Kind {
	case archdb.PTX:
		version = toolkit.Info().ISA
		payload = ptx(code, form, version, kernel)
	case archdb.SASS:
		payload = cubin(form, toolkit, kernel)
	}
	le.PutUint64(header[0x38:], uint64(len(payload)))
	flags := map[archdb.Suffix]uint64{archdb.Specific: 0x100000, archdb.Family: 0x200000}[code.Suffix]
	if form == "zstd" {
		w, _ := zstd.NewWriter(nil)
		payload, flags = w.EncodeAll(payload, nil), flags|0x8000
	}
	le.PutUint32(header[0x10:], uint32(len(payload)))
	payload = append(payload, make([]byte, -len(payload)&7)...)
	le.PutUint16(header, map[archdb.Kind]uint16{archdb.PTX: 1, archdb.SASS: 2, archdb.LTO: 8}[code.Kind])
	le.PutUint32(header[0x04:], uint32(len(header)))
	le.PutUint64(header[0x08:], uint64(len(payload)))
	le.PutUint32(header[0x18:], uint32(version/100)<<16|uint32(version%100))
	le.PutUint32(header[0x1c:], uint32(code.Capability))
	le.PutUint64(header[0x28:], flags)
	return append(header, payload...)
}

func ptx(code archdb.Code, form string, version archdb.ISA, kernel string) []byte {
	source := fmt.Sprintf(".version %s\n.target %s\n", version, code.Arch)
	switch form {
	case "empty":
	case "variable":
		source += ".global .u32 n;\n"
	case "marker":
		source += ".entry " + kernel + "() { ret; }\n"
	case "hollow":
		source += ".entry " + kernel + "(.param .u64 p) { ret; }\n"
	default:
		source += ".entry " + kernel + "() { st.global.u32 [0], 1; ret; }\n"
	}
	return []byte(source)
}

// cubin is an ELF file with a table of names and one of symbols, and no code.
func cubin(form string, toolkit archdb.CUDA, kernel string) []byte {
	const headerSize, sectionSize, symbolSize, isKernel = 64, 64, 24, 0x10
	symbols := []elf.Sym64{{}, {Name: 1, Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Other: isKernel, Shndx: uint16(elf.SHN_ABS)}}
	if form == "empty" {
		symbols = symbols[:1]
	}
	names := []byte("\x00" + kernel + "\x00")
	symbolsAt, symbolsSize := uint64(headerSize+3*sectionSize), uint64(len(symbols)*symbolSize)
	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_CUDA), Version: uint32(toolkit/100*10 + toolkit%100),
		Shoff: headerSize, Ehsize: headerSize, Shentsize: sectionSize, Shnum: 3, Shstrndx: 1,
	}
	copy(header.Ident[:], "\x7fELF\x02\x01\x01\x33\x07")
	if form == "damaged" {
		header.Shoff = 1 << 40
	}
	sections := []elf.Section64{
		{},
		{Type: uint32(elf.SHT_STRTAB), Off: symbolsAt + symbolsSize, Size: uint64(len(names))},
		{Type: uint32(elf.SHT_SYMTAB), Off: symbolsAt, Size: symbolsSize, Link: 1, Entsize: symbolSize},
	}
	var b bytes.Buffer
	for _, part := range []any{header, sections, symbols, names} {
		_ = binary.Write(&b, le, part) // a buffer takes anything of fixed size
	}
	return b.Bytes()
}
