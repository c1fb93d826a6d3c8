package python

import (
	"os"
	"path/filepath"
	"slices"

	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/list"
)

// SitesUnder lists the sites that a folder has as a prefix, for any version of Python, by their real paths.
func SitesUnder(prefix string) (sites []string) {
	for _, pattern := range []string{"lib*/python*/*-packages", "local/lib/python*/*-packages"} {
		sites = append(sites, list.Map(glob(prefix, pattern), files.Real)...)
	}
	return list.Distinct(sites)
}

// SitesAround lists the sites that a path may stand for: its own, as a site or a prefix; those of the environments that
// it lies in or holds; and those of the .venv of a project that it lies in.
func SitesAround(path string) (sites []string) {
	if !files.IsDir(path) {
		if env, err := Find(path); err == nil && IsInterpreter(path) {
			sites = append(sites, list.Map(env.Sites, files.Real)...)
		}
		path = filepath.Dir(path)
	} else if sites = SitesUnder(path); len(glob(path, "*.dist-info")) > 0 {
		sites = append(sites, files.Real(path))
	}
	environments := list.Map(glob(path, "*/pyvenv.cfg"), filepath.Dir)
	for _, dir := range files.Upward(path) {
		environments = append(environments, dir, filepath.Join(dir, ".venv"))
	}
	for _, dir := range list.Filter(environments, IsEnvironment) {
		sites = append(sites, SitesUnder(dir)...)
	}
	return sites
}

// ManagedEnvironments lists the environments that tools keep in places of their own, and that a command may know by a
// name alone.
func ManagedEnvironments() []string {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	data := os.Getenv("XDG_DATA_HOME")
	if data == "" {
		data = filepath.Join(home, ".local/share")
	}
	stores := slices.Concat(
		within(data, "uv/tools", "pipx/venvs", "virtualenvs", "pdm/venvs"),
		within(home, ".virtualenvs", ".local/pipx/venvs"), within(cache, "pypoetry/virtualenvs"))
	all := conda.Environments()
	for _, store := range stores {
		all = append(all, glob(store, "*")...)
	}
	return all
}
