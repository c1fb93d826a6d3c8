package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
)

// Caches returns the variables that keep other tools' caches from serving what another policy built.
//
// pip and uv know a built wheel by its source alone, so each policy gets caches of its own; that also keeps a
// narrowed wheel from a later plain install. pip's downloads are still shared. ccache and sccache, where a
// build puts them in front of the shim, hash a file that holds the fingerprint.
func Caches(fingerprint string, getenv func(string) string) ([]Variable, error) {
	base, err := files.Cache("policies")
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(base, files.Key(fingerprint))
	stamp := filepath.Join(dir, "fingerprint")
	if err := files.Write(stamp, []byte(fingerprint), 0o644); err != nil {
		return nil, err
	}
	pip := filepath.Join(dir, "pip")
	if userCache, err := os.UserCacheDir(); err == nil && os.MkdirAll(pip, 0o755) == nil {
		if downloads := filepath.Join(cmp.Or(getenv("PIP_CACHE_DIR"), filepath.Join(userCache, "pip")), "http-v2"); files.IsDir(downloads) {
			_ = os.Symlink(files.Real(downloads), filepath.Join(pip, "http-v2")) // it may be there already
		}
	}
	variables := []Variable{{"PIP_CACHE_DIR", pip}, {"UV_CACHE_DIR", filepath.Join(dir, "uv")}}
	for _, name := range []string{"CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"} {
		list := slices.DeleteFunc(filepath.SplitList(getenv(name)), func(path string) bool { return strings.HasPrefix(path, base) })
		variables = append(variables, Variable{name, strings.Join(append(list, stamp), string(filepath.ListSeparator))})
	}
	return variables, nil
}
