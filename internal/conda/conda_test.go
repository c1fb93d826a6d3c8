package conda

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"archc/internal/files"
	"archc/testdata/fixture"
)

func record(channel, file string) string {
	return fmt.Sprintf(`{"depends": [], "channel": %q, "files": [%q]}`, channel, file)
}

func nameOf(p *Package) string {
	if p == nil {
		return ""
	}
	return p.Name + " " + p.Version
}

func TestOwnerOnDisk(t *testing.T) {
	top := t.TempDir()
	fixture.Files{
		"env/conda-meta/cuda-nvrtc-12.9-h1_0.json": record("", "lib/libnvrtc.so"),
		"env/conda-meta/damaged-1-0.json":          "{",
		"env/conda-meta/history":                   "",
		"unpacked/info/index.json":                 `{"name": "ops", "version": "2"}`,
		"other/info/index.json":                    `{"name": "no package"}`,
	}.Write(t, top)
	var above Above
	for file, want := range map[string]string{
		"env/lib/libnvrtc.so": "cuda-nvrtc 12.9", "env/lib/mine.so": "", "unpacked/lib/k.so": "ops 2", "other/k.so": "",
	} {
		if got := nameOf(above.Owner(top + "/" + file)); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestOwnerInArchives(t *testing.T) {
	at := func(path string) files.Location {
		parts := strings.Split(path, "!")
		return files.Location{Path: parts[0], Members: parts[1:]}
	}
	var x Index
	for member, content := range map[string]string{
		"a.conda!info-a.tar.zst!info/index.json": `{"name": "a", "version": "1"}`,
		"b.tar.bz2!info/index.json":              `{"name": "b", "version": "2"}`,
		"image!opt/conda-meta/c-3-0.json":        record("", "lib/libc.a"),
	} {
		if !IsMetadata(at(member)) {
			t.Errorf("%s is no metadata", member)
		}
		x.Add(at(member), strings.NewReader(content))
	}
	for member, want := range map[string]string{
		"a.conda!pkg-a.tar.zst!lib/k.so": "a 1", "b.tar.bz2!lib/k.so": "b 2", "image!opt/lib/libc.a!k.o": "c 3",
		"image!opt/lib/k.so": "",
	} {
		if got := nameOf(x.Owner(at(member))); got != want {
			t.Errorf("%s: got %q, want %q", member, got, want)
		}
	}
	if IsMetadata(at("env/conda-meta/c-3-0.json")) {
		t.Error("a record on disk counts as a member")
	}
}

func TestWhereAnEnvironmentCameFrom(t *testing.T) {
	prefix := t.TempDir()
	fixture.Files{
		"conda-meta/a-1-0.json": record("https://conda.anaconda.org/conda-forge/linux-64", ""),
		"conda-meta/b-1-0.json": record("https://me:secret@example.org/t/token/own/noarch", ""),
		"conda-meta/c-1-0.json": record("<unknown>", ""),
		"conda-meta/history":    "# cmd: /bin/conda create\n# cmd: /bin/micromamba install b\n",
	}.Write(t, prefix)
	for name, want := range map[string][]string{
		"a": {"conda-forge", "https://example.org/own"}, "b": {"https://example.org/own", "conda-forge"}, "c": nil,
	} {
		if got := Channels(prefix, name); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if got := LastTool(prefix); got != "micromamba" {
		t.Errorf("the last tool is %s", got)
	}
}
