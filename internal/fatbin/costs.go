package fatbin

import (
	"archc/archdb"
)

// Cost is what a kernel takes in one image. PTX has only Bytes.
type Cost struct {
	Kernel    string // mangled
	Bytes     int64  // of its instructions, unpacked
	Registers int64  // for each thread
	Stack     int64  // bytes for each thread, spills included; UnknownStack if it calls itself
	Shared    int64  // bytes for each block, without those that a launch adds
}

// UnknownStack is the stack of a kernel for which the compiler knows no bound.
const UnknownStack = -1

// Costs unpacks the image, and returns the cost of each of its kernels.
func (img *Image) Costs() (costs []Cost, err error) {
	err = img.withUnpacked(func(data []byte) (err error) {
		if img.Kind == archdb.PTX {
			costs, err = costsInPTX(data)
		} else {
			costs, err = costsInCubin(data)
		}
		return err
	})
	if err != nil {
		return nil, img.damaged(err)
	}
	return costs, nil
}

func costsInPTX(text []byte) (costs []Cost, err error) {
	err = eachStatement(text, func(s statement) {
		if directive, name, _ := s.subject(); directive == ".entry" && s.hasBody {
			costs = append(costs, Cost{Kernel: name, Bytes: int64(len(s.body))})
		}
	})
	return costs, err
}

func costsInCubin(data []byte) (costs []Cost, err error) {
	f, err := openCubin(data)
	if err != nil {
		return nil, err
	}
	symbols, err := f.symbols()
	if err != nil {
		return nil, err
	}
	const registerCount, leastStack = 0x2f, 0x12
	registers, stacks := f.numbersBySymbol(registerCount), f.numbersBySymbol(leastStack)
	texts, shared := f.startingWith(".text."), f.startingWith(".nv.shared.")
	for i, s := range symbols.all {
		if !s.isKernel() {
			continue
		}
		name := symbols.nameOf(s)
		c := Cost{Kernel: name, Bytes: int64(texts[name].size), Stack: stacks[i], Shared: int64(shared[name].size)}
		count, isListed := registers[i]
		if c.Registers = count; !isListed { // an old toolkit has it only in the top byte of the section's entry
			c.Registers = int64(texts[name].info >> 24)
		}
		costs = append(costs, c)
	}
	return costs, nil
}

// numbersBySymbol reads the entries of one kind in the cubin's own .nv.info. Each has a symbol's number and a value.
func (f *cubin) numbersBySymbol(kind byte) map[int]int64 {
	values := map[int]int64{}
	for a := range attributesIn(f.named(".nv.info").content) {
		if a.kind == kind && len(a.content) == 8 {
			values[int(le.Uint32(a.content))] = int64(int32(le.Uint32(a.content[4:])))
		}
	}
	return values
}
