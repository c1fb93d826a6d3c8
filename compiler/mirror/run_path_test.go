package mirror

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"archc/internal/files"
	"archc/internal/policy"
)

func TestOnlyRunPathsLeaveTheMirror(t *testing.T) {
	mirror := t.TempDir()
	err := errors.Join(
		files.Write(filepath.Join(mirror, policy.PinsFile), nil, 0o644),
		os.Mkdir(filepath.Join(mirror, "archc"), 0o755),
		os.Symlink("/cuda/lib64", filepath.Join(mirror, librariesLink)),
	)
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"-Xlinker -rpath=M/lib64 -LM/lib64":            "-Xlinker -rpath=/cuda/lib64 -LM/lib64",
		"-Xlinker -rpath -Xlinker M/lib/ M/lib64/x.a":  "-Xlinker -rpath -Xlinker /cuda/lib64 M/lib64/x.a",
		"-Xcompiler=-Wl,-rpath,/own:M/lib64:$ORIGIN":   "-Xcompiler=-Wl,-rpath,/own:/cuda/lib64:$ORIGIN",
		"--linker-options=-R,M/lib64 -IM/include":      "--linker-options=-R,/cuda/lib64 -IM/include",
		"-Xlinker -rpath-link,M/lib64":                 "-Xlinker -rpath-link,M/lib64",
		"-Xlinker -rpath -Xlinker $ORIGIN -L M/lib64 ": "-Xlinker -rpath -Xlinker $ORIGIN -L M/lib64",
	} {
		got := DirectRunPathsIn(strings.Fields(strings.ReplaceAll(line, "M/", mirror+"/")))
		if strings.ReplaceAll(strings.Join(got, " "), mirror, "M") != want {
			t.Errorf("%s became %s", line, got)
		}
	}
}
