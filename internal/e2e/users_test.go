package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sandboxOfTwoUsers is one in which the user 1234 can work too.
func sandboxOfTwoUsers(t *testing.T) *sandbox {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("only root can act as two users")
	}
	s := newSandbox(t, "DEV_TOOLS")
	must(0, os.Chmod(filepath.Dir(s.dir), 0o755))
	s.run("cp $TESTDATA/sources/k.cu .; chown -R 1234 .")
	return s
}

func TestAnotherUsersPolicyIsNeverPassedOverInSilence(t *testing.T) {
	t.Parallel()
	s := sandboxOfTwoUsers(t)
	s.run(`echo 'targets = ["t4"]' >archc.toml; chown 1234 archc.toml; nvcc -arch=sm_86 -c k.cu`)
	s.setenv("PATH="+s.showGPU("NVIDIA A10, 575.57.08, 8.6")+":"+s.run(`printf %s "$PATH"`), "CUDA_VISIBLE_DEVICES=0")
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{line: "archc verify k.o", status: 2, says: "--policy"},
		{line: "archc verify --policy archc.toml k.o", status: 1},
		{line: "archc verify --target a10 k.o", says: "warning"},
		{line: "chmod 1777 .; archc verify k.o", says: "warning"},
	} {
		if r := s.try(c.line); r.status != c.status || !strings.Contains(r.stderr, c.says) {
			t.Errorf("%s: %+v", c.line, r)
		}
	}
}

func TestRootLeavesNothingInAUsersWay(t *testing.T) {
	t.Parallel()
	s := sandboxOfTwoUsers(t)
	s.write("stuck-gcc", "#!/bin/sh\ncase $* in *k.cu*) touch started; exec sleep 60;; esac\nexec gcc \"$@\"\n")
	s.write("inner.sh", `mkdir toolkit; mount --bind $DEV_TOOLS toolkit # where the user can reach it
export PATH=$PWD/toolkit/bin:$PATH ARCHC_TARGETS=t4 ARCHC_JOBS=1 NVCC_CCBIN=/usr/bin/g++
user() { setpriv --reuid 1234 --regid 1234 --clear-groups "$@"; }
user archc nvcc -c k.cu -o first.o
archc home
setsid archc nvcc -ccbin ./stuck-gcc -c k.cu -o roots.o &
until test -e started; do kill -0 $!; sleep 0.1; done
kill -9 -- -$!
user timeout 50 archc nvcc -c k.cu -o second.o
user archc home
`)
	s.run("unshare -m bash -euo pipefail inner.sh </dev/null >log 2>&1 || { cat log; false; }")
	if roots := s.run("find .home/.local -user root"); roots != "" {
		t.Errorf("root has left in the user's home: %s", roots)
	}
}
