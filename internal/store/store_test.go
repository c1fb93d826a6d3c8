package store

import (
	"path/filepath"
	"strings"
	"testing"

	"archc/internal/files"
)

func TestOfFile(t *testing.T) {
	const md5OfX = "9dd4e461268c8034f5c8564e155c67a6"
	const sha256OfX = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
	const gitBlobOfX = "c1b0730e0133447badcfd47fd144e254807b06e1"
	for _, c := range []struct{ file, others, top string }{
		{"repo/.git/annex/objects/a/k.so", "", "repo/.git"},
		{"repo/.hg/largefiles/k", "", "repo/.hg"},
		{"repo/.svn/pristine/k.svn-base", "", "repo/.svn"},
		{"bare/lfs/objects/k", "bare/HEAD", "bare/lfs"},
		{"ostree/objects/ab/k.file", "ostree/refs/heads/main", "ostree/objects"},
		{"bare.git/main/k.so", "bare.git/HEAD bare.git/objects/x bare.git/main/.git", ""},
		{"project/modules/k.so", "project/.git/HEAD", ""},

		{"dvc/files/md5/9d/" + md5OfX[2:], "", "dvc/files/md5/9d/" + md5OfX[2:]},
		{"keys/SHA256E-s1--" + sha256OfX + ".so", "", "keys/SHA256E-s1--" + sha256OfX + ".so"},
		{"hub/blobs/" + gitBlobOfX, "", "hub/blobs/" + gitBlobOfX},
		{"jit/" + strings.Repeat("ab", 16) + ".so", "", ""},

		{"c/archive-v0/x/k.so", "c/archive-v0/x/pyvenv.cfg", "c/archive-v0"},
		{"c/wheels/ab/cd/ef/012/k.whl", "", "c/wheels/ab/cd/ef"},
		{"deploy/pip/wheels/k.whl", "", ""},
		{"base/pkgs/k-1-0/lib/k.so", "base/conda-meta/history", "base/pkgs"},
		{"rattler/pkgs/k-1-0/lib/k.so", "rattler/pkgs/k-1-0/info/index.json", "rattler/pkgs"},
		{"any/k-1-0/lib/k.so", "any/k-1-0/info/repodata_record.json", "any/k-1-0"},
		{"unpacked/lib/k.so", "unpacked/info/index.json", ""},
		{"monorepo/pkgs/ops/k.so", "monorepo/urls.txt", ""},
		{"nix/store/abc-k/lib/k.so", "", "nix/store"},

		{"c/deep/k.so", "c/CACHEDIR.TAG", "c"},
		{"venv/lib/k.so", "venv/CACHEDIR.TAG venv/pyvenv.cfg", ""},
		{"venv/lib/cache/k.so", "venv/CACHEDIR.TAG venv/pyvenv.cfg venv/lib/cache/CACHEDIR.TAG", "venv/lib/cache"},
		{"c/envs/e/lib/k.so", "c/CACHEDIR.TAG c/envs/e/conda-meta/history", ""},
		{"target/release/k.so", "target/CACHEDIR.TAG target/release/.cargo-lock", ""},
	} {
		dir := files.Real(t.TempDir())
		for name := range strings.FieldsSeq(c.file + " " + c.others) {
			path := filepath.Join(dir, name)
			if err := files.Write(path, []byte("x"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		top := ""
		if s := new(Finder).OfFile(filepath.Join(dir, c.file)); s != nil {
			top = strings.TrimPrefix(s.Top, dir+"/")
		}
		if top != c.top {
			t.Errorf("%s beside %q is in the store %q", c.file, c.others, top)
		}
	}
}
