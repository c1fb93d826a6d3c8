package ccache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archc/compiler/nvcc"
)

// AskedByCcache reports whether a line is ccache's question about a source, with ccache in front of the shim.
func AskedByCcache(line *nvcc.Line) bool {
	return line.Preprocesses() && len(line.Sources()) == 1 && IsCalledBy("ccache")
}

// IsCalledBy reports whether this process's parent is a program of that name.
func IsCalledBy(program string) bool {
	parent, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", os.Getppid()))
	return filepath.Base(parent) == program
}

// Evidence is what to add to the answer. ccache takes two sources for the same if nvcc -E gives the same text,
// but that is one architecture's pass: an edit in another's branch, or the host's, would get the old object.
// So each file that any pass reads is named with its hash, in the line markers from which ccache also learns
// what to watch. The files that set the policy are named too.
func Evidence(fingerprint string, paths []string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n/* archc %s */\n", strings.TrimSpace(fingerprint))
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			fmt.Fprintf(&b, "# 1 \"%s\"\n/* %x */\n", strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path), sha256.Sum256(content))
		}
	}
	return b.String()
}
