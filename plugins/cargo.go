package plugins

// This file is the plugin for Cargo, whose crates call nvcc from their build scripts.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// cargoSystem is the plugin.
var cargoSystem System = cargoPlugin{}

type cargoPlugin struct{ Defaults }

const (
	tool     = "cargo"
	manifest = "Cargo.toml"
)

var (
	cargoValued = []string{
		"-C", "-Z", "--config", "--color", "-p", "--package", "-F", "--features", "-j", "--jobs", "--bin", "--example", "--test", "--bench",
		"--profile", "--target", "--target-dir", "--manifest-path", "--message-format", "--exclude", "--root",
	}
	buildVerbs     = []string{"build", "b", "run", "r", "test", "t", "bench", "rustc"}
	checkVerbs     = []string{"check", "c", "clippy", "doc"} // they run build scripts, and link nothing
	cargoIdleVerbs = []string{"", "clean", "fetch", "update", "tree", "metadata", "new", "init", "add", "remove", "fmt", "vendor", "search", "version", "help"}
)

func (cargoPlugin) Recognise(c Command) (Step, bool) {
	if c.Program != tool {
		return Step{}, false
	}
	verb, c := ownArguments(c).Verb(cargoValued...)
	s := Step{Tool: tool}
	switch {
	case slices.Contains(buildVerbs, verb), slices.Contains(checkVerbs, verb):
		// deps holds a copy of each program, under a name for each set of options that it was ever built with.
		s.Makes, s.Folder, s.Skips = InFolder, profileFolder(c, verb), []string{"deps", "incremental"}
		s.MayBeIdle = slices.Contains(checkVerbs, verb)
	case verb == "install":
		home, _ := os.UserHomeDir()
		root := cmp.Or(c.Option("--root"), os.Getenv("CARGO_INSTALL_ROOT"), os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
		s.Makes, s.New = NewFiles, []string{filepath.Join(c.Abs(root), "bin")}
	case slices.Contains(cargoIdleVerbs, verb):
		s.Makes = Nothing
	}
	return s, true
}

// ownArguments drops a +toolchain, and what is for the program that cargo runs.
func ownArguments(c Command) Command {
	if end := slices.Index(c.Args, "--"); end >= 0 {
		c.Args = c.Args[:end]
	}
	c.Args = list.Filter(c.Args, func(arg string) bool { return !strings.HasPrefix(arg, "+") })
	return c
}

func profileFolder(c Command, verb string) string {
	profile := c.Option("--profile")
	switch {
	case c.Has("--release", "-r"), profile == "bench", profile == "" && verb == "bench":
		profile = "release"
	case profile == "", profile == "dev", profile == "test":
		profile = "debug"
	}
	target := filepath.Join(workspace(manifestFolder(c)), "target")
	if named := cmp.Or(c.Option("--target-dir"), os.Getenv("CARGO_TARGET_DIR")); named != "" {
		target = c.Abs(named)
	}
	return filepath.Join(target, cmp.Or(c.Option("--target"), os.Getenv("CARGO_BUILD_TARGET")), profile)
}

func manifestFolder(c Command) string {
	if path := c.Option("--manifest-path"); path != "" {
		return filepath.Dir(c.Abs(path))
	}
	dir, _ := list.Find(files.Upward(c.Dir), func(dir string) bool { return files.Exists(filepath.Join(dir, manifest)) })
	return cmp.Or(dir, c.Dir)
}

// workspace returns the folder of the workspace that a crate is in, or else the crate's own.
func workspace(crate string) string {
	dir, _ := list.Find(files.Upward(crate), func(dir string) bool {
		data, _ := files.ReadRegular(filepath.Join(dir, manifest), 1<<20)
		meta, _ := toml.Decode(string(data), &struct{}{})
		return meta.IsDefined("workspace")
	})
	return cmp.Or(dir, crate)
}

// scriptOutput matches the folder that cargo gives a crate's build script.
var scriptOutput = text.Pattern(`/build/([^/]+)-[0-9a-f]{16}/out/`)

// Redo cleans the crates whose build scripts made the stale files. Removing those files alone would break the tree, as
// cargo does not look whether they are still there.
func (cargoPlugin) Redo(s Step, stale []string) (Redo, bool) {
	var crates []string
	for _, path := range stale {
		if m := scriptOutput().FindStringSubmatch(path); m != nil {
			crates = append(crates, m[1])
		}
	}
	if s.Tool != tool || crates == nil {
		return Redo{}, false
	}
	c := ownArguments(Command{Args: s.Args[1:], Dir: s.Dir})
	clean := []string{tool, "clean", "--offline", "--manifest-path", filepath.Join(manifestFolder(c), manifest)}
	if profile := filepath.Base(s.Folder); profile != "debug" {
		clean = append(clean, "--profile", profile)
	}
	if triple := c.Option("--target"); triple != "" {
		clean = append(clean, "--target", triple)
	}
	if dir := c.Option("--target-dir"); dir != "" {
		clean = append(clean, "--target-dir", c.Abs(dir))
	}
	for _, crate := range list.Distinct(crates) {
		clean = append(clean, "-p", crate)
	}
	return Redo{Before: [][]string{clean}, TakesTargets: true}, true
}
