package project

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"archc/archdb/files"
	"archc/archdb/list"
	"archc/compiler/launcher"
	"archc/plugins"
	"archc/plugins/build"
)

// CacheFolder, in archc's cache, has a folder for each fingerprint. That holds FingerprintFile and other tools' caches.
const (
	CacheFolder     = "policies"
	FingerprintFile = "fingerprint"
)

// Caches returns the variables that keep other tools' caches from serving what another policy built.
//
// pip and uv know a built wheel by its source alone, so each policy gets caches of its own; that also keeps a
// narrowed wheel from a later plain install. pip's downloads are still shared. ccache and sccache, where a
// build puts them in front of the shim, hash a file that holds the fingerprint.
func Caches(fingerprint string, getenv func(string) string) ([]Variable, error) {
	base, err := files.Cache(CacheFolder)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(base, files.Key(fingerprint))
	stamp := filepath.Join(dir, FingerprintFile)
	if err := files.Write(stamp, []byte(fingerprint), 0o644); err != nil {
		return nil, err
	}
	files.Touch(dir)
	var variables []Variable
	for _, c := range plugins.Variables(nil).Caches {
		own := filepath.Join(dir, c.Name)
		shareDownloads(c, own, getenv)
		variables = append(variables, Variable{c.Variable, own})
	}
	for _, name := range []string{"CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"} {
		named := filepath.SplitList(getenv(name))
		if ccache, err := launcher.Find("ccache"); err == nil && name == "CCACHE_EXTRAFILES" {
			named = ccache.ExtraFiles(getenv)
		}
		users := list.Filter(named, func(path string) bool { return !strings.HasPrefix(path, base) })
		variables = append(variables, Variable{name, strings.Join(append(users, stamp), string(filepath.ListSeparator))})
	}
	return variables, nil
}

// shareDownloads links the downloads of a tool's usual cache into the policy's own.
func shareDownloads(c build.Cache, own string, getenv func(string) string) {
	userCache, err := os.UserCacheDir()
	if c.Downloads == "" || err != nil || os.MkdirAll(own, 0o755) != nil {
		return
	}
	usual := cmp.Or(getenv(c.Variable), filepath.Join(userCache, c.Name))
	if downloads := filepath.Join(usual, c.Downloads); files.IsDir(downloads) {
		_ = os.Symlink(files.Real(downloads), filepath.Join(own, c.Downloads)) // it may be there already
	}
}
