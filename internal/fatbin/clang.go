package fatbin

import (
	"bytes"
	"debug/elf"
	"io"
)

// IsFromClang reports whether clang, and not nvcc, compiled some of a file's CUDA code. It reads the file's tables of
// names, which may be large.
func (f *File) IsFromClang() bool {
	const longest = 256 << 20
	e, err := guarded(func() (*elf.File, error) { return elf.NewFile(f.Bytes()) })
	if err != nil || f.Damage != nil {
		return false
	}
	has := func(section, text string) bool {
		s := e.Section(section)
		if s == nil || s.Type == elf.SHT_NOBITS || s.Flags&elf.SHF_COMPRESSED != 0 {
			return false
		}
		content, _ := io.ReadAll(io.LimitReader(s.Open(), longest))
		return bytes.Contains(content, []byte(text))
	}
	if !has(".comment", "clang version") {
		return false
	}
	// clang may have been only nvcc's host compiler. Each of the two registers kernels with functions of its own.
	return has(".strtab", "__cuda_module_ctor") ||
		has(".dynstr", "__cudaRegisterFatBinary") && !has(".dynstr", "__cudaInitModule")
}
