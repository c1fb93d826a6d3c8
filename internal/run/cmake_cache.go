package run

import (
	"path/filepath"
	"slices"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

var (
	cacheIsDeleted  = text.Pattern(`(?s)require your cache to be deleted.*`)
	changedCompiler = text.Pattern(`(?m)^\s*(CMAKE_\w+_COMPILER)= (.*?)\r?$`)
)

// checkCMakeCache fails if CMake has deleted its cache because it met the shim or a launcher where it knew another
// compiler. It then goes on without the options of its command line, and builds what the user did not ask for.
func (b *Build) checkCMakeCache() error {
	for _, m := range changedCompiler().FindAllStringSubmatch(cacheIsDeleted().FindString(string(b.output)), -1) {
		name, compiler := m[1], m[2]
		isArchcs := slices.ContainsFunc(b.env.OnPath, func(folder string) bool {
			return filepath.Dir(compiler) == folder || files.Exists(filepath.Join(folder, compiler))
		})
		if isArchcs {
			again := fix.Advise("run the command again, so that its own options count; or leave out -D%s", name)
			return again.Errorf("CMake has dropped this folder's options, because %s now leads to archc", compiler)
		}
	}
	return nil
}
