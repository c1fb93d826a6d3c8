package pipeline

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"archc/internal/text"
)

// Dependencies says how nvcc would write the dependency file.
type Dependencies struct {
	Source, Target string
	SkipSystem     bool // -MMD
	Phony          bool // -MP
}

// rules makes the dependency file as nvcc does: the union, in order, of the files of which a pass saw the first line.
// The union takes in a file that only a #line names.
func (d Dependencies) rules(preprocessed []string) ([]byte, error) {
	paths := []string{d.Source}
	seen := map[string]bool{d.Source: true}
	for _, name := range preprocessed {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			if path := d.fileStartedBy(line); path != "" && !seen[path] {
				seen[path] = true
				paths = append(paths, path)
			}
		}
	}
	for i := range paths {
		paths[i] = strings.ReplaceAll(paths[i], " ", `\ `)
	}
	rules := d.Target + " : " + strings.Join(paths, " \\\n    ") + "\n"
	if d.Phony && len(paths) > 1 {
		rules += "\n" + strings.Join(paths[1:], ":\n\n") + ":\n"
	}
	return []byte(rules), nil
}

// fileStartedBy returns the dependency whose first line a preprocessed line marks, or "".
func (d Dependencies) fileStartedBy(line []byte) string {
	if !bytes.HasPrefix(line, []byte(`# 1 "`)) {
		return ""
	}
	path, isSystem := lineMarker(string(line))
	switch {
	case strings.HasPrefix(path, "<"): // as in <built-in>
	case strings.HasSuffix(path, "//"): // the working folder, under -g
	case isSystem && d.SkipSystem:
	default:
		return path
	}
	return ""
}

// MarkedFile reports whether a preprocessed line is a line marker, and returns the file that the next lines come from.
func MarkedFile(line []byte) (path string, isMarker bool) {
	if len(line) < 3 || line[0] != '#' || line[1] != ' ' || line[2] < '0' || line[2] > '9' {
		return "", false
	}
	path, _ = lineMarker(string(line))
	return path, true
}

// lineMarker reads `# 12 "path" 1 3`, where 3 means that it is a system header.
func lineMarker(line string) (path string, isSystem bool) {
	first, last := strings.IndexByte(line, '"'), strings.LastIndexByte(line, '"')
	if last-first < 2 {
		return "", false
	}
	path = line[first+1 : last]
	if strings.Contains(path, `\`) {
		path = escapeInMarker().ReplaceAllStringFunc(path, unescape)
	}
	return path, strings.Contains(line[last:], " 3")
}

// escapeInMarker matches what a preprocessor escapes. Every other byte stands for itself, UTF-8 or not.
var escapeInMarker = text.Pattern(`\\([0-3][0-7]{2}|[\\"nt])`)

func unescape(escape string) string {
	b, _, _, _ := strconv.UnquoteChar(escape, '"') // escapeInMarker matches only what UnquoteChar reads
	return string([]byte{byte(b)})
}
