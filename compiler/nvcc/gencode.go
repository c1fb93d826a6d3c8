package nvcc

import (
	"fmt"

	"archc/archdb"
	"archc/internal/list"
)

// Gencode asks for one image: Code, made from the virtual architecture Virtual.
type Gencode struct {
	Virtual archdb.Arch
	Code    archdb.Code
}

// Direct asks for a code from its own virtual architecture.
func Direct(c archdb.Code) Gencode { return Gencode{c.Arch, c} }

// Image is the code as the fatbin names it: what is made from an "f" architecture is "f" itself.
func (g Gencode) Image() archdb.Code {
	image := g.Code
	if image.IsPlain() {
		image.Suffix = g.Virtual.Suffix
	}
	return image
}

func (g Gencode) String() string {
	return fmt.Sprintf("-gencode=arch=%s,code=%s", g.Virtual.As(archdb.PTX), g.Code)
}

// Images names what the gencodes make.
func Images(gencodes []Gencode) []archdb.Code {
	return archdb.SortedCodes(list.Map(gencodes, Gencode.Image))
}
