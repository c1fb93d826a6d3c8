package python

import (
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
)

// Above finds the distributions that own files on disk, in the sites above them. Its zero value is ready.
type Above struct {
	sites map[string]*Index
}

// Owner returns the distribution that the file belongs to, or nil.
func (a *Above) Owner(path string) *Distribution {
	if a.sites == nil {
		a.sites = map[string]*Index{}
	}
	path = files.Abs(path)
	for _, dir := range files.Upward(filepath.Dir(path)) {
		if a.sites[dir] == nil {
			a.sites[dir] = &Index{Distributions: list.Filter(Installed(dir), (*Distribution).isRecorded)}
		}
		if d := a.sites[dir].Owner(files.Location{Path: filepath.ToSlash(path)}); d != nil {
			return d
		}
	}
	return nil
}

// isRecorded leaves out an editable distribution, and the .egg-info that a build puts into its project, which installs
// nothing.
func (d *Distribution) isRecorded() bool {
	return strings.HasSuffix(d.Metadata, ".dist-info") && len(d.Editable) == 0
}
