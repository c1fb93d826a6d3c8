package rewrite

import (
	"cmp"
	"strings"

	"archc/archdb"
)

var torchNames = map[string]string{
	"Kepler": "3.5+PTX", "Kepler+Tesla": "3.7", "Maxwell": "5.0 5.2+PTX", "Maxwell+Tegra": "5.3", "Pascal": "6.0 6.1+PTX",
	"Volta": "7.0+PTX", "Volta+Tegra": "7.2", "Turing": "7.5+PTX", "Ampere": "8.0 8.6+PTX", "Ampere+Tegra": "8.7",
	"Ada": "8.9+PTX", "Hopper": "9.0+PTX", "Blackwell": "10.0 10.3 12.0 12.1+PTX", "Blackwell+Tegra": "11.0",
	"Rubin": "10.7+PTX",
}

// ParseTorchItem returns the images that one item of TORCH_CUDA_ARCH_LIST asks for, such as 8.6+PTX or Hopper. It
// returns none for any other word.
func TorchItem(item string) []archdb.Code {
	var codes []archdb.Code
	for number := range strings.FieldsSeq(cmp.Or(torchNames[item], item)) {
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
		images := TorchItem(item)
		if len(images) == 0 || !images[0].Known() {
			return nil
		}
		codes = append(codes, images...)
	}
	return codes
}
