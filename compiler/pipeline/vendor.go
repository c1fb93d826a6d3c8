package pipeline

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// vendor is a library whose headers archc trusts beside the toolkit's.
type vendor struct {
	signs   []string // files that its installation puts into an include folder
	folders []string // its own folders in the include folder; none if it has all of it
}

// vendors are PyTorch, and the libraries that its extensions include with it.
var vendors = []vendor{
	{signs: []string{"../version.py", "../utils/cpp_extension.py", "ATen/Config.h"}}, // from pip
	{
		signs:   []string{"ATen/Config.h", "torch/csrc/api/include/torch/version.h"},
		folders: []string{"ATen", "c10", "caffe2", "THC", "torch"},
	},
	{signs: []string{"pybind11/pybind11.h", "pybind11/detail/common.h"}, folders: []string{"pybind11"}},
	{signs: []string{"Python.h", "patchlevel.h", "pyport.h"}},
}

// VendorTest returns a function that tells a vendor's headers from all others, and looks at each folder once.
func VendorTest() func(header string) bool {
	known := map[string]bool{}
	isVendorsTop := func(dir string) bool {
		if _, ok := known[dir]; !ok {
			known[dir] = slices.ContainsFunc(vendors, func(v vendor) bool { return v.hasTop(dir) })
		}
		return known[dir]
	}
	return func(header string) bool {
		if strings.HasPrefix(header, "<") { // as in <built-in>
			return false
		}
		return slices.ContainsFunc(files.Upward(filepath.Dir(files.Abs(header))), isVendorsTop)
	}
}

// hasTop reports whether all the headers under a folder are the vendor's.
func (v vendor) hasTop(dir string) bool {
	include := dir
	if len(v.folders) > 0 {
		if !slices.Contains(v.folders, filepath.Base(dir)) {
			return false
		}
		include = filepath.Dir(dir)
	}
	return list.Every(v.signs, func(sign string) bool { return files.Exists(filepath.Join(include, sign)) })
}
