package fatbin

import (
	"iter"
	"slices"
	"strings"

	"archc/archdb"
)

// A kernel is hollow if it only leaves or traps; or if it complains first, with printf or assert, without a look at its
// parameters. Both tests list what such a kernel may do, so an instruction that they do not know is work.

// isComplaint reports whether a device function is that behind printf or assert.
func isComplaint(function string) bool { return function == "vprintf" || function == "__assertfail" }

// ptxEffect is what the instructions of a kernel in PTX come to.
type ptxEffect struct {
	parameters                 []string
	works, prepares, complains bool
	mayChangeMemory            bool // beyond its block
	traps                      bool
}

var (
	idlePTX      = []string{"ret", "exit", "trap", "brkpt"}
	privatePTX   = []string{"st.local", "st.param", "st.shared", "prefetch", "prefetchu"}
	preparingPTX = []string{"mov", "cvta", "cvt", "add", "or", "and", "setp", "bra", "st.local", "st.param", "ld.param"}
)

// add takes an instruction's words.
func (e *ptxEffect) add(words []string) {
	is := func(operation string) bool { return strings.HasPrefix(words[0]+".", operation+".") }
	if len(words) > 1 && (words[1] == "[" || is("atom") || is("call")) && !slices.ContainsFunc(privatePTX, is) {
		e.mayChangeMemory = true
	}
	e.traps = e.traps || len(words) > 0 && is("trap")
	switch {
	case len(words) == 0, words[0][0] == '.', slices.ContainsFunc(idlePTX, is):
	case slices.ContainsFunc(words, func(w string) bool { return slices.Contains(e.parameters, w) }):
		e.works = true
	case is("call") && slices.ContainsFunc(words, isComplaint):
		e.complains = true
	case slices.ContainsFunc(preparingPTX, is):
		e.prepares = true
	default:
		e.works = true
	}
}

func (e *ptxEffect) isHollow() bool { return !e.works && (e.complains || !e.prepares) }

func (e *ptxEffect) isIdle() bool { return !e.isHollow() && !e.mayChangeMemory }

// encoding is how some architectures write instructions. The opcodes are as nvdisasm shows them.
type encoding struct {
	idle      []uint16 // set up the stack pointer, pad, trap or leave
	preparing []uint16 // what a complaint takes besides
	trap      uint16
	// isHarmless reports whether an opcode only computes, loads, branches, or writes memory that ends with its block.
	isHarmless func(opcode uint16) bool
	// each yields the first 8 bytes of each instruction.
	each   func(code []byte) iter.Seq[uint64]
	opcode func(word uint64) uint16
	// constant returns the place in the constant bank with the parameters that an instruction reads, or zero.
	constant func(word uint64) uint64
}

// volta is the encoding from sm_70 on: 16 bytes each, with the opcode in the low 12 bits.
var volta = encoding{
	trap: 0x95c,
	idle: []uint16{
		0xa02, 0x624, 0xb82, // MOV, IMAD.MOV and LDC from a constant bank
		0x389,                      // a SHFL that never runs, at the start of every sm_70 kernel
		0x918, 0x947, 0x94d, 0x95c, // NOP, BRA, EXIT, BPT.TRAP
	},
	preparing: []uint16{
		0x202, 0x802, 0xc02, 0x882, 0xc82, 0x431, 0x435, 0x805, 0x224, 0x424, 0x824, 0xe24, // moves, also as HFMA2, CS2R and IMAD
		0x210, 0x810, 0xa10, 0xc10, 0x835, 0xc35, 0x836, 0x890, // additions
		0x212, 0x812, 0xa12, 0xc12, 0x292, 0x20c, 0x80c, 0xc0c, // logic and comparisons
		0x919, 0x9c3, 0xab9, 0x7ac, // S2R, S2UR, ULDC, LDCU
		0x387, 0x34e, 0x94e, 0x343, 0x943, 0x945, 0x941, 0x355, // STL, LEPC, CALL.ABS, BSSY, BSYNC, BMOV
	},
	isHarmless: func(opcode uint16) bool {
		const firstBranch = 0x140 // the low 9 bits are the operation; those below only compute, or wait at a barrier
		return opcode&0x1ff < firstBranch || slices.Contains([]uint16{
			0x141, 0x145, 0x146, 0x147, 0x148, 0x14d, 0x155, 0x156, 0x15d, // BSYNC, BSSY, YIELD, BRA, WARPSYNC, EXIT, BMOV, NANOSLEEP
			0x180, 0x181, 0x182, 0x183, 0x184, 0x187, 0x188, 0x189, // LD, LDG, LDC, LDL, LDS, STL, STS, SHFL
			0x18f, 0x1ac, 0x1c3, // CCTL, LDCU, S2UR
		}, opcode&0x1ff)
	},
	each:   func(code []byte) iter.Seq[uint64] { return words(code, func(at int) bool { return at%16 == 0 }) },
	opcode: func(word uint64) uint16 { return uint16(word & 0xfff) },
	constant: func(word uint64) uint64 {
		switch opcode := word & 0xfff; {
		case word>>54&0x1f != 0:
		case opcode == 0x7ac:
			return word >> 37 & 0x1ffff
		case opcode == 0xb82, opcode>>9 == 3, opcode>>9 == 5:
			return word >> 38 & 0xffff
		}
		return 0
	},
}

// maxwell is also Pascal's: 8 bytes each, in threes behind a scheduling word, with the opcode in the top 13 bits.
var maxwell = encoding{
	trap: 0xe3a0,
	idle: []uint16{0x4c98, 0x50b0, 0xe240, 0xe300, 0xe3a0}, // MOV from a constant bank, NOP, BRA, EXIT, BPT.TRAP
	preparing: []uint16{
		0x0100, 0x5c98, 0x1c00, 0x1c08, 0x4c10, // moves and additions
		0x4c40, 0x5c40, 0x5be0, 0x5b68, 0x5b60, // logic and comparisons
		0xf0c8, 0xef90, 0xef50, 0xe200, 0xe220, 0xe270, 0xe290, 0xf0f8, // S2R, LDC, STL, JMX, JCAL, PRET, SSY, SYNC
	},
	isHarmless: func(opcode uint16) bool {
		const firstStore = 0xa000 // those below only compute or load
		return opcode < firstStore || slices.Contains([]uint16{
			0xe240, 0xe290, 0xe2a0, 0xe300, 0xe340, 0xf0a8, 0xf0c8, 0xf0f0, 0xf0f8, // BRA, SSY, PBK, EXIT, BRK, BAR, S2R, DEPBAR, SYNC
			0xeed0, 0xef40, 0xef48, 0xef50, 0xef58, 0xef60, 0xef90, // LDG, LDL, LDS, STL, STS, CCTL, LDC
		}, opcode)
	},
	each:   func(code []byte) iter.Seq[uint64] { return words(code, func(at int) bool { return at%32 != 0 }) },
	opcode: func(word uint64) uint16 { return uint16(word>>48) & 0xfff8 },
	constant: func(word uint64) uint64 {
		switch {
		case word>>56 == 0x4c && word>>34&0x1f == 0:
			return word >> 20 & 0x3fff * 4
		case word>>51 == 0xef90>>3 && word>>36&0x1f == 0:
			return word >> 20 & 0xffff
		}
		return 0
	},
}

func words(code []byte, isInstruction func(at int) bool) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for at := 0; at < len(code); at += 8 {
			if isInstruction(at) && !yield(le.Uint64(code[at:])) {
				return
			}
		}
	}
}

// decodes reports whether isHollow knows the architecture's encoding.
func decodes(cc archdb.Capability) bool { return cc >= 50 }

// encodingOf returns the encoding of a kernel's SASS, if it can be read.
func encodingOf(code []byte, cc archdb.Capability) (encoding, bool) {
	isReadable := len(code) > 0 && len(code)%32 == 0 && decodes(cc)
	if cc < 70 {
		return maxwell, isReadable
	}
	return volta, isReadable
}

// isIdle reports whether a kernel's SASS is known to change nothing, however much it computes.
func isIdle(code []byte, cc archdb.Capability) bool {
	e, isReadable := encodingOf(code, cc)
	if !isReadable {
		return false
	}
	for word := range e.each(code) {
		if !e.isHarmless(e.opcode(word)) {
			return false
		}
	}
	return true
}

// holdsTrap reports whether a kernel's SASS is known to have a trap.
func holdsTrap(code []byte, cc archdb.Capability) bool {
	e, isReadable := encodingOf(code, cc)
	return isReadable && slices.ContainsFunc(slices.Collect(e.each(code)), func(word uint64) bool { return e.opcode(word) == e.trap })
}

// isHollow reads a kernel's SASS. Its attributes are asked for only if they matter.
func isHollow(code []byte, cc archdb.Capability, attributesOf func() attributes) bool {
	e, isReadable := encodingOf(code, cc)
	if !isReadable {
		return false
	}
	onlyLeaves, furthest := true, uint64(0)
	for word := range e.each(code) {
		if opcode := e.opcode(word); !slices.Contains(e.idle, opcode) {
			if !slices.Contains(e.preparing, opcode) {
				return false
			}
			onlyLeaves = false
		}
		furthest = max(furthest, e.constant(word))
	}
	if onlyLeaves {
		return true
	}
	a := attributesOf()
	return a.complains && (!a.hasParameters || furthest < a.parametersAt)
}
