package mirror

import (
	"bytes"
	"slices"
	"strings"

	"archc/internal/files"
)

const (
	maxDependencyFile = 1 << 30

	// unwritableInRules are the characters that a dependency file has no way to write.
	unwritableInRules = "\\\n\r\t:;|*?<>\"'`&^=%"
)

// extendDependencyFile gives a dependency file more prerequisites than nvcc wrote, as far as it can.
func extendDependencyFile(path string, more []string) {
	rules, err := files.ReadRegular(path, maxDependencyFile)
	if err != nil {
		return
	}
	var escaped []string
	for _, name := range more {
		if !strings.ContainsAny(name, unwritableInRules) {
			escaped = append(escaped, strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(name))
		}
	}
	// CMake rebuilds what depends on a file that is gone. Make stops, unless the file has a rule.
	needsEmptyRules := !strings.Contains(path, "/CMakeFiles/")
	_ = files.Overwrite(files.Real(path), bytes.NewReader(addDependencies(rules, escaped, needsEmptyRules)))
}

// addDependencies extends the first rule of a dependency file, and may give each new file an empty rule.
func addDependencies(rules []byte, paths []string, withEmptyRules bool) []byte {
	end := 0
	for line := range bytes.Lines(rules) {
		end += len(line)
		if !bytes.HasSuffix(line, []byte("\\\n")) {
			break
		}
	}
	firstRule := bytes.TrimRight(rules[:end], "\n")
	extra := " " + strings.Join(paths, " ")
	if len(paths) == 0 || !bytes.Contains(firstRule, []byte(":")) || bytes.HasSuffix(firstRule, []byte(extra)) {
		return rules
	}
	extended := slices.Concat(firstRule, []byte(" \\\n   "+extra+"\n"), rules[end:])
	if withEmptyRules {
		extended = append(extended, "\n"+strings.Join(paths, ":\n\n")+":\n"...)
	}
	return extended
}
