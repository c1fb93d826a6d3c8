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

// CacheFolder, in archc's cache, has a folder for each policy's fingerprint. Each of those folders holds a
// FingerprintFile, and links to the policy's overlays.
const (
	CacheFolder     = "policies"
	FingerprintFile = "fingerprint"
)

// Caches returns the variables that keep other tools' caches from serving what another policy built.
//
// pip and uv get an Overlay. ccache and sccache, where a build puts them in front of the shim, hash a file that holds
// the fingerprint.
func Caches(fingerprint string, steps []plugins.Step) (variables []Variable, overlays []Overlay, err error) {
	base, err := files.Cache(CacheFolder)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Join(base, files.Key(fingerprint))
	fingerprintFile := filepath.Join(dir, FingerprintFile)
	if err := files.Write(fingerprintFile, []byte(fingerprint), 0o644); err != nil {
		return nil, nil, err
	}
	files.Touch(dir)
	for _, c := range plugins.AllVariables().Caches {
		users := os.Getenv(c.Variable)
		if users == "" {
			users = c.Find(steps)
		}
		if users != "" {
			o := Overlay{Cache: c, policyFolder: dir}.In(users)
			o.Join()
			overlays = append(overlays, o)
			variables = append(variables, Variable{Name: c.Variable, Value: o.Path()})
		}
	}
	for _, name := range []string{ccacheFiles, "SCCACHE_EXTRAFILES"} {
		// The file of an earlier `archc env` goes, and the user's files stay.
		users := list.Filter(hashedFiles(name), func(path string) bool { return !strings.HasPrefix(path, base) })
		variables = append(variables, Variable{Name: name, Value: strings.Join(append(users, fingerprintFile), ":")})
	}
	return variables, overlays, nil
}

const ccacheFiles = "CCACHE_EXTRAFILES"

// hashedFiles returns the files that a compiler cache hashes now. ccache's configuration may name some too.
func hashedFiles(variable string) []string {
	if launcher, err := ccache.Find("ccache"); err == nil && variable == ccacheFiles {
		return launcher.ExtraFiles(os.Getenv)
	}
	return filepath.SplitList(os.Getenv(variable))
}
