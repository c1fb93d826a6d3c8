package plugins

import (
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
)

// uvCache shares all that uv downloads and unpacks. It builds in its git checkouts and among its source archives, and keeps
// environments by what they hold, so those stay apart.
var uvCache = Cache{
	Name: name, Variable: "UV_CACHE_DIR", Option: "--cache-dir", Find: findUVCache,
	Shared: []string{
		".lock", "archive-v*", "wheels-v*", "simple-v*", "flat-index-v*", "interpreter-v*", "python-v*", "binaries-v*",
		"git-v*/db", "git-v*/locks",
	},
	Archives: []string{"sdists-v*/pypi/*/*/revision.*", "sdists-v*/index/*/*/*/revision.*", "sdists-v*/url/*/revision.*"},
	Lasting:  []string{".lock", "archive-v*", "environments-v*"},
}

// findUVCache asks uv, whose settings may lie in any folder above the project.
func findUVCache(steps []Step) string {
	if named := os.Getenv("UV_CACHE_DIR"); named != "" {
		return named
	}
	program, dir := name, files.Abs(".")
	if s, ok := list.Find(steps, func(s Step) bool { return len(s.Args) > 0 && filepath.Base(s.Args[0]) == name }); ok {
		program, dir = s.Args[0], s.Dir
	}
	if answer, err := host.Ask(program, "cache", "dir", "--color=never", "--directory", dir); err == nil {
		if isTurnedOff := strings.HasPrefix(filepath.Base(answer), ".tmp"); isTurnedOff {
			return ""
		}
		return files.Join(dir, strings.TrimSuffix(answer, "\n"))
	}
	if userCache, err := os.UserCacheDir(); err == nil {
		return filepath.Join(userCache, name)
	}
	return ""
}
