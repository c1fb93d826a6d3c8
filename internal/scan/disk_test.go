package scan

import (
	"archive/tar"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"archc/internal/files"
	"archc/testdata/fixture"
)

// found scans some files, and lists the items, each with its error if it has one.
func found(t *testing.T, s *Scanner, content fixture.Files) []string {
	t.Helper()
	s.Root = t.TempDir()
	content.Write(t, s.Root)
	t.Chdir(s.Root)
	var mu sync.Mutex
	var items []string
	s.Visit = func(it Item) {
		mu.Lock()
		defer mu.Unlock()
		item := it.Location.String()
		if it.Err != nil {
			item += ": " + it.Err.Error()
		}
		items = append(items, item)
	}
	s.Scan(".")
	return slices.Sorted(slices.Values(items))
}

func tarOfFiles(content fixture.Files) string {
	var archive strings.Builder
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content[name]))})
		_, _ = w.Write([]byte(content[name]))
	}
	_ = w.Close()
	return archive.String()
}

func staticLibrary(name, body string) string {
	return fmt.Sprintf("!<arch>\n%-48s%-10d`\n%s", name+"/", len(body), body)
}

func TestWhatIsFound(t *testing.T) {
	type tree = fixture.Files
	library := fixture.Shared("sm_80")
	wheel := tree{"ops/k.so": library, "ops/a.py": "pass"}.Zip()
	image := tree{
		"manifest.json": `[{"Config": "c.json", "Layers": ["1.tar", "2.tar"]}]`,
		"1.tar":         tarOfFiles(tree{"kept": ptx, "deleted": ptx, "replaced": ptx, "emptied/k": ptx}),
		"2.tar":         tarOfFiles(tree{".wh.deleted": "", "replaced": "", "emptied/.wh..wh..opq": "", "new": ptx}),
	}
	for name, c := range map[string]struct {
		content tree
		want    []string
	}{
		"by content, not by name": {tree{"a.txt": library, "libb.so": "INPUT(-lc)"}, []string{"a.txt"}},
		"nested archives":         {tree{"t": string(gzipOf(tarOf("w", []byte(wheel))))}, []string{"t!w!ops/k.so"}},
		"a static library":        {tree{"libk.a": staticLibrary("k.o", library)}, []string{"libk.a!k.o"}},
		"one that chooses":        {tree{"libcublas.a": staticLibrary("k.o", library)}, []string{"libcublas.a"}},
		"behind a script":         {tree{"run": "#!/bin/sh\nexit\n" + wheel}, []string{"run!ops/k.so"}},
		"behind a program":        {tree{"app": library + wheel}, []string{"app", "app!ops/k.so"}},
		"an image in a tar":       {tree{"i": tarOfFiles(image)}, []string{"i!kept", "i!new"}},
		"an image in a folder":    {image, []string{".!kept", ".!new"}},
		"no image":                {tree{"manifest.json": `[{"Layers": ["k"]}]`, "k": ptx}, []string{"k"}},
		"an emptied library":      {tree{"libk.so": "", "libcuda.so.1": ""}, []string{"libk.so: it is empty"}},
		"Git LFS": {
			tree{"k.whl": "version https://git-lfs"}, []string{"k.whl: it is a Git LFS pointer, not the file itself"},
		},
	} {
		if got := found(t, &Scanner{}, c.content); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestIgnoreAndOnly(t *testing.T) {
	content := fixture.Files{"a/k": ptx, "b/k": ptx, "w": fixture.Files{"a/k": ptx, "c": ptx, "d": ptx}.Zip()}
	s := &Scanner{Ignore: []string{"a/**", "w!c"}}
	if got := found(t, s, content); !slices.Equal(got, []string{"b/k", "w!d"}) || s.Ignored.Load() != 3 {
		t.Errorf("got %q, with %d ignored", got, s.Ignored.Load())
	}
	s = &Scanner{Only: []files.Location{{Path: "w", Members: []string{"c"}}}}
	if got := found(t, s, content); !slices.Equal(got, []string{"a/k", "b/k", "w!c"}) {
		t.Errorf("got %q", got)
	}
}

func TestMetadataIsIndexed(t *testing.T) {
	s := &Scanner{}
	found(t, s, fixture.Files{"w": fixture.Files{"ops/k.so": ptx}.AsDistribution("my_ops").Zip()})
	if d := s.Index.Owner(files.Location{Path: "w"}.Inside("ops/k.so")); d == nil || d.Name != "my_ops" {
		t.Errorf("the owner is %+v", d)
	}
}

func TestAFileGoesByItsOwnName(t *testing.T) {
	t.Chdir(t.TempDir())
	fixture.Files{"z": ptx}.Write(t, ".")
	if err := os.Symlink("z", "a"); err != nil {
		t.Fatal(err)
	}
	var got []string
	s := Scanner{Visit: func(it Item) { got = append(got, it.Location.Path) }}
	if s.Scan("."); !slices.Equal(got, []string{"z"}) {
		t.Errorf("got %q", got)
	}
}
