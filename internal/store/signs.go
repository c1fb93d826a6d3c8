package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
)

// sign is how a store's folder is known. All of its fields that are set have to match.
type sign struct {
	kind   string
	end    *regexp.Regexp // of the folder's path
	has    []string       // any of these patterns, in the folder
	beside []string       // any of these patterns, in its parent
}

func named(end string) *regexp.Regexp { return regexp.MustCompile(`/(?:` + end + `)$`) }

var signs = sync.OnceValue(func() []sign {
	return []sign{
		{kind: "Git's store", end: named(`\.git|\.repo`)},
		// Not all of a bare repository counts, as people keep work trees inside one.
		{kind: "Git's store", end: named(`[^/]+\.git/(?:lfs|annex)`)},
		{kind: "a repository's store", end: named(`objects|lfs|annex|modules`), beside: []string{"HEAD", "refs/heads"}},
		{kind: "version control's store", end: named(`\.(?:svn|hg|sl|jj|bzr|pijul|plastic)|_darcs|_MTN`)},
		{kind: "a store of versioned data", end: named(`\.(?:dvc|oxen|dud)`)},

		{kind: "uv's cache", end: named(`archive-v0`)},
		{kind: "a Python installer's cache", end: named(`\.?cache/(?:pip|pip-tools|pipenv|pdm)|pypoetry/artifacts`)},
		{kind: "a Python installer's cache", end: named(`(?:wheels|artifacts)(?:/[0-9a-f]{2}){3}`)},
		{kind: "PDM's cache", has: []string{".referrers"}},
		{kind: "conda's cache", end: named(`pkgs`), has: []string{"urls", "urls.txt", "*/info/index.json"}},
		{kind: "conda's cache", end: named(`pkgs`), beside: []string{"conda-meta"}},
		{kind: "conda's cache", has: []string{"info/repodata_record.json"}},

		{kind: "the store of Nix or Guix", end: named(`(?:nix|gnu)/store`)},
		{kind: "Go's module cache", end: named(`pkg/mod`), has: []string{"cache/download"}},
		{kind: "a package manager's cache", end: named(`\.cargo/(?:registry|git)|\.conan2/p|\.conan/data`)},
		{kind: "a package manager's cache", end: named(`_cacache|\.?cache/yarn|\.bun/install/cache`)},
		{kind: "a package manager's cache", end: named(`\.m2/repository|\.gradle/caches|\.nuget/packages`)},
		{kind: "Julia's artifacts", end: named(`\.julia/artifacts`)},
		{kind: "a store of container images", end: named(`docker/overlay2|containers/storage`)},
	}
})

// isWorkplace recognises an environment or a build folder. Their tools tag them as caches to keep them out of
// backups, or put them inside a cache, but what they hold is the user's.
func isWorkplace(dir string) bool {
	isCargos := hasAny(dir, ".rustc_info.json", "*/.cargo-lock") ||
		filepath.Base(dir) == "target" && hasAny(filepath.Dir(dir), "Cargo.toml")
	return isCargos || hasAny(dir, "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "build.ninja")
}

func (s sign) matches(dir string) bool {
	return (s.end == nil || s.end.MatchString(filepath.ToSlash(dir))) &&
		(s.has == nil || hasAny(dir, s.has...)) &&
		(s.beside == nil || hasAny(filepath.Dir(dir), s.beside...))
}

func hasAny(dir string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		return len(found) > 0
	})
}
