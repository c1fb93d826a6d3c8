package loader

import (
	"debug/elf"
	"slices"
	"strings"
	"sync"

	"archc/internal/files"
	"archc/internal/list"
)

// object is what an ELF file tells the loader.
type object struct {
	real           string // its path, with no links
	machine        elf.Machine
	class          elf.Class
	soname         string
	needs          []string
	rpath, runpath []string
	symbols        func() symbols // read on first use, as a large library has megabytes of them
}

// symbols are those that a file shares with others.
type symbols struct {
	defined  map[string][]string // the versions of each; "" for none
	imported []Symbol            // but for the weak ones, which may stay undefined
	offers   []string            // versions
	demands  []elf.DynamicVersionNeed
}

// Symbol is one that a file takes from another.
type Symbol struct {
	Name             string
	Version, Library string // if the linker noted where it found it
}

// readELF does nothing for a file that is no sound ELF file. Go's parser is documented to panic on some of those.
func readELF(path string, read func(*elf.File)) {
	r, closeFile, err := files.OpenRegular(path)
	if err != nil {
		return
	}
	defer closeFile()
	defer func() { _ = recover() }()
	isPacked := func(s *elf.Section) bool {
		return s.Flags&elf.SHF_COMPRESSED != 0 && s.Type != elf.SHT_PROGBITS
	}
	if f, err := elf.NewFile(r); err == nil && (f.Type == elf.ET_DYN || f.Type == elf.ET_EXEC) && !slices.ContainsFunc(f.Sections, isPacked) {
		read(f)
	}
}

// readObject returns nil for a file that the loader could not load.
func readObject(real string) (o *object) {
	readELF(real, func(f *elf.File) {
		values := func(tag elf.DynTag) []string { all, _ := f.DynString(tag); return all } // a static program has none
		folders := func(tag elf.DynTag) (all []string) {
			for _, value := range values(tag) {
				all = append(all, strings.Split(value, ":")...)
			}
			return all
		}
		o = &object{
			real: real, machine: f.Machine, class: f.Class,
			soname: list.FirstOr(values(elf.DT_SONAME), ""), needs: values(elf.DT_NEEDED),
			rpath: folders(elf.DT_RPATH), runpath: folders(elf.DT_RUNPATH),
			symbols: sync.OnceValue(func() symbols { return readSymbols(real) }),
		}
	})
	return o
}

func readSymbols(path string) (s symbols) {
	readELF(path, func(f *elf.File) {
		all, err := f.DynamicSymbols()
		if err != nil {
			return
		}
		s.defined = make(map[string][]string, len(all))
		for _, symbol := range all {
			switch {
			case symbol.Section != elf.SHN_UNDEF:
				s.defined[symbol.Name] = append(s.defined[symbol.Name], symbol.Version)
			case elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL:
				s.imported = append(s.imported, Symbol{symbol.Name, symbol.Version, symbol.Library})
			}
		}
		versions, _ := f.DynamicVersions() // most files have neither table
		for _, v := range versions {
			s.offers = append(s.offers, v.Name)
		}
		s.demands, _ = f.DynamicVersionNeeds()
	})
	return s
}

// defines reports whether the file has a symbol. One whose table cannot be read is taken to have them all.
func (o *object) defines(s Symbol) bool {
	defined := o.symbols().defined
	versions := defined[s.Name]
	return defined == nil || versions != nil && (s.Version == "" || slices.Contains(versions, s.Version) || slices.Contains(versions, ""))
}
