package compiler

import (
	"bytes"
	"slices"
	"strings"

	"archc/internal/files"
)

// unwritableInRules are the characters that a dependency file has no way to write.
const unwritableInRules = "\\\n\r\t:;|*?<>\"'`&^=%"

// extendDependencies writes a dependency file with more prerequisites than nvcc's rules have.
func extendDependencies(path string, rules []byte, more ...string) error {
	var extra []string
	for _, name := range more {
		if !strings.ContainsAny(name, unwritableInRules) {
			extra = append(extra, strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(name))
		}
	}
	// CMake rebuilds what depends on a file that is gone. Make stops, unless the file has a rule.
	readByCMake := strings.Contains(path, "/CMakeFiles/")
	return files.Overwrite(files.Real(path), bytes.NewReader(addDependencies(rules, extra, !readByCMake)))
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
	first, extra := bytes.TrimRight(rules[:end], "\n"), " "+strings.Join(paths, " ")
	if paths == nil || !bytes.Contains(first, []byte(":")) || bytes.HasSuffix(first, []byte(extra)) {
		return rules
	}
	extended := slices.Concat(first, []byte(" \\\n   "+extra+"\n"), rules[end:])
	if withEmptyRules {
		extended = append(extended, "\n"+strings.Join(paths, ":\n\n")+":\n"...)
	}
	return extended
}
