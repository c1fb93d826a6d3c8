package rewrite

import (
	"cmp"
	"strings"

	"archc/archdb"
)

// ParseTorchItem returns the images that one item of TORCH_CUDA_ARCH_LIST asks for, such as 8.6+PTX or Hopper. It
// returns none for any other word.
func ParseTorchItem(item string) []archdb.Code {
	var codes []archdb.Code
	for number := range strings.FieldsSeq(cmp.Or(archdb.TorchArchNames()[item], item)) {
		arch, isArch := archdb.ParseArch(number)
		if !isArch {
			return nil
		}
		codes = append(codes, arch.As(archdb.SASS))
		if strings.HasSuffix(number, "+PTX") {
			codes = append(codes, arch.As(archdb.PTX))
		}
	}
	return codes
}

// parseArchList returns the images of a whole list of such items, or none if any item is no architecture.
func parseArchList(value string) []archdb.Code {
	var codes []archdb.Code
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(";, \t", r) }) {
		images := ParseTorchItem(item)
		if len(images) == 0 || !images[0].Known() {
			return nil
		}
		codes = append(codes, images...)
	}
	return codes
}
