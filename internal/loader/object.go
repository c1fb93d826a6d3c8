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

// symbols is what a file shares with other files.
type symbols struct {
	defined  map[string][]string // the versions of each; "" for none
	imported []Symbol            // without the weak symbols, which may stay undefined
	offers   []string            // versions
	demands  []elf.DynamicVersionNeed
}

// Symbol is a function or variable that a file takes from another.
type Symbol struct {
	Name             string
	Version, Library string // if the linker noted where it found the symbol
}

// readELF does nothing for a file that is no sound ELF file. Go's parser is documented to panic on some such files.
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
	f, err := elf.NewFile(r)
	if err != nil || slices.ContainsFunc(f.Sections, isPacked) {
		return
	}
	if f.Type == elf.ET_DYN || f.Type == elf.ET_EXEC {
		read(f)
	}
}

// readObject returns nil for a file that the loader could not load.
func readObject(real string) (o *object) {
	readELF(real, func(f *elf.File) {
		o = &object{
			real:    real,
			machine: f.Machine,
			class:   f.Class,
			soname:  list.FirstOr(dynamicStrings(f, elf.DT_SONAME), ""),
			needs:   dynamicStrings(f, elf.DT_NEEDED),
			rpath:   folders(f, elf.DT_RPATH),
			runpath: folders(f, elf.DT_RUNPATH),
			symbols: sync.OnceValue(func() symbols { return readSymbols(real) }),
		}
	})
	return o
}

func dynamicStrings(f *elf.File, tag elf.DynTag) []string {
	values, _ := f.DynString(tag) // a static program has none
	return values
}

func folders(f *elf.File, tag elf.DynTag) (all []string) {
	for _, value := range dynamicStrings(f, tag) {
		all = append(all, strings.Split(value, ":")...)
	}
	return all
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
				imported := Symbol{Name: symbol.Name, Version: symbol.Version, Library: symbol.Library}
				s.imported = append(s.imported, imported)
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

// defines reports whether the file has a symbol. A file whose table cannot be read is taken to have them all.
func (o *object) defines(s Symbol) bool {
	defined := o.symbols().defined
	serves := func(version string) bool { return version == s.Version || version == "" || s.Version == "" }
	return defined == nil || slices.ContainsFunc(defined[s.Name], serves)
}

// canLoad reports whether a file is for the same processor. A script, which has no object, can load any.
func (o *object) canLoad(other *object) bool {
	if o == nil {
		return true
	}
	return o.machine == other.machine && o.class == other.class
}
