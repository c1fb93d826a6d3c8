package plugins

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

// pipCache puts the overlays among pip's built wheels, where `pip cache list` and `pip cache purge` find them.
var pipCache = Cache{
	Name: "pip", Variable: "PIP_CACHE_DIR", Option: "--cache-dir", Find: findPipCache,
	Under: "wheels", Shared: []string{"http", "http-v[0-9]*", "selfcheck"},
}

var cacheSetting = text.Pattern(`(?m)^(no[-_])?cache[-_]dir[ \t]*[=:][ \t]*(.*?)\s*$`)

// findPipCache reads pip's settings itself, since pip takes a third of a second to start.
func findPipCache(steps []Step) string {
	if named := os.Getenv("PIP_CACHE_DIR"); named != "" {
		return named
	}
	if os.Getenv("PIP_NO_CACHE_DIR") != "" {
		return ""
	}
	home, _ := os.UserHomeDir()
	userCache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	found := filepath.Join(userCache, "pip")
	for _, path := range settingsFiles(home, steps) {
		content, _ := files.ReadRegular(path, 1<<20)
		for _, setting := range cacheSetting().FindAllStringSubmatch(string(content), -1) {
			found = setting[2]
			if setting[1] != "" { // whatever its value
				found = ""
			}
		}
	}
	if inHome, ok := strings.CutPrefix(found, "~/"); ok {
		return filepath.Join(home, inHome)
	}
	return found
}

// settingsFiles lists pip's files of settings, of which a later one beats an earlier.
func settingsFiles(home string, steps []Step) []string {
	named := os.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	var paths []string
	for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		paths = append(paths, filepath.Join(dir, "pip", "pip.conf"))
	}
	paths = append(paths, "/etc/pip.conf")
	if !files.Exists(named) {
		config, _ := os.UserConfigDir()
		paths = append(paths, filepath.Join(home, ".pip", "pip.conf"), filepath.Join(config, "pip", "pip.conf"))
	}
	environment := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
	for _, s := range steps {
		if filepath.IsAbs(s.Python) {
			environment = filepath.Dir(filepath.Dir(s.Python))
		}
	}
	if environment != "" {
		paths = append(paths, filepath.Join(environment, "pip.conf"))
	}
	return append(paths, named)
}
