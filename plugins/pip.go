package plugins

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/python"
	"archc/internal/text"
)

// pipPlugin knows pip, also as pip3 or pip3.12.
var pipPlugin = plugin{
	program: "pip[0-9.]*",
	step:    pipStep,
	variables: Variables{
		NoBinary: []List{{Variable: "PIP_NO_BINARY", Separator: ","}},
		Caches: []Cache{{
			Name:     "pip",
			Variable: "PIP_CACHE_DIR",
			Option:   "--cache-dir",
			Find:     findPipCache,
			Under:    "wheels", // where `pip cache list` and `pip cache purge` find the overlays
			Shared:   []string{"http", "http-v[0-9]*", "selfcheck"},
		}},
	},
}

func pipStep(c command) Step {
	s := installerStep("pip", c)
	if s.Python == "" && c.python == "" {
		s.Python, _ = python.OfScript(c.path)
	}
	return s
}

// pipCacheSetting matches `cache-dir = FOLDER`, and `no-cache-dir = VALUE`.
var pipCacheSetting = text.Pattern(`(?m)^(no[-_])?cache[-_]dir[ \t]*[=:][ \t]*(.*?)\s*$`)

// findPipCache reads pip's settings itself, since pip takes a third of a second to start.
func findPipCache(steps []Step) string {
	userCache, err := os.UserCacheDir()
	if err != nil || os.Getenv("PIP_NO_CACHE_DIR") != "" {
		return ""
	}
	home, _ := os.UserHomeDir()
	folder := filepath.Join(userCache, "pip")
	for _, path := range pipSettingsFiles(home, steps) {
		for _, setting := range pipCacheSetting().FindAllStringSubmatch(ReadText(path), -1) {
			folder = setting[2]
			if setting[1] != "" { // no-cache-dir turns the cache off, whatever its value
				folder = ""
			}
		}
	}
	if inHome, ok := strings.CutPrefix(folder, "~/"); ok {
		return filepath.Join(home, inHome)
	}
	return folder
}

// pipSettingsFiles lists pip's files of settings. A later file beats an earlier one.
func pipSettingsFiles(home string, steps []Step) []string {
	named := os.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	var paths []string
	for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		paths = append(paths, filepath.Join(dir, "pip/pip.conf"))
	}
	paths = append(paths, "/etc/pip.conf")
	if !files.Exists(named) {
		config, _ := os.UserConfigDir()
		paths = append(paths, filepath.Join(home, ".pip/pip.conf"), filepath.Join(config, "pip/pip.conf"))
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
