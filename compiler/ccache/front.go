package ccache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archc/compiler/nvcc"
)

// A ccache in front of the shim takes two sources for the same if nvcc -E gives the same text. But that is one
// architecture's pass: an edit in another's branch, or in the host's, would get the old object. So the shim adds
// evidence of everything else to its answer.

// IsQuestion reports whether a line is the nvcc -E of a ccache in front of the shim.
func IsQuestion(line *nvcc.Line) bool {
	return line.Preprocesses() && len(line.Sources()) == 1 && IsCalledBy("ccache")
}

// IsCalledBy reports whether this process's parent is a program of that name.
func IsCalledBy(program string) bool {
	parent, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", os.Getppid()))
	return filepath.Base(parent) == program
}

// DependencyLine turns ccache's question into the line that prints every file that the compile reads.
func DependencyLine(question *nvcc.Line) *nvcc.Line {
	return question.Without(nvcc.NoFatbin, nvcc.Output, nvcc.AlsoDepend, nvcc.DependencyFile).With("-M")
}

// AddEvidence appends to nvcc's answer to a question. The key stands for how the shim would compile the source, and the
// paths are the files that any pass reads or that set the policy.
func AddEvidence(question *nvcc.Line, key string, paths []string) error {
	path := question.Last(nvcc.Output)
	if path == "" {
		_, err := os.Stdout.WriteString(evidence(key, paths))
		return err
	}
	answer, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = answer.WriteString(evidence(key, paths))
	return errors.Join(err, answer.Close())
}

// evidence names each file with its hash, in the line markers from which ccache also learns what to watch.
func evidence(key string, paths []string) string {
	quoter := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var b strings.Builder
	fmt.Fprintf(&b, "\n/* archc %s */\n", strings.TrimSpace(key))
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			fmt.Fprintf(&b, "# 1 \"%s\"\n/* %x */\n", quoter.Replace(path), sha256.Sum256(content))
		}
	}
	return b.String()
}
