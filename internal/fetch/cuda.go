package fetch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"archc/internal/files"
	"archc/internal/list"
)

// NVCC is the path of a fetched toolkit's compiler.
func (f Fetched) NVCC() string { return filepath.Join(f.Folder, "bin", "nvcc") }

// Include is the folder of a fetched toolkit's headers.
func (f Fetched) Include() string { return list.FirstOr(under(f.Folder, "targets/*/include"), "") }

// linkToStubs serves a build that links a library which was not fetched. conda's link for it leads nowhere, and now
// leads to NVIDIA's stub, so that the result asks for the real library by its name.
func linkToStubs(prefix string) error {
	for _, link := range under(prefix, "targets/*/lib/*.so") {
		stub := filepath.Join("stubs", filepath.Base(link))
		var err error
		switch {
		case files.Exists(link):
		case files.Exists(filepath.Join(filepath.Dir(link), stub)):
			err = files.Link(stub, link)
		default:
			err = errors.Join(os.Remove(link), os.RemoveAll(filepath.Join(prefix, "lib", filepath.Base(link))))
		}
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(prefix, "lib", "pkgconfig")) // its files name the draft
}

// under lists the paths in a folder that match a pattern.
func under(folder, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	return list.Map(names, func(name string) string { return filepath.Join(folder, name) })
}
