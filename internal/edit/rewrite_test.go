//go:build linux

package edit

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"archc/internal/files"
	"archc/internal/patch"
	"archc/testdata/fixture"
)

const oldELF, newELF = "\x7fELF /old/lib", "\x7fELF /new/lib"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func renew(_ string, file *io.SectionReader) ([]Splice, error) {
	contents, err := io.ReadAll(file)
	if at := bytes.Index(contents, []byte("old")); at >= 0 {
		return []Splice{{At: int64(at), Bytes: []byte("new")}}, err
	}
	return nil, err
}

func lineOf(name, contents string) string {
	sum := sha256.Sum256([]byte(contents))
	return fmt.Sprintf("%s,sha256=%s,%d\r\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(contents))
}

func TestRewriteOfAnInstalledFile(t *testing.T) {
	t.Run("hard link", func(t *testing.T) { rewriteInstalled(t, os.Link) })
	t.Run("symbolic link", func(t *testing.T) { rewriteInstalled(t, os.Symlink) })
}

func rewriteInstalled(t *testing.T, link func(from, to string) error) {
	t.Chdir(t.TempDir())
	const cached, installed, record = "cache/ops.so", "site/ops.so", "site/ops-1.dist-info/RECORD"
	built := time.Unix(1e9, 123)
	fixture.Check(t, files.Write("cache/CACHEDIR.TAG", nil, 0o644), files.Write(cached, []byte(oldELF), 0o750),
		files.Write(record, []byte(lineOf("ops.so", oldELF)+"other.py,,\r\n"), 0o640),
		unix.Setxattr(cached, "user.origin", []byte("ci"), 0), os.Chtimes(cached, built, built),
		link(must(filepath.Abs(cached)), installed))

	_, err := Rewrite(t.Context(), cached, renew)
	if refusal, _ := patch.RefusalOf(err); refusal.Reason != patch.InStore {
		t.Errorf("the cache's own file gives %v", err)
	}
	if !must(Rewrite(t.Context(), installed, renew)) || read(installed) != newELF || read(cached) != oldELF {
		t.Errorf("it is %q, and the cache has %q", read(installed), read(cached))
	}
	info := must(os.Lstat(installed))
	origin := must(unix.Getxattr(installed, "user.origin", nil))
	if info.Mode() != 0o750 || !info.ModTime().Equal(built) || origin != len("ci") {
		t.Errorf("it has lost its attributes: %s", fs.FormatFileInfo(info))
	}
	if got := read(record); got != lineOf("ops.so", newELF)+"other.py,,\r\n" {
		t.Errorf("RECORD is %q", got)
	}
	if must(Rewrite(t.Context(), installed, renew)) || !os.SameFile(info, must(os.Stat(installed))) {
		t.Error("it is replaced though there is nothing to change")
	}
}

func TestRewriteOfAWheel(t *testing.T) {
	t.Chdir(t.TempDir())
	const name, record = "ops-1-py3-none-any.whl", "ops-1.dist-info/RECORD"
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, m := range [][2]string{{"a.so", oldELF}, {"old.txt", "old"}, {record, lineOf("a.so", oldELF)}} {
		must(io.WriteString(must(w.Create(m[0])), m[1]))
	}
	fixture.Check(t, w.Close(), os.WriteFile(name, packed.Bytes(), 0o644))

	var seen []string
	must(Rewrite(t.Context(), name, func(name string, file *io.SectionReader) ([]Splice, error) {
		seen = append(seen, name)
		return renew(name, file)
	}))
	r := must(zip.OpenReader(name))
	defer func() { _ = r.Close() }()
	for member, want := range map[string]string{"a.so": newELF, "old.txt": "old", record: lineOf("a.so", newELF)} {
		if got := string(must(fs.ReadFile(r, member))); got != want {
			t.Errorf("%s is %q", member, got)
		}
	}
	if !slices.Equal(seen, []string{"a.so"}) {
		t.Errorf("the splicer saw %q", seen)
	}
}

func TestRewriteKeepsTheSize(t *testing.T) {
	t.Chdir(t.TempDir())
	fixture.Check(t, os.WriteFile("ops.so", []byte(oldELF), 0o644))
	_, err := Rewrite(t.Context(), "ops.so", func(_ string, file *io.SectionReader) ([]Splice, error) {
		return []Splice{{At: 5, Bytes: []byte("x")}, {At: file.Size() - 1, Bytes: []byte("xx")}}, nil
	})
	if err == nil || read("ops.so") != oldELF || len(must(os.ReadDir("."))) != 1 {
		t.Errorf("a change beyond the end gives %v, and leaves %q", err, read("ops.so"))
	}
}
