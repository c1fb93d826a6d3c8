//go:build linux

package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

var errBroken = errors.New("broken")

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// enter makes the current folder one with the file "old", under a umask that would show in a new file's mode.
func enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	usual := syscall.Umask(0o027)
	t.Cleanup(func() { syscall.Umask(usual) })
	check(t, os.WriteFile("old", []byte("was"), 0o600), os.Chmod("old", 0o705))
}

// wantFolder compares each entry of the current folder with "name mode contents".
func wantFolder(t *testing.T, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	check(t, err)
	var got []string
	for _, e := range entries {
		info, err := e.Info()
		check(t, err)
		data, _ := ReadRegular(e.Name(), 100)
		got = append(got, e.Name()+" "+info.Mode().String()+" "+string(data))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

var replacers = map[string]struct {
	write            func(string, io.Reader) error
	oldMode, newMode string
}{
	"WriteFrom": {func(path string, r io.Reader) error { return WriteFrom(path, r, 0o646) }, "rw-r--rw-", "rw-r--rw-"},
	"Deliver":   {Deliver, "rw-r-----", "rw-r-----"},
	"Overwrite": {Overwrite, "rwx---r-x", "rw-r-----"},
}

func TestAFileIsReplacedAndNotWrittenThrough(t *testing.T) {
	for name, c := range replacers {
		t.Run(name, func(t *testing.T) {
			enter(t)
			check(t, os.Link("old", "twin"))
			check(t, c.write("old", strings.NewReader("is")), c.write("new", strings.NewReader("is")))
			wantFolder(t, "new -"+c.newMode+" is", "old -"+c.oldMode+" is", "twin -rwx---r-x was")
		})
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	for name, c := range replacers {
		t.Run(name, func(t *testing.T) {
			enter(t)
			half := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errBroken))
			if err := c.write("old", half); !errors.Is(err, errBroken) {
				t.Errorf("got %v", err)
			}
			wantFolder(t, "old -rwx---r-x was")
		})
	}
}

func TestReplaceRemovesAFolderThatFailed(t *testing.T) {
	enter(t)
	for _, last := range []error{errBroken, nil} { // after nil, the rename of a folder onto a file fails
		err := Replace("old", func(draft string) error {
			if !IsDraft(draft) || IsDraft(".archc-stamp") {
				t.Errorf("the draft is %s", draft)
			}
			check(t, Write(draft+"/a/b", nil, 0o644))
			return last
		})
		if err == nil {
			t.Error("there is no error")
		}
		wantFolder(t, "old -rwx---r-x was")
	}
}

func TestWriteKeepsTheTimeOfTheSameContents(t *testing.T) {
	enter(t)
	longAgo := time.Unix(1e9, 0)
	for _, c := range []struct {
		data      string
		keepsTime bool
	}{{"was", true}, {"wax", false}, {"wa", false}} {
		check(t, os.Chtimes("old", longAgo, longAgo), Write("old", []byte(c.data), 0o644))
		info, err := os.Stat("old")
		check(t, err)
		if info.ModTime().Equal(longAgo) != c.keepsTime {
			t.Errorf("after %q its time is %s", c.data, info.ModTime())
		}
	}
}

func TestCreateAndLink(t *testing.T) {
	enter(t)
	if err := Create("old", []byte("is")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	check(t, Create("new", []byte("is")), Link("new", "link"), Link("old", "link"))
	wantFolder(t, "link Lrwxrwxrwx was", "new -rw-r----- is", "old -rwx---r-x was")
}

func TestWriteThroughLinks(t *testing.T) {
	enter(t)
	check(t, Link("old", "a"), Link("later", "b"))
	for _, path := range []string{"a", "b", "c"} {
		check(t, WriteThrough(t.Context(), path, []byte(path)))
	}
	wantFolder(t, "a Lrwxrwxrwx a", "b Lrwxrwxrwx b", "c -rw-r--r-- c", "later -rw-r----- b", "old -rwx---r-x a")
}

func TestNothingWaitsOnAPipe(t *testing.T) {
	enter(t)
	check(t, syscall.Mkfifo("pipe", 0o600))
	_, readErr := ReadRegular("pipe", 100)
	_, _, openErr := OpenRegular("pipe")
	if !errors.Is(readErr, errNotRegular) || !errors.Is(openErr, errNotRegular) {
		t.Errorf("got %v and %v", readErr, openErr)
	}
	ended, stop := context.WithCancelCause(t.Context())
	stop(errBroken)
	if err := WriteThrough(ended, Abs("pipe"), []byte("is")); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
	if data, err := os.ReadFile("pipe"); string(data) != "is" { // this also lets the writer end
		t.Errorf("the pipe gives %q, %v", data, err)
	}
}

func TestReadRegularHasALimit(t *testing.T) {
	enter(t)
	if _, err := ReadRegular("old", 2); err == nil || err.Error() != "read old: too large: the limit is 2 bytes" {
		t.Errorf("got %v", err)
	}
}

func TestScratchHasNoName(t *testing.T) {
	enter(t)
	t.Setenv("TMPDIR", ".")
	f, err := Scratch()
	check(t, err)
	wantFolder(t, "old -rwx---r-x was")
	check(t, f.Close())
}

func TestCacheFallsBackToAPrivateFolder(t *testing.T) {
	enter(t)
	t.Setenv("TMPDIR", Abs("."))
	for home, want := range map[string]string{"home": Abs("home/archc/sub"), "old": privateCache() + "/sub"} {
		t.Setenv("XDG_CACHE_HOME", Abs(home))
		if dir, exists := PeekCache("sub"); dir != want || exists || Exists(want) {
			t.Errorf("before it is made, it is %s, %t", dir, exists)
		}
		made, err := Cache("sub")
		if dir, exists := PeekCache("sub"); made != want || dir != want || !exists {
			t.Errorf("%s is made, %v, and then it is %s, %t", made, err, dir, exists)
		}
		check(t, os.RemoveAll(privateCache()))
	}
}
