// Package object compares two objects of one source by what they do, in whatever order the compiler wrote it. It is pure.
package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"archc/archdb/text"
)

// Flags make GCC and Clang write an object that Compare can read: each function as it is in the source, in a section
// of its own, and none that nothing uses.
var Flags = []string{"-O0", "-g0", "-w", "-fno-lto", "-ftoplevel-reorder", "-ffunction-sections", "-fdata-sections", "-fmerge-constants"}

// Compare fails unless the objects have the same symbols, and the same code and data, pointing at the same things.
func Compare(want, got []byte) error {
	wanted, errWant := read(want)
	found, errGot := read(got)
	if err := errors.Join(errWant, errGot); err != nil {
		return fmt.Errorf("the objects cannot be compared: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if found[name] == nil {
			return fmt.Errorf("%s is lost", describe(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if !slices.Equal(wanted[name], found[name]) {
			return fmt.Errorf("%s differs", describe(name))
		}
	}
	return nil
}

func describe(name string) string {
	switch at := strings.Index(name, "_Z"); {
	case strings.Contains(name, "fatbin"):
		return "the device code"
	case at >= 0:
		return demangle.Filter(name[at:], demangle.NoParams)
	}
	return name
}

// counted matches the numbers that a compiler gives to what has no name, which count the whole source.
var counted = text.Pattern(`\d*\._(anon_)?\d+|\.\d+$|\d*\$_\d+|\d*__T\d+|__tcf_\d+`)

func steady(name string) string { return counted().ReplaceAllString(name, "#") }

// contents has a description of each section and symbol, by name. Several may have one name.
type contents map[string][]string

type reader struct {
	*elf.File
	symbols []elf.Symbol
	pools   map[*elf.Section][]byte
}

func read(object []byte) (contents, error) {
	f, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, err
	}
	r := reader{File: f, pools: map[*elf.Section][]byte{}}
	if r.symbols, err = f.Symbols(); err != nil {
		return nil, err
	}
	c := contents{}
	for _, s := range r.symbols {
		if elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			c[s.Name] = append(c[s.Name], fmt.Sprint(s.Info, s.Other, s.Size, s.Section == elf.SHN_UNDEF))
		}
	}
	relocations := map[uint32]*elf.Section{}
	for _, s := range f.Sections {
		if s.Type == elf.SHT_RELA {
			relocations[s.Info] = s
		}
		if isPool(s) {
			if r.pools[s], err = s.Data(); err != nil {
				return nil, err
			}
		}
	}
	for i, s := range f.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 && !isPool(s) && s.Name != ".eh_frame" {
			description, err := r.section(s, relocations[uint32(i)])
			if err != nil {
				return nil, err
			}
			c[steady(s.Name)] = append(c[steady(s.Name)], description)
		}
	}
	for _, all := range c {
		slices.Sort(all)
	}
	return c, nil
}

// isPool reports whether a section holds the constants of many functions, in any order.
func isPool(s *elf.Section) bool {
	return s.Flags&elf.SHF_ALLOC != 0 && s.Flags&elf.SHF_MERGE != 0 || s.Name == ".rodata" || s.Name == ".gcc_except_table"
}

func (r reader) section(s, relocations *elf.Section) (string, error) {
	if s.Type == elf.SHT_NOBITS {
		return fmt.Sprint(s.Size), nil
	}
	description, err := s.Data()
	if err != nil || relocations == nil {
		return string(description), err
	}
	entries := make([]elf.Rela64, relocations.Size/uint64(binary.Size(elf.Rela64{})))
	if err := binary.Read(relocations.Open(), r.ByteOrder, entries); err != nil {
		return "", err
	}
	for _, e := range entries {
		description = fmt.Appendln(description, e.Off, elf.R_TYPE64(e.Info), r.target(e))
	}
	return string(description), nil
}

// target names what a relocation points at. For a constant, that is its value.
func (r reader) target(e elf.Rela64) string {
	n := int(elf.R_SYM64(e.Info))
	if n < 1 || n > len(r.symbols) {
		return ""
	}
	symbol := r.symbols[n-1]
	if elf.ST_BIND(symbol.Info) != elf.STB_LOCAL || int(symbol.Section) >= len(r.Sections) {
		return fmt.Sprint(symbol.Name, " ", e.Addend)
	}
	s, offset := r.Sections[symbol.Section], int64(symbol.Value)
	if !isPool(s) {
		return fmt.Sprint(steady(s.Name), " ", offset+e.Addend)
	}
	if elf.ST_TYPE(symbol.Info) == elf.STT_SECTION {
		offset += e.Addend
	}
	pool := r.pools[s]
	if s.Flags&elf.SHF_MERGE == 0 || offset < 0 || offset > int64(len(pool)) {
		return s.Name
	}
	value := pool[offset:]
	if s.Flags&elf.SHF_STRINGS != 0 {
		value, _, _ = bytes.Cut(value, []byte{0})
		return string(value)
	}
	return string(value[:min(uint64(len(value)), s.Entsize)])
}
