package plugins

import (
	_ "embed"
	"os"
	"strings"

	"archc/compiler/mirror"
	"archc/internal/files"
	"archc/internal/fix"
)

//go:embed toolchain.cmake
var template string

// CMakeToolchain writes a mirror's toolchain file and returns its path. If chain is not empty, the file loads
// that one first.
func CMakeToolchain(m mirror.Mirror, chain string) (string, error) {
	if chain != "" {
		if _, err := files.ReadRegular(chain, 1<<24); err != nil {
			return "", fix.Advise("give --chain the path of your own toolchain file").
				Errorf("cannot read the toolchain file to load: %w", err)
		}
		chain = files.Abs(chain)
	}
	f := toolchainFile(m, chain)
	return f.Path, files.Write(f.Path, f.Content, 0o644)
}

func toolchainFile(m mirror.Mirror, chain string) File {
	name := "toolchain.cmake"
	if chain != "" {
		name = "toolchain-" + files.Key(chain) + ".cmake"
	}
	content := strings.NewReplacer("@HOME@", quote(string(m)), "@CHAIN@", quote(chain)).Replace(template)
	return File{Path: m.Own(name), Content: []byte(content)}
}

// toolchains returns those of archc's toolchain files in the stores that a folder loads or names.
func (c cmakeCache) toolchains() []File {
	var all []File
	for _, path := range []string{c["ARCHC_LOADED"], c[CMakeToolchainVariable]} {
		for _, m := range mirror.MentionedIn(path) {
			for _, chain := range []string{"", c["ARCHC_LOADED_CHAIN"]} {
				if f := toolchainFile(m, chain); f.Path == path {
					all = append(all, f)
				}
			}
		}
	}
	return all
}

// UsersCMakeToolchain returns the toolchain file that the environment names, unless that is one of archc's.
func UsersCMakeToolchain() string {
	path := os.Getenv(CMakeToolchainVariable)
	if _, isOurs := mirror.Of(path); isOurs {
		return ""
	}
	return path
}

// quote writes s as one argument in which CMake expands nothing.
func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`).Replace(s) + `"`
}
