package mirror

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
)

//go:embed catch.c.txt
var catchSource string

// CatchVariables returns the variables under which a build meets the mirror's shim even where it starts
// a real nvcc by its full path. They preload a small library, which this compiles with the machine's C compiler.
func (m Mirror) CatchVariables() (map[string]string, error) {
	library := m.Own("catch-" + files.Key(catchSource) + ".so")
	if strings.ContainsAny(library, " :$") {
		return nil, fix.Advise("set XDG_DATA_HOME to a folder without those").
			Errorf("a library cannot be preloaded from a path with a space, : or $: %s", text.Printable(library))
	}
	if !files.Exists(library) {
		if err := files.Replace(library, compileCatch); err != nil {
			return nil, fix.Advise("put a C compiler for this machine on PATH, as cc or gcc").
				Errorf("cannot build the library that catches nvcc: %w", err)
		}
	}
	return map[string]string{
		record.CatchVariable: m.NVCC(),
		"LD_PRELOAD":         strings.TrimSpace(os.Getenv("LD_PRELOAD") + " " + library),
		// A sanitized program would refuse to start behind a preloaded library.
		"ASAN_OPTIONS": strings.TrimSuffix("verify_asan_link_order=0:"+os.Getenv("ASAN_OPTIONS"), ":"),
	}, nil
}

func compileCatch(output string) error {
	compiler, _ := list.Find([]string{"cc", "gcc", "clang", os.Getenv("CC")}, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	cmd := exec.Command(cmp.Or(compiler, "cc"), "-shared", "-fPIC", "-O1", "-x", "c", "-", "-o", output)
	cmd.Stdin = strings.NewReader(catchSource)
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(said))
	}
	return nil
}
