package projects

import (
	"os"
	"path/filepath"
	"strings"

	"archc/compiler/ccache"
	"archc/internal/files"
	"archc/internal/list"
	"archc/plugins"
)

// CacheFolder, in archc's cache, has a folder for each fingerprint. That holds FingerprintFile and links to its overlays.
const (
	CacheFolder     = "policies"
	FingerprintFile = "fingerprint"
)

func allCaches() []plugins.Cache { return plugins.VariablesOf(nil).Caches }

// Caches returns the variables that keep other tools' caches from serving what another policy built.
//
// pip and uv get an Overlay. ccache and sccache, where a build puts them in front of the shim, hash a file that holds
// the fingerprint.
func Caches(fingerprint string, steps []plugins.Step) ([]Variable, []Overlay, error) {
	base, err := files.Cache(CacheFolder)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Join(base, files.Key(fingerprint))
	stamp := filepath.Join(dir, FingerprintFile)
	if err := files.Write(stamp, []byte(fingerprint), 0o644); err != nil {
		return nil, nil, err
	}
	files.Touch(dir)
	var variables []Variable
	var overlays []Overlay
	for _, c := range allCaches() {
		if users := c.Find(steps); users != "" {
			o := Overlay{Cache: c, policy: dir}.In(users)
			o.Join()
			overlays, variables = append(overlays, o), append(variables, Variable{c.Variable, o.Path()})
		}
	}
	for _, name := range []string{"CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"} {
		named := filepath.SplitList(os.Getenv(name))
		if ccache, err := ccache.Find("ccache"); err == nil && name == "CCACHE_EXTRAFILES" {
			named = ccache.ExtraFiles(os.Getenv)
		}
		users := list.Filter(named, func(path string) bool { return !strings.HasPrefix(path, base) })
		variables = append(variables, Variable{name, strings.Join(append(users, stamp), string(filepath.ListSeparator))})
	}
	return variables, overlays, nil
}
