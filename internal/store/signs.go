package store

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"archc/archdb"
)

//go:embed signs.toml
var table embed.FS

// sign is how a store's folder is known. signs.toml explains the fields.
type sign struct {
	Kind        string
	End         string
	Has, Beside []string

	path *regexp.Regexp // End, compiled
}

var signs = sync.OnceValue(func() []*sign {
	var file struct{ Sign []*sign }
	archdb.DecodeTable(table, "signs.toml", &file)
	for _, s := range file.Sign {
		s.path = regexp.MustCompile(`/(?:` + s.End + `)$`)
	}
	return file.Sign
})

func (s *sign) matches(dir string) bool {
	switch {
	case s.End != "" && !s.path.MatchString(filepath.ToSlash(dir)):
		return false
	case len(s.Has) > 0 && !hasAny(dir, s.Has...):
		return false
	}
	return len(s.Beside) == 0 || hasAny(filepath.Dir(dir), s.Beside...)
}

// isWorkplace recognises an environment or a build folder. Their tools tag them as caches to keep them out of
// backups, or put them inside a cache, but what they hold is the user's.
func isWorkplace(dir string) bool {
	if filepath.Base(dir) == "target" && hasAny(filepath.Dir(dir), "Cargo.toml") {
		return true
	}
	return hasAny(dir, ".rustc_info.json", "*/.cargo-lock", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "build.ninja")
}

// hasAny reports whether a folder holds something that matches one of the patterns.
func hasAny(dir string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		return len(found) > 0
	})
}
