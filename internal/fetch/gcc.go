package fetch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/loader"
	"archc/internal/text"
)

// conda's GCC is made to build for its own prefix. What it builds here has to load on this machine without it.

// programsFolder has GCC's programs and its binutils by their usual names.
const programsFolder = "programs"

// Programs is the folder with a fetched GCC's gcc, g++, ar and so on.
func (f Fetched) Programs() string { return filepath.Join(f.Folder, programsFolder) }

var ownRunPath = text.Pattern(`%\{!static:-rpath [^}]*\}`)

// moreSpecs has GCC search the machine's headers and libraries after its own. Those libraries need a newer glibc than
// the linker sees, so it must not follow their symbols.
const moreSpecs = `
*cpp:
+ %%{!nostdinc:-idirafter /usr/local/include -idirafter /usr/include/%[1]s -idirafter /usr/include}

*link_libgcc:
+ -L/usr/local/lib -L/usr/lib/%[1]s -L/usr/lib64 -L/usr/lib

*link:
+ --allow-shlib-undefined

`

// freeGCC cuts a new GCC loose from its prefix.
func freeGCC(prefix string) error {
	specs := under(prefix, "lib/gcc/*/*/specs")
	if len(specs) != 1 {
		return errors.New("conda-forge's GCC is not laid out as archc expects")
	}
	own, err := os.ReadFile(specs[0])
	if err != nil {
		return err
	}
	own = append(ownRunPath().ReplaceAll(own, nil), fmt.Sprintf(moreSpecs, MultiarchName())...)
	if err := files.Write(specs[0], own, 0o644); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(prefix, programsFolder), 0o755); err != nil {
		return err
	}
	for _, program := range under(prefix, "bin/*-conda-linux-gnu-*") {
		_, name, _ := strings.Cut(filepath.Base(program), "-conda-linux-gnu-")
		link := filepath.Join(prefix, programsFolder, name)
		if err := os.Symlink("../bin/"+filepath.Base(program), link); err != nil {
			return err
		}
	}
	return nil
}

// MultiarchName is how Debian names this machine's kind, in folders and before its compilers' names.
func MultiarchName() string { return string(host.CPU()) + "-linux-gnu" }

// UseMachinesLibrary has a fetched GCC link against this machine's libstdc++. Only what that lacks is linked in from
// GCC's own, so the result loads here, and shares its exceptions with every other library. It is set at each use, as
// the GCC may have been fetched on another machine.
func (f Fetched) UseMachinesLibrary() error {
	script := "INPUT(-l:libstdc++.a)\n"
	if library := machinesLibrary("libstdc++.so.6"); library != nil {
		script = fmt.Sprintf("INPUT(%q -l:libstdc++.a)\n", library.Real())
	}
	for _, specs := range under(f.Folder, "lib/gcc/*/*/specs") {
		path := filepath.Join(filepath.Dir(specs), "libstdc++.so")
		if err := files.Write(path, []byte("/* Written by archc. */\n"+script), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// LibraryMajor returns the newest GCC that can be fetched whose libstdc++ this machine's is as new as, or zero.
func LibraryMajor() (newest int) {
	library := machinesLibrary("libstdc++.so.6")
	for _, m := range table().Majors {
		if library != nil && library.Offers(m.Library) {
			newest = m.GCC
		}
	}
	return newest
}

func sysrootForThisMachine() string {
	versions := table().Sysroot.Versions
	newest, libc := versions[0], machinesLibrary("libc.so.6")
	for _, v := range versions {
		if libc != nil && libc.Offers("GLIBC_"+v) {
			newest = v
		}
	}
	return newest
}

// machinesLibrary returns the library that any program gets by a name, without LD_LIBRARY_PATH; or nil.
func machinesLibrary(name string) *loader.Library {
	library := anyProgram().Find(name)
	if library != nil && library.OnLibraryPath && library.Hides != nil {
		return library.Hides
	}
	return library
}

var anyProgram = sync.OnceValue(func() loader.Process {
	p, _ := loader.Here().Start("/bin/sh")
	return p
})
