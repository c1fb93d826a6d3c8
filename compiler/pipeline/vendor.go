package pipeline

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// vendors are the libraries whose headers `fast` trusts beside the toolkit's: PyTorch, and those that its extensions
// include with it. Each is known by files that its installation puts into an include folder.
var vendors = []struct {
	signs   []string
	folders []string // of that include folder; none for all of it
}{
	{signs: []string{"../version.py", "../utils/cpp_extension.py", "ATen/Config.h"}}, // from pip
	{[]string{"ATen/Config.h", "torch/csrc/api/include/torch/version.h"}, []string{"ATen", "c10", "caffe2", "THC", "torch"}},
	{[]string{"pybind11/pybind11.h", "pybind11/detail/common.h"}, []string{"pybind11"}},
	{signs: []string{"Python.h", "patchlevel.h", "pyport.h"}},
}

// VendorTest returns a function that tells a vendor's headers from all others, and looks at each folder once.
func VendorTest() func(header string) bool {
	known := map[string]bool{}
	var isVendors func(dir string) bool
	isVendors = func(dir string) bool {
		if _, ok := known[dir]; !ok {
			known[dir] = isVendorsTop(dir) || dir != filepath.Dir(dir) && isVendors(filepath.Dir(dir))
		}
		return known[dir]
	}
	return func(header string) bool {
		return !strings.HasPrefix(header, "<") && isVendors(filepath.Dir(files.Abs(header)))
	}
}

func isVendorsTop(dir string) bool {
	for _, v := range vendors {
		include := dir
		if v.folders != nil {
			include = filepath.Dir(dir)
		}
		isThere := func(sign string) bool { return files.Exists(filepath.Join(include, sign)) }
		if (v.folders == nil || slices.Contains(v.folders, filepath.Base(dir))) && list.Every(v.signs, isThere) {
			return true
		}
	}
	return false
}
