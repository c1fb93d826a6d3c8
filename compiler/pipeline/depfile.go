package pipeline

import (
	"bytes"
	"os"
	"slices"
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

// rules makes the file as nvcc does: the union, in order, of the files of which a pass saw the first line. That
// takes in a file that only a #line names.
func (d Dependencies) rules(preprocessed []string) ([]byte, error) {
	paths, seen := []string{d.Source}, map[string]bool{d.Source: true}
	for _, name := range preprocessed {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			if !bytes.HasPrefix(line, []byte(`# 1 "`)) {
				continue
			}
			path, flags := lineMarker(string(line))
			isFile := path != "" && path[0] != '<' && !strings.HasSuffix(path, "//") // the last is the folder, under -g
			if isFile && !seen[path] && (!d.SkipSystem || !slices.Contains(flags, "3")) {
				seen[path], paths = true, append(paths, path)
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

// MarkedFile returns the file from which the lines after a line marker come, if a preprocessed line is one.
func MarkedFile(line []byte) (path string, isMarker bool) {
	if len(line) < 3 || line[0] != '#' || line[1] != ' ' || line[2] < '0' || line[2] > '9' {
		return "", false
	}
	path, _ = lineMarker(string(line))
	return path, true
}

// lineMarker reads `# 12 "path" 1 3`, where 3 means that it is a system header.
func lineMarker(line string) (path string, flags []string) {
	first, last := strings.IndexByte(line, '"'), strings.LastIndexByte(line, '"')
	if last-first < 2 {
		return "", nil
	}
	if path = line[first+1 : last]; strings.Contains(path, `\`) {
		path = escapeInMarker().ReplaceAllStringFunc(path, unescape)
	}
	return path, strings.Fields(line[last+1:])
}

// escapeInMarker matches what a preprocessor escapes. Every other byte stands for itself, UTF-8 or not.
var escapeInMarker = text.Pattern(`\\([0-3][0-7]{2}|[\\"nt])`)

func unescape(escape string) string {
	b, _, _, _ := strconv.UnquoteChar(escape, '"') // the pattern matches only what this reads
	return string([]byte{byte(b)})
}
