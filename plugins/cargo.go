package plugins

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

// cargoPlugin knows Cargo, whose crates call nvcc from their build scripts.
var cargoPlugin = plugin{program: "cargo", step: cargoStep, redo: cargoRedo}

const cargoManifest = "Cargo.toml"

// cargoValued are the options that take the next argument as their value.
var cargoValued = []string{
	"-C", "-Z", "--config", "--color", "-p", "--package", "-F", "--features", "-j", "--jobs", "--bin", "--example",
	"--test", "--bench", "--profile", "--target", "--target-dir", "--manifest-path", "--message-format", "--exclude",
	"--root",
}

func cargoStep(c command) Step {
	s := Step{Tool: "cargo"}
	verb, c := cargoOwnArguments(c).verb(cargoValued...)
	switch verb {
	case "check", "c", "clippy", "doc":
		s.MayBeIdle = true // these verbs run build scripts, and link nothing
		fallthrough
	case "build", "b", "run", "r", "test", "t", "bench", "rustc":
		s.Makes = InFolder
		s.Folder = cargoProfileFolder(c, verb)
		// deps holds a copy of each program, under a name for each set of options that it was ever built with.
		s.Skips = []string{"deps", "incremental"}
	case "install":
		home, _ := os.UserHomeDir()
		cargoHome := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
		root := cmp.Or(c.option("--root"), os.Getenv("CARGO_INSTALL_ROOT"), cargoHome)
		s.writesInto(filepath.Join(c.abs(root), "bin"))
	case "", "clean", "fetch", "update", "tree", "metadata", "new", "init", "add", "remove", "fmt", "vendor", "search",
		"version", "help":
		s.Makes = Nothing
	}
	return s
}

// cargoOwnArguments drops a +toolchain, and the arguments for the program that cargo runs.
func cargoOwnArguments(c command) command {
	if end := slices.Index(c.args, "--"); end >= 0 {
		c.args = c.args[:end]
	}
	c.args = list.Filter(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "+") })
	return c
}

// cargoProfileFolder returns the folder that a command builds in, such as target/release.
func cargoProfileFolder(c command, verb string) string {
	profile := c.option("--profile")
	switch {
	case c.has("--release", "-r"), cmp.Or(profile, verb) == "bench":
		profile = "release"
	case profile == "", profile == "dev", profile == "test":
		profile = "debug"
	}
	top := filepath.Join(cargoWorkspace(crateFolder(c)), "target")
	if named := cmp.Or(c.option("--target-dir"), os.Getenv("CARGO_TARGET_DIR")); named != "" {
		top = c.abs(named)
	}
	triple := cmp.Or(c.option("--target"), os.Getenv("CARGO_BUILD_TARGET"))
	return filepath.Join(top, triple, profile)
}

// crateFolder returns the folder of the manifest that a command reads.
func crateFolder(c command) string {
	if path := c.option("--manifest-path"); path != "" {
		return filepath.Dir(c.abs(path))
	}
	return list.FirstOr(foldersWith(cargoManifest, c.dir), c.dir)
}

// cargoWorkspace returns the folder of the workspace that a crate is in, or else the crate's own.
func cargoWorkspace(crate string) string {
	for _, dir := range files.Upward(crate) {
		meta, _ := toml.Decode(ReadText(filepath.Join(dir, cargoManifest)), &struct{}{})
		if meta.IsDefined("workspace") {
			return dir
		}
	}
	return crate
}

// crateOfOutput finds a crate's name in the path of the folder that cargo gives its build script.
var crateOfOutput = text.Pattern(`/build/([^/]+)-[0-9a-f]{16}/out/`)

// cargoRedo cleans the crates whose build scripts made the stale files. Removing those files alone would break the
// tree, as cargo does not look whether they are still there.
func cargoRedo(s Step, stale []string) (Redo, bool) {
	var crates []string
	for _, path := range stale {
		if crate := captured(crateOfOutput, path); crate != "" {
			crates = append(crates, crate)
		}
	}
	if s.Tool != "cargo" || len(crates) == 0 {
		return Redo{}, false
	}
	c := cargoOwnArguments(command{args: s.Args[1:], dir: s.Dir})
	clean := []string{"cargo", "clean", "--offline", "--manifest-path", filepath.Join(crateFolder(c), cargoManifest)}
	if profile := filepath.Base(s.Folder); profile != "debug" {
		clean = append(clean, "--profile", profile)
	}
	if triple := c.option("--target"); triple != "" {
		clean = append(clean, "--target", triple)
	}
	if dir := c.option("--target-dir"); dir != "" {
		clean = append(clean, "--target-dir", c.abs(dir))
	}
	for _, crate := range list.Distinct(crates) {
		clean = append(clean, "-p", crate)
	}
	return Redo{Before: [][]string{clean}, TakesTargets: true}, true
}
