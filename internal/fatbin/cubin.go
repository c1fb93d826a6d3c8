package fatbin

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

const (
	elfMagic      = "\x7fELF"
	elfHeaderSize = 64
	elfABIAt      = 8
	elfMachineAt  = 18
	elfVersionAt  = 20
	elfFlagsAt    = 48

	// Up to ABI 7 a cubin's e_version is its toolkit. ABI 8 names the toolkit in a note; CUDA 12 uses it
	// from sm_100 on, and CUDA 13 for everything.
	lastABIWithVersion    = 7
	firstCapabilityOfABI8 = 100

	symbolIsKernel = 0x10 // in st_other
)

var firstToolkitAllABI8 = archdb.NewCUDA(13, 0)

func isCubin(head []byte) bool {
	return len(head) >= elfHeaderSize && string(head[:4]) == elfMagic &&
		elf.Machine(le.Uint16(head[elfMachineAt:])) == elf.EM_CUDA
}

// cubin is an opened image of SASS.
type cubin struct {
	*elf.File
	data []byte
}

// openCubin changes data, since debug/elf accepts only an e_version of 1.
func openCubin(data []byte) (cubin, error) {
	if !isCubin(data) {
		return cubin{}, errors.New("not a cubin")
	}
	le.PutUint32(data[elfVersionAt:], uint32(elf.EV_CURRENT))
	f, err := guarded(func() (*elf.File, error) { return elf.NewFile(bytes.NewReader(data)) })
	if err == nil && slices.ContainsFunc(f.Sections, isCompressed) {
		err = errors.New("a section is compressed")
	}
	return cubin{f, data}, err
}

// isCompressed marks sections that debug/elf would unpack to whatever size they claim. No table that archc
// reads is ever stored so.
func isCompressed(s *elf.Section) bool {
	isMarked := s.Flags&elf.SHF_COMPRESSED != 0 || strings.HasPrefix(s.Name, ".zdebug")
	return isMarked && s.Type != elf.SHT_PROGBITS
}

// bytesOf returns a section's bytes without a copy, or nil if the section is missing or out of bounds.
func (f cubin) bytesOf(s *elf.Section) []byte {
	if s == nil || s.Offset > uint64(len(f.data)) || s.FileSize > uint64(len(f.data))-s.Offset {
		return nil
	}
	return f.data[s.Offset:][:s.FileSize]
}

func parseCubin(data []byte, cc archdb.Capability) (*Contents, error) {
	f, err := openCubin(data)
	if err != nil {
		return nil, err
	}
	symbols, err := f.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, err
	}
	c, debug := &Contents{}, f.debugRoutines()
	for _, s := range symbols {
		kind := elf.ST_TYPE(s.Info)
		isVariable := kind == elf.STT_OBJECT || kind == elf.STT_LOPROC
		switch {
		case s.Section == elf.SHN_UNDEF:
		case kind == elf.STT_FUNC && s.Other&symbolIsKernel != 0:
			k, isJudged := debug.kernel(s.Name)
			if !isJudged {
				k = f.kernel(s, cc, symbols)
			}
			// Only of a hollow kernel does it matter whether it has parameters.
			hasParameters := !k.Hollow || f.attributesOf(s, symbols).hasParameters
			c.addKernel(k, hasParameters, elf.ST_BIND(s.Info) == elf.STB_LOCAL)
		case kind == elf.STT_FUNC, isVariable && !isPlaceholder(s.Name, s.Size):
			c.Others = append(c.Others, s.Name)
		}
	}
	return c, nil
}

// codeOf returns the section with a function's code, or nil.
func (f cubin) codeOf(s elf.Symbol) *elf.Section {
	if int(s.Section) < min(len(f.Sections), int(elf.SHN_LORESERVE)) {
		return f.Sections[s.Section]
	}
	return f.Section(".text." + s.Name) // its number is too large for the symbol
}

func (f cubin) attributesOf(kernel elf.Symbol, symbols []elf.Symbol) attributes {
	return readAttributes(f.bytesOf(f.Section(".nv.info."+kernel.Name)), symbols)
}

// kernel judges the code of a kernel's symbol.
func (f cubin) kernel(s elf.Symbol, cc archdb.Capability, symbols []elf.Symbol) Kernel {
	effect := effectOfSASS(f.bytesOf(f.codeOf(s)), cc)
	if !effect.works {
		a := f.attributesOf(s, symbols)
		readsParameters := a.hasParameters && effect.lastConstant >= a.parametersAt
		onlyComplains := a.complains && !readsParameters
		if !effect.prepares || onlyComplains {
			return Kernel{Name: s.Name, Hollow: true, traps: effect.traps}
		}
	}
	return Kernel{Name: s.Name, isIdle: !effect.mayChangeMemory}
}

// attributes are what a cubin says of a kernel besides its code.
type attributes struct {
	hasParameters bool
	parametersAt  uint64 // in the constant bank
	complains     bool   // it calls printf or assert, and nothing else that is not in the cubin
}

// readAttributes reads a kernel's .nv.info section. Each entry has a format, a kind, and two bytes of value or of
// length.
func readAttributes(entries []byte, symbols []elf.Symbol) (a attributes) {
	const (
		withLength    = 4
		parameterBank = 0x0a
		externs       = 0x0f
		parameterSize = 0x19
	)
	for len(entries) >= 4 {
		format, kind, value := entries[0], entries[1], int(le.Uint16(entries[2:]))
		var content []byte
		if format == withLength {
			content = entries[4:min(4+value, len(entries))]
		}
		switch {
		case kind == parameterSize:
			a.hasParameters = value > 0
		case kind == parameterBank && len(content) == 8:
			a.parametersAt = uint64(le.Uint16(content[4:]))
		case kind == externs && len(content)%4 == 0:
			a.complains = list.Every(slices.Collect(slices.Chunk(content, 4)), func(number []byte) bool {
				i := uint64(le.Uint32(number)) - 1 // debug/elf leaves out the first symbol
				return i < uint64(len(symbols)) && isComplaint(symbols[i].Name)
			})
		}
		entries = entries[4+len(content):]
	}
	return a
}

// isPlaceholder marks variables that are there without the programmer defining any: the compiler's own,
// and the empty objects that Thrust and libcu++ put in every file that includes them.
func isPlaceholder(name string, size uint64) bool {
	isEmptyObject := size == 1 && strings.Contains(name, "_INTERNAL_")
	return size == 0 || isEmptyObject ||
		strings.HasPrefix(name, ".nv.") || strings.HasPrefix(name, "__nv_reserved") || strings.HasPrefix(name, "$")
}

var archNote = text.Pattern(`-arch[ =]sm_(\d+[af]?)`)

// cubinArch reads a loose cubin's architecture. Its "f" form shows only in a note, and runs where the plain
// form does.
func cubinArch(data []byte) (archdb.Arch, error) {
	f, err := openCubin(data)
	if err != nil {
		return archdb.Arch{}, err
	}
	const specificInABI7 = 0x800
	flags := le.Uint32(data[elfFlagsAt:])
	number := strconv.Itoa(int(flags & 0xff))
	if data[elfABIAt] > lastABIWithVersion {
		number = strconv.Itoa(int(flags >> 8 & 0xff))
		noted := archNote().FindSubmatch(f.bytesOf(f.Section(".note.nv.tkinfo")))
		if len(noted) > 0 && bytes.HasPrefix(noted[1], []byte(number)) {
			number = string(noted[1])
		}
	} else if flags&specificInABI7 != 0 && flags&0xff >= 90 {
		number += string(archdb.Specific)
	}
	code, ok := archdb.ParseCode("sm_" + number)
	if !ok {
		return archdb.Arch{}, fmt.Errorf("its architecture is %s", number)
	}
	return code.Arch, nil
}
