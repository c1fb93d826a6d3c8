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
var toolchainTemplate string

// CMakeToolchain writes a mirror's toolchain file, which puts the shim into a CMake build, and returns its path.
// If chain is not empty, it names a toolchain file that archc's loads first.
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

// UsersCMakeToolchain returns the toolchain file that the environment names, unless archc wrote that file.
func UsersCMakeToolchain() string {
	path := os.Getenv(cmakeToolchainVariable)
	if _, isInMirror := mirror.Of(path); isInMirror {
		return ""
	}
	return path
}

func toolchainFile(m mirror.Mirror, chain string) File {
	name := "toolchain.cmake"
	if chain != "" {
		name = "toolchain-" + files.Key(chain) + ".cmake"
	}
	blanks := strings.NewReplacer("@HOME@", cmakeQuote(string(m)), "@CHAIN@", cmakeQuote(chain))
	return File{Path: m.Own(name), Content: []byte(blanks.Replace(toolchainTemplate))}
}

// loadedToolchains returns archc's toolchain files that a build folder loads or names, given the folder's cache.
func loadedToolchains(cache map[string]string) []File {
	var all []File
	for _, path := range []string{cache["ARCHC_LOADED"], cache[cmakeToolchainVariable]} {
		for _, m := range mirror.MentionedIn(path) {
			for _, chain := range []string{"", cache["ARCHC_LOADED_CHAIN"]} {
				if f := toolchainFile(m, chain); f.Path == path {
					all = append(all, f)
				}
			}
		}
	}
	return all
}

// cmakeQuote writes s as one argument in which CMake expands nothing.
func cmakeQuote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`).Replace(s) + `"`
}
