package edit

import (
	"bytes"
	"debug/elf"
	"io"
	"slices"
	"strings"
)

// ChangeRunPaths returns the splices that give an ELF file other run paths, and the run paths that it then has. A run
// path stays as it is if the new one would not fit in its place.
func ChangeRunPaths(file io.ReaderAt, change func(runPath string) string) (splices []Splice, runPaths []string) {
	f, err := elf.NewFile(file)
	if err != nil {
		return nil, nil
	}
	table := f.Section(".dynstr")
	if table == nil {
		return nil, nil
	}
	names, _ := table.Data()
	for _, tag := range []elf.DynTag{elf.DT_RUNPATH, elf.DT_RPATH} {
		offsets, _ := f.DynValue(tag)
		for _, offset := range offsets {
			stored, _, _ := bytes.Cut(names[min(offset, uint64(len(names))):], []byte{0})
			old := string(stored)
			wanted := change(old)
			room := len(old) + 1 - sharedEnding(f, old)
			if wanted == old || len(wanted) >= room {
				runPaths = append(runPaths, old)
				continue
			}
			padded := make([]byte, room)
			copy(padded, wanted)
			splices = append(splices, Splice{At: int64(table.Offset + offset), Bytes: padded})
			runPaths = append(runPaths, wanted)
		}
	}
	return splices, runPaths
}

// sharedEnding returns how many bytes at the end of a run path may also be a name: linkers store "b" as the end of
// "/lib".
func sharedEnding(f *elf.File, runPath string) int {
	needed, _ := f.DynString(elf.DT_NEEDED)
	soname, _ := f.DynString(elf.DT_SONAME)
	names := slices.Concat(needed, soname)
	symbols, _ := f.DynamicSymbols()
	for _, s := range symbols {
		names = append(names, s.Name, s.Version)
	}
	longest := 0
	for _, name := range names {
		if name != "" && strings.HasSuffix(runPath, name) {
			longest = max(longest, len(name)+1)
		}
	}
	return longest
}
