package fatbin

import (
	"slices"

	"archc/archdb"
)

// encoding is how some architectures write instructions. The opcodes are as nvdisasm shows them.
type encoding struct {
	idle      []uint16 // set up the stack pointer, pad or leave
	preparing []uint16 // what a complaint takes besides
	trap      uint16   // BPT.TRAP
	// isHarmless reports whether an opcode only computes, loads, branches, traps, or writes memory that ends with its
	// block.
	isHarmless func(opcode uint16) bool
	// isInstruction reports whether the 8 bytes at an offset are the start of an instruction.
	isInstruction func(at int) bool
	opcode        func(word uint64) uint16
	// constant returns the place in the constant bank with the parameters that an instruction reads, or zero.
	constant func(word uint64) uint64
}

// volta is the encoding from sm_70 on: 16 bytes each, with the opcode in the low 12 bits.
var volta = encoding{
	trap: 0x95c,
	idle: []uint16{
		0xa02, 0x624, 0xb82, // MOV, IMAD.MOV and LDC from a constant bank
		0x389,               // a SHFL that never runs, at the start of every sm_70 kernel
		0x918, 0x947, 0x94d, // NOP, BRA, EXIT
	},
	preparing: []uint16{
		0x202, 0x802, 0xc02, 0x882, 0xc82, // moves
		0x431, 0x435, 0x805, 0x224, 0x424, 0x824, 0xe24, // moves as HFMA2, CS2R and IMAD
		0x210, 0x810, 0xa10, 0xc10, 0x835, 0xc35, 0x836, 0x890, // additions
		0x212, 0x812, 0xa12, 0xc12, 0x292, 0x20c, 0x80c, 0xc0c, // logic and comparisons
		0x919, 0x9c3, 0xab9, 0x7ac, // S2R, S2UR, ULDC, LDCU
		0x387, 0x34e, 0x94e, 0x343, 0x943, 0x945, 0x941, 0x355, // STL, LEPC, CALL.ABS, BSSY, BSYNC, BMOV
	},
	isHarmless: func(opcode uint16) bool {
		const firstBranch = 0x140 // lower operations only compute, or wait at a barrier
		operation := opcode & 0x1ff
		return operation < firstBranch || slices.Contains([]uint16{
			0x141, 0x145, 0x146, 0x147, 0x148, // BSYNC, BSSY, YIELD, BRA, WARPSYNC
			0x14d, 0x155, 0x156, 0x15c, 0x15d, // EXIT, BMOV, BPT, NANOSLEEP
			0x180, 0x181, 0x182, 0x183, 0x184, 0x187, 0x188, 0x189, // LD, LDG, LDC, LDL, LDS, STL, STS, SHFL
			0x18f, 0x1ac, 0x1c3, // CCTL, LDCU, S2UR
		}, operation)
	},
	isInstruction: func(at int) bool { return at%16 == 0 },
	opcode:        func(word uint64) uint16 { return uint16(word & 0xfff) },
	constant: func(word uint64) uint64 {
		switch opcode := word & 0xfff; {
		case word>>54&0x1f != 0: // another bank
		case opcode == 0x7ac: // LDCU
			return word >> 37 & 0x1ffff
		case opcode == 0xb82, opcode>>9 == 3, opcode>>9 == 5: // LDC, or a form with a constant operand
			return word >> 38 & 0xffff
		}
		return 0
	},
}

// maxwell is also Pascal's: 8 bytes each, in threes behind a scheduling word, with the opcode in the top 13 bits.
var maxwell = encoding{
	trap: 0xe3a0,
	idle: []uint16{0x4c98, 0x50b0, 0xe240, 0xe300}, // MOV from a constant bank, NOP, BRA, EXIT
	preparing: []uint16{
		0x0100, 0x5c98, 0x1c00, 0x1c08, 0x4c10, // moves and additions
		0x4c40, 0x5c40, 0x5be0, 0x5b68, 0x5b60, // logic and comparisons
		0xf0c8, 0xef90, 0xef50, 0xe200, 0xe220, 0xe270, 0xe290, 0xf0f8, // S2R, LDC, STL, JMX, JCAL, PRET, SSY, SYNC
	},
	isHarmless: func(opcode uint16) bool {
		const firstStore = 0xa000 // lower opcodes only compute or load
		return opcode < firstStore || slices.Contains([]uint16{
			0xe240, 0xe290, 0xe2a0, 0xe300, 0xe340, 0xe3a0, // BRA, SSY, PBK, EXIT, BRK, BPT
			0xf0a8, 0xf0c8, 0xf0f0, 0xf0f8, // BAR, S2R, DEPBAR, SYNC
			0xeed0, 0xef40, 0xef48, 0xef50, 0xef58, 0xef60, 0xef90, // LDG, LDL, LDS, STL, STS, CCTL, LDC
		}, opcode)
	},
	isInstruction: func(at int) bool { return at%32 != 0 },
	opcode:        func(word uint64) uint16 { return uint16(word>>48) & 0xfff8 },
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

// decodes reports whether archc knows the encoding of an architecture's SASS.
func decodes(cc archdb.Capability) bool { return cc >= 50 }

// sassEffect is what the instructions of a kernel in SASS come to.
type sassEffect struct {
	works, prepares bool
	mayChangeMemory bool // beyond its block
	traps           bool
	lastConstant    uint64 // the furthest place that it reads in the constant bank with the parameters
}

// effectOfSASS reads instructions until they are known to work and to change memory. Code that cannot be read is taken
// to do both.
func effectOfSASS(code []byte, cc archdb.Capability) (effect sassEffect) {
	if len(code) == 0 || len(code)%32 != 0 || !decodes(cc) {
		return sassEffect{works: true, mayChangeMemory: true}
	}
	e := &volta
	if cc < 70 {
		e = &maxwell
	}
	for at := len(code) - 8; at >= 0; at -= 8 { // from the end, where a kernel stores its results
		if e.isInstruction(at) {
			effect.add(e, le.Uint64(code[at:]))
		}
		if effect.works && effect.mayChangeMemory {
			break
		}
	}
	return effect
}

// add takes the first 8 bytes of an instruction.
func (effect *sassEffect) add(e *encoding, word uint64) {
	opcode := e.opcode(word)
	effect.mayChangeMemory = effect.mayChangeMemory || !e.isHarmless(opcode)
	switch {
	case effect.works:
		return
	case opcode == e.trap:
		effect.traps = true
	case slices.Contains(e.idle, opcode):
	case slices.Contains(e.preparing, opcode):
		effect.prepares = true
	default:
		effect.works = true
	}
	effect.lastConstant = max(effect.lastConstant, e.constant(word))
}
