package run

import (
	"os"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/files"
)

// form is what kind of output a file may be.
type form int

const (
	noOutput form = iota
	product       // a library, a program, a wheel
	object
	loose   // device code in a file of its own, which a program loads while it runs
	archive // a tarball or the like
	foreign // it may hold device code, in a form that archc cannot read
)

var formsByEnding = map[form][]string{
	product: {".so", ".a", ".whl", ".egg", ".pyd", ".dll", ".conda", ".node"},
	object:  {".o", ".obj"},
	loose:   {".cubin", ".ptx", ".fatbin"},
	archive: {".tar", ".tgz", ".tbz2", ".txz", ".gz", ".bz2", ".xz", ".zst", ".zip", ".jar", ".deb", ".nupkg"},
	foreign: {".optixir", ".ltoir", ".rpm", ".7z", ".rar", ".sqsh", ".sif"},
}

// formOf goes by a file's name and mode.
func formOf(path string) form {
	name := filepath.Base(path)
	for f, endings := range formsByEnding {
		if slices.Contains(endings, filepath.Ext(name)) {
			return f
		}
	}
	info, err := os.Stat(path)
	isProgram := err == nil && info.Mode()&0o111 != 0
	if isProgram || archdb.KindOfLibrary(name) == archdb.SharedObject {
		return product
	}
	return noOutput
}

// formOfMade is formOf for a file that the build is known to have made, so that it is worth opening whatever its name.
func formOfMade(path string) form {
	f := formOf(path)
	if f != noOutput {
		return f
	}
	r, closeFile, err := files.OpenRegular(path)
	if err != nil {
		return noOutput
	}
	defer closeFile()
	head := make([]byte, fatbin.HeadSize)
	n, _ := r.ReadAt(head, 0)
	switch format := fatbin.Sniff(head[:n]); {
	case format == fatbin.ELF, format == fatbin.PE, fatbin.IsArchive(head[:n]):
		return object // so it is judged unless its code is in a product too
	case format != "":
		return loose
	}
	return noOutput
}
