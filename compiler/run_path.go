package compiler

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// LibrariesLink, in a mirror, leads to the toolkit's own folder of libraries.
const LibrariesLink = "archc/libraries"

// WithoutMirrors returns a run path in which each folder of a mirror is replaced by the toolkit's own, so that what is
// linked with it needs nothing of archc's.
func WithoutMirrors(runPath string) string {
	return strings.Join(list.Map(strings.Split(runPath, ":"), behindMirror), ":")
}

func behindMirror(folder string) string {
	if !filepath.IsAbs(folder) {
		return folder
	}
	hasPins := func(dir string) bool { return files.Exists(filepath.Join(dir, policy.PinsFile)) }
	mirror, isInMirror := list.Find(files.Upward(filepath.Clean(folder)), hasPins)
	if !isInMirror {
		return folder
	}
	if within, _ := filepath.Rel(mirror, folder); within == "lib" || within == "lib64" {
		if libraries, err := os.Readlink(filepath.Join(mirror, LibrariesLink)); err == nil {
			return libraries
		}
	}
	return files.Real(folder)
}

var (
	// runPathOption takes the folders that follow it, in the same word or after the next -Xlinker.
	runPathOption  = text.Pattern(`(^|[,= ])(--?rpath|-R)($|[,= ])`)
	foldersInWord  = text.Pattern(`/[^, "']*`)
	unsafeInOption = text.Pattern(`[^\w/.:+@$\\{}-]`) // nvcc hands the linker's options to a shell
)

// withoutMirrorsInRunPaths applies WithoutMirrors to what a line hands the linker.
func withoutMirrorsInRunPaths(args []string) []string {
	replace := func(folders string) string {
		if direct := WithoutMirrors(folders); !unsafeInOption().MatchString(direct) {
			return direct
		}
		return folders
	}
	args = slices.Clone(args)
	awaitsFolders := false
	for i, arg := range args {
		start := 0
		if option := runPathOption().FindStringIndex(arg); option != nil {
			start, awaitsFolders = option[1], true
		}
		if awaitsFolders && strings.ContainsAny(arg[start:], "/$") {
			args[i] = arg[:start] + foldersInWord().ReplaceAllStringFunc(arg[start:], replace)
			awaitsFolders = false
		}
	}
	return args
}
