package cache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"archc/internal/files"
	"archc/internal/ui"
	"archc/plugins/projects"
	"archc/testdata/fixture"
)

// cacheWith makes a cache that holds some files, and returns its folder.
func cacheWith(t *testing.T, content fixture.Files) string {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "TMPDIR"} {
		t.Setenv(name, t.TempDir())
	}
	dir, err := files.Cache("")
	fixture.Check(t, err)
	content.Write(t, dir)
	return dir
}

func TestReadCountsEachFileOnce(t *testing.T) {
	dir := cacheWith(t, fixture.Files{
		"record/a.json": "12345", "record/.draft": "123", "programs/a": strings.Repeat("x", 2e6), "unknown/b": "1",
	})
	fixture.Check(t, os.Link(filepath.Join(dir, "programs/a"), filepath.Join(dir, "programs/b")))
	c := Read()
	if notes := c.Parts[2]; notes.Count != 3 || notes.Size != 2e6+5 || c.Size != notes.Size {
		t.Errorf("%+v", c)
	}
	var printed strings.Builder
	Print(ui.Printer{Out: &printed}, JSON{Contents: c, Freed: new(int64(7))})
	if !strings.HasSuffix(printed.String(), "freed 7 B\n2.0 MB in "+dir+"\n") {
		t.Error(printed.String())
	}
}

func TestTrimRemovesWhatIsLongUnusedOnceADay(t *testing.T) {
	dir := cacheWith(t, fixture.Files{"record/old": "", "record/new": ""})
	staysWhenOld := func(name string) bool {
		path := filepath.Join(dir, "record", name)
		fixture.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-maxIdle-time.Hour)))
		Trim()
		return files.Exists(path)
	}
	if staysWhenOld("old") {
		t.Error("an old note stays")
	}
	if !staysWhenOld("new") {
		t.Error("the cache was trimmed twice")
	}
}

func TestCleanSparesWhatABuildHolds(t *testing.T) {
	dir := cacheWith(t, nil)
	t.Setenv("PIP_CACHE_DIR", t.TempDir())
	_, overlays, err := projects.Caches("a policy", nil)
	fixture.Check(t, err)
	fixture.Files{"wheels/built.whl": "123"}.Write(t, overlays[0].Path())
	packagesAfterClean := func() int64 {
		fixture.Check(t, Clean())
		return Read().Parts[1].Size
	}
	release := Hold("a policy")
	if size := packagesAfterClean(); size < 3 {
		t.Errorf("%d bytes are left of a running build's", size)
	}
	release()
	fingerprint := filepath.Join(dir, projects.CacheFolder, files.Key("a policy"), projects.FingerprintFile)
	if size := packagesAfterClean(); size != 0 || !files.Exists(fingerprint) {
		t.Errorf("%d bytes are left, or the fingerprint is gone", size)
	}
}
