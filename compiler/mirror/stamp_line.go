package mirror

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
	"archc/internal/text"
)

// lineStamp holds a line that has been compiled, so that it can be planned again under another policy. Its text is
// stored with text.EscapeBytes.
type lineStamp struct {
	Dir     string   `json:"dir"`
	Words   []string `json:"words"`
	Exports string   `json:"exports,omitempty"`
	Plan    string   `json:"plan"` // the PlanKey that the output has to be made by

	// Dependencies is nvcc's dependency file, and State sums up the files in it. Both are kept only for as long as the
	// output is known to be made by Plan.
	Dependencies string `json:"dependencies,omitempty"`
	State        string `json:"state,omitempty"`
}

const stampEnding = ".stamp"

func lineStampPath(folder string, line *nvcc.Line) string {
	within := strings.TrimPrefix(line.DependencyFiles()[0], folder)
	return filepath.Join(folder, record.Folder, files.Key(within)+stampEnding)
}

func (l lineStamp) encode() []byte {
	data, _ := json.Marshal(l) // it is only strings
	return data
}

func readLineStamp(path string) (stamp lineStamp, err error) {
	data, _ := os.ReadFile(path) // no data is no JSON either
	err = json.Unmarshal(data, &stamp)
	return stamp, err
}

func (s Stamps) stampOf(line *nvcc.Line, exports rewrite.Exports) lineStamp {
	return lineStamp{
		Dir: text.EscapeBytes(line.Dir), Words: list.Map(line.Words(), text.EscapeBytes),
		Exports: exports.String(), Plan: s.PlanKey(line, exports),
	}
}

// mayKeepOutput reports whether KeepOutput could ever serve a line.
func (s Stamps) mayKeepOutput(line *nvcc.Line) bool {
	return s.PolicyFile != "" && line.Writes() && len(line.Outputs()) == 1 && len(line.DependencyFiles()) == 1
}

func (s Stamps) writeLineStamp(path string, line *nvcc.Line, exports rewrite.Exports) error {
	stamp := s.stampOf(line, exports)
	if s.mayKeepOutput(line) {
		if rules, err := files.ReadRegular(line.DependencyFiles()[0], maxDependencyFile); err == nil {
			stamp.Dependencies = text.EscapeBytes(string(rules))
			stamp.State = stateOf(line, string(rules))
		}
	}
	return writeOld(path, stamp.encode())
}

// stateOf sums up the sizes and dates of a line's output and of all that it read. It is "" if a file is not found.
func stateOf(line *nvcc.Line, rules string) string {
	var parts []string
	for _, path := range slices.Concat(line.Outputs(), line.Sources(), nvcc.Prerequisites(rules)) {
		info, err := os.Stat(line.Abs(path))
		if err != nil {
			return ""
		}
		parts = append(parts, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	}
	return files.Key(parts...)
}

// renewLine gives a stamp a new date if its line would now be planned otherwise. It removes a stamp that it cannot
// read, which also causes a rebuild.
func (s Stamps) renewLine(path string) error {
	stamp, errRead := readLineStamp(path)
	world := nvcc.World{Dir: text.UnescapeBytes(stamp.Dir), Getenv: func(string) string { return "" }}
	line, errParse := nvcc.Parse(list.Map(stamp.Words, text.UnescapeBytes), world)
	if errRead != nil || errParse != nil {
		return os.Remove(path)
	}
	plan := s.PlanKey(line, rewrite.ParseExports(stamp.Exports))
	if plan == stamp.Plan {
		return nil
	}
	renewed := lineStamp{Dir: stamp.Dir, Words: stamp.Words, Exports: stamp.Exports, Plan: plan}
	return files.Write(path, renewed.encode(), 0o644)
}

// KeepOutput serves a line that is only run again because the policy file was edited, in a way that leaves the line's
// plan as it was. The output then stays, with a new date. It reports false for a line that has to be compiled.
func (s Stamps) KeepOutput(line *nvcc.Line, exports rewrite.Exports) bool {
	if !s.mayKeepOutput(line) {
		return false
	}
	output := line.Outputs()[0]
	folder, ok := BuildFolder(line.Dir)
	if !ok || !isNewer(policyLinkIn(folder), output) {
		return false
	}
	last, err := readLineStamp(lineStampPath(folder, line))
	if err != nil || last.State == "" {
		return false
	}
	now := s.stampOf(line, exports)
	rules := text.UnescapeBytes(last.Dependencies)
	isSameLine := last.Dir == now.Dir && slices.Equal(last.Words, now.Words) && last.Plan == now.Plan
	if !isSameLine || last.State != stateOf(line, rules) {
		return false
	}
	if os.WriteFile(line.DependencyFiles()[0], []byte(rules), 0o666) != nil {
		return false
	}
	return os.Chtimes(output, time.Time{}, time.Now()) == nil
}

func isNewer(path, than string) bool {
	info, err := os.Stat(path)
	other, errOther := os.Stat(than)
	return err == nil && errOther == nil && info.ModTime().After(other.ModTime())
}
