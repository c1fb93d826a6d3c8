package fatbin

import (
	"slices"

	"archc/archdb"
)

// A kernel is hollow if every instruction only sets up the stack pointer, pads, traps or leaves. These are
// the opcodes of such instructions, as nvdisasm shows them.
var (
	// From Volta on: 16 bytes each, with the opcode in the low 12 bits.
	idleVolta = []uint16{
		0xa02, // MOV from the constant bank
		0x624, // IMAD.MOV from the constant bank
		0xb82, // LDC
		0x389, // a SHFL that never runs, at the start of every sm_70 kernel
		0x918, // NOP
		0x947, // BRA
		0x94d, // EXIT
		0x95c, // BPT.TRAP
	}
	// Maxwell and Pascal: 8 bytes each, in threes behind a scheduling word, with the opcode in the top 13 bits.
	idleMaxwell = []uint16{
		0x4c98, // MOV from the constant bank
		0x50b0, // NOP
		0xe240, // BRA
		0xe300, // EXIT
		0xe3a0, // BPT.TRAP
	}
)

// decodes reports whether isHollow knows the architecture's encoding.
func decodes(cc archdb.Capability) bool { return cc >= 50 }

func isHollow(code []byte, cc archdb.Capability) bool {
	if len(code) == 0 || len(code)%32 != 0 || !decodes(cc) {
		return false
	}
	if cc >= 70 {
		for instruction := range slices.Chunk(code, 16) {
			if !slices.Contains(idleVolta, le.Uint16(instruction)&0xfff) {
				return false
			}
		}
		return true
	}
	for at := 0; at < len(code); at += 8 {
		if at%32 != 0 && !slices.Contains(idleMaxwell, le.Uint16(code[at+6:])&0xfff8) {
			return false
		}
	}
	return true
}
