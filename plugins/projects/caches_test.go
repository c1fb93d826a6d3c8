package projects

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/internal/files"
)

// useCaches gives the test caches of its own under a folder, and no ccache.
func useCaches(t *testing.T, dir string) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("PIP_CACHE_DIR", dir+"/pip")
	t.Setenv("UV_CACHE_DIR", dir+"/uv")
	t.Setenv("CCACHE_EXTRAFILES", "/mine")
	t.Setenv("SCCACHE_EXTRAFILES", "")
}

func cachesFor(t *testing.T, fingerprint string) (variables []Variable, pip, uv Overlay) {
	t.Helper()
	variables, overlays, err := Caches(fingerprint, nil)
	if err != nil || len(overlays) != 2 {
		t.Fatal(overlays, err)
	}
	return variables, overlays[0], overlays[1]
}

func TestEachPolicyHasItsOwnCaches(t *testing.T) {
	dir := t.TempDir()
	useCaches(t, dir)
	first, _, _ := cachesFor(t, "first")
	key := files.Key("first")
	fingerprint := dir + "/archc/policies/" + key + "/fingerprint"
	want := []Variable{
		{Name: "PIP_CACHE_DIR", Value: dir + "/pip/wheels/for-gpus-" + key},
		{Name: "UV_CACHE_DIR", Value: dir + "/uv/for-gpus-" + key},
		{Name: "CCACHE_EXTRAFILES", Value: "/mine:" + fingerprint},
		{Name: "SCCACHE_EXTRAFILES", Value: fingerprint},
	}
	if !slices.Equal(first, want) {
		t.Errorf("got %v, want %v", first, want)
	}

	// In a shell that has another policy's variables, nothing of that policy stays.
	second, _, _ := cachesFor(t, "second")
	for _, v := range second {
		t.Setenv(v.Name, v.Value)
	}
	if again, _, _ := cachesFor(t, "first"); !slices.Equal(again, want) {
		t.Errorf("got %v, want %v", again, want)
	}
}

func TestAnOverlaySharesWhatNoPolicyChanges(t *testing.T) {
	const sdists = "sdists-v9/pypi/"
	dir := tree(t,
		"uv/archive-v0/x", "",
		"uv/builds-v0/x", "",
		"uv/"+sdists+"plain/1/revision.http", "", "uv/"+sdists+"plain/1/src/setup.py", "setup()",
		"uv/"+sdists+"kernel/1/revision.http", "", "uv/"+sdists+"kernel/1/src/setup.py", "setup()",
		"uv/"+sdists+"kernel/1/src/k.cu", "",
		"uv/"+sdists+"ext/1/revision.http", "", "uv/"+sdists+"ext/1/src/setup.py", "import torch",
		"uv/"+sdists+"bare/1/revision.http", "",
	)
	useCaches(t, dir)
	_, _, uv := cachesFor(t, "policy")
	for part, want := range map[string]bool{
		"archive-v0":        true,
		"builds-v0":         false,
		sdists + "plain/1":  true,
		sdists + "kernel/1": false,
		sdists + "ext/1":    false,
		sdists + "bare/1":   false,
	} {
		if got := files.IsSame(uv.places(part)); got != want {
			t.Errorf("%s is shared: %v", part, got)
		}
	}

	// The tool downloads into the overlay, and the user cleans a part of their own cache.
	if err := os.Mkdir(uv.Path()+"/wheels-v5", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(dir + "/uv/archive-v0"); err != nil {
		t.Fatal(err)
	}
	uv.Join()
	expect(t, files.IsSame(uv.places("wheels-v5")), "true")
	expect(t, isLink(dir+"/uv/wheels-v5"), "false")
	expect(t, isLink(uv.Path()+"/archive-v0"), "false")
}

func TestBuiltListsOnlyWhatIsTheOverlaysAlone(t *testing.T) {
	dir := tree(t, "uv/wheels-v5/x", "", "pip/http-v2/x", "", "elsewhere/x", "")
	useCaches(t, dir)
	_, pip, uv := cachesFor(t, "policy")
	for _, part := range []string{"builds-v0", "environments-v2"} {
		if err := os.Mkdir(filepath.Join(uv.Path(), part), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(dir+"/elsewhere", uv.policyFolder+"/pip-stray"); err != nil {
		t.Fatal(err)
	}
	want := files.Real(pip.Path()) + " " + files.Real(uv.Path()) + "/builds-v0"
	expect(t, strings.Join(Built(uv.policyFolder), " "), want)
}
