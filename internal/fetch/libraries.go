package fetch

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// LibrariesCommand returns the line with which a user installs some of a toolkit's libraries, such as libcublas.so.12,
// into a folder of their own, and has the loader find them.
func LibrariesCommand(libraries []string, v archdb.CUDA) fix.Command {
	var packages []string
	for _, name := range libraries {
		packages = append(packages, archdb.SharedLibraryNamed(name).Conda(0)...)
	}
	if len(packages) == 0 {
		return fix.Command{}
	}
	program := "micromamba"
	if c, err := findClient(); err == nil {
		program = string(c)
	}
	if found, _ := exec.LookPath(filepath.Base(program)); found == program {
		program = filepath.Base(program)
	}
	folder := fmt.Sprintf("$HOME/cuda-%s-libraries", v)
	specs := slices.Concat(list.Distinct(packages), []string{"cuda-version=" + v.String()})
	return fix.Shell(fmt.Sprintf(`%s create --yes --prefix "%s" --override-channels --channel conda-forge %s && `+
		`export LD_LIBRARY_PATH="%[2]s/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`,
		text.Quote(program), folder, text.Command(specs...)))
}
