package mirror

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// DirectRunPath returns a run path in which each folder of a mirror is replaced by the toolkit's own, so that what is
// linked with it needs nothing of archc's.
func DirectRunPath(runPath string) string {
	return strings.Join(list.Map(strings.Split(runPath, ":"), behindMirror), ":")
}

func behindMirror(folder string) string {
	m, isInMirror := around(filepath.Clean(folder))
	if !isInMirror {
		return folder
	}
	if within, _ := filepath.Rel(string(m), folder); within == "lib" || within == "lib64" {
		if toolkits, err := os.Readlink(m.path(librariesLink)); err == nil {
			return toolkits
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

// DirectRunPathsIn applies DirectRunPath to each run path that a line hands the linker.
func DirectRunPathsIn(args []string) []string {
	replace := func(folders string) string {
		if direct := DirectRunPath(folders); !unsafeInOption().MatchString(direct) {
			return direct
		}
		return folders
	}
	args = slices.Clone(args)
	awaitsFolders := false
	for i, arg := range args {
		start := 0
		if option := runPathOption().FindStringIndex(arg); len(option) > 0 {
			start = option[1]
			awaitsFolders = true
		}
		if awaitsFolders && strings.ContainsAny(arg[start:], "/$") {
			args[i] = arg[:start] + foldersInWord().ReplaceAllStringFunc(arg[start:], replace)
			awaitsFolders = false
		}
	}
	return args
}
