package fatbin

import (
	"bytes"
	"debug/elf"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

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

func parseCubin(data []byte, cc archdb.Capability) (*Contents, error) {
	f, err := openCubin(data)
	if err != nil {
		return nil, err
	}
	symbols, err := f.symbols()
	if err != nil {
		return nil, err
	}
	c, code := &Contents{}, newKernelCode(f, symbols, cc)
	for _, s := range symbols.all {
		kind := elf.ST_TYPE(s.info)
		isVariable := kind == elf.STT_OBJECT || kind == elf.STT_LOPROC
		switch {
		case s.section == elf.SHN_UNDEF:
		case s.isKernel():
			k, hasParameters := code.judge(s)
			c.addKernel(k, hasParameters, elf.ST_BIND(s.info) == elf.STB_LOCAL)
		case kind == elf.STT_FUNC, isVariable && !isPlaceholder(symbols.nameOf(s), s.size):
			c.Others = append(c.Others, symbols.nameOf(s))
		}
	}
	return c, nil
}

func (s cubinSymbol) isKernel() bool {
	return s.section != elf.SHN_UNDEF && elf.ST_TYPE(s.info) == elf.STT_FUNC && s.other&symbolIsKernel != 0
}

// kernelCode finds what a cubin has of each of its kernels.
type kernelCode struct {
	*cubin
	symbols     symbolTable
	cc          archdb.Capability
	debug       routines
	texts, info func() map[string]cubinSection // by the kernel's name
}

func newKernelCode(f *cubin, symbols symbolTable, cc archdb.Capability) kernelCode {
	byKernel := func(prefix string) func() map[string]cubinSection {
		return sync.OnceValue(func() map[string]cubinSection { return f.startingWith(prefix) })
	}
	return kernelCode{f, symbols, cc, f.debugRoutines(), byKernel(".text."), byKernel(".nv.info.")}
}

// textOf returns the section with a kernel's instructions.
func (f kernelCode) textOf(s cubinSymbol) cubinSection {
	if int(s.section) < min(len(f.sections), int(elf.SHN_LORESERVE)) {
		return f.sections[s.section]
	}
	return f.texts()[f.symbols.nameOf(s)] // its number is too large for the symbol
}

// judge looks for a kernel's parameters only if it may be hollow, and else takes it to have some.
func (f kernelCode) judge(s cubinSymbol) (k Kernel, hasParameters bool) {
	name := f.symbols.nameOf(s)
	attributes := func() attributes { return readAttributes(f.info()[name].content, f.symbols) }
	if k, isJudged := f.debug.kernel(name); isJudged {
		return k, !k.Hollow || attributes().hasParameters
	}
	effect := effectOfSASS(f.textOf(s).content, f.cc)
	if !effect.works {
		a := attributes()
		readsParameters := a.hasParameters && effect.lastConstant >= a.parametersAt
		onlyComplains := a.complains && !readsParameters
		if !effect.prepares || onlyComplains {
			return Kernel{Name: name, Hollow: true, traps: effect.traps}, a.hasParameters
		}
	}
	return Kernel{Name: name, isIdle: !effect.mayChangeMemory}, true
}

// attributes are what a cubin says of a kernel besides its code.
type attributes struct {
	hasParameters bool
	parametersAt  uint64 // in the constant bank
	complains     bool   // it calls printf or assert, and nothing else that is not in the cubin
}

// attribute is an entry of an .nv.info section.
type attribute struct {
	kind    byte
	value   int    // of one that is short
	content []byte // of one that is long
}

// attributesIn yields the entries of an .nv.info section. Each has a format, a kind, and two bytes of value or of
// length.
func attributesIn(entries []byte) iter.Seq[attribute] {
	const withLength = 4
	return func(yield func(attribute) bool) {
		for len(entries) >= 4 {
			a := attribute{kind: entries[1], value: int(le.Uint16(entries[2:]))}
			if entries[0] == withLength {
				a.content = entries[4:min(4+a.value, len(entries))]
			}
			if !yield(a) {
				return
			}
			entries = entries[4+len(a.content):]
		}
	}
}

// readAttributes reads a kernel's own .nv.info section.
func readAttributes(entries []byte, symbols symbolTable) (all attributes) {
	const parameterBank, externs, parameterSize = 0x0a, 0x0f, 0x19
	for a := range attributesIn(entries) {
		switch {
		case a.kind == parameterSize:
			all.hasParameters = a.value > 0
		case a.kind == parameterBank && len(a.content) == 8:
			all.parametersAt = uint64(le.Uint16(a.content[4:]))
		case a.kind == externs && len(a.content)%4 == 0:
			all.complains = list.Every(slices.Collect(slices.Chunk(a.content, 4)), func(number []byte) bool {
				i := uint64(le.Uint32(number))
				return i < uint64(len(symbols.all)) && isComplaint(symbols.nameOf(symbols.all[i]))
			})
		}
	}
	return all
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
		noted := archNote().FindSubmatch(f.named(".note.nv.tkinfo").content)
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
