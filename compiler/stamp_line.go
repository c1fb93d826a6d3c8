package compiler

import (
	"encoding/json"
	"fmt"
	"io/fs"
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
	Plan    string   `json:"plan"` // the planKey that the output has to be made by

	// For as long as the output is known to be made by that plan: nvcc's dependency file, and the state of all in it.
	Dependencies string `json:"dependencies,omitempty"`
	State        string `json:"state,omitempty"`
}

const stampEnding = ".stamp"

func lineStampPath(folder string, line *nvcc.Line) string {
	within := strings.TrimPrefix(line.DependencyFiles()[0], folder)
	return filepath.Join(folder, record.Folder, files.Key(within)+stampEnding)
}

func lineStampsIn(folder string) []string {
	dir := filepath.Join(folder, record.Folder)
	names, _ := fs.Glob(os.DirFS(dir), "*"+stampEnding)
	return list.Map(names, func(name string) string { return filepath.Join(dir, name) })
}

func (l lineStamp) encode() []byte {
	data, _ := json.Marshal(l) // it is only strings
	return data
}

// planKey changes when a line would compile to other code.
func (s *Shim) planKey(line *nvcc.Line, exports rewrite.Exports) string {
	in := s.inputWith(line, exports)
	if rewrite.Splits(in) {
		return s.Fingerprint()
	}
	plan, err := rewrite.Make(in)
	if err != nil {
		return s.Fingerprint()
	}
	parts := []string{s.Toolkit.Build, string(s.Policy.Fast)}
	for _, p := range []*rewrite.Plan{plan, plan.Retry, plan.WithoutDefault} {
		if p == nil {
			continue
		}
		parts = append(parts, p.Line.Words()...)
		if len(p.Comparison.Added) > 0 {
			parts = append(parts, fmt.Sprintf("%+v", p.Comparison))
		}
	}
	return files.Key(parts...)
}

func (s *Shim) stampOf(line *nvcc.Line) lineStamp {
	return lineStamp{
		Dir: text.EscapeBytes(line.Dir), Words: list.Map(line.Words(), text.EscapeBytes),
		Exports: s.Exports.String(), Plan: s.planKey(line, s.Exports),
	}
}

func (s *Shim) writeLineStamp(path string, line *nvcc.Line) error {
	stamp := s.stampOf(line)
	if s.Policy.File != "" && line.Writes() && len(line.Outputs()) == 1 {
		if rules, err := files.ReadRegular(line.DependencyFiles()[0], maxDependencyFile); err == nil {
			stamp.Dependencies, stamp.State = text.EscapeBytes(string(rules)), stateOf(line, string(rules))
		}
	}
	return writeOld(path, stamp.encode())
}

// stateOf sums up the sizes and dates of a line's output and of all that it read. It is "" if one of them is not found.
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

// restampLine gives a stamp a new date if its line would now be planned otherwise.
func (s *Shim) restampLine(path string) error {
	var stamp lineStamp
	if readJSON(path, &stamp) != nil {
		return os.Remove(path) // which also causes a rebuild
	}
	world := nvcc.World{Dir: text.UnescapeBytes(stamp.Dir), Getenv: func(string) string { return "" }}
	line, err := nvcc.Parse(list.Map(stamp.Words, text.UnescapeBytes), world)
	if err != nil {
		return os.Remove(path)
	}
	plan := s.planKey(line, rewrite.ParseExports(stamp.Exports))
	if plan == stamp.Plan {
		return nil
	}
	stamp.Plan, stamp.Dependencies, stamp.State = plan, "", ""
	return files.Write(path, stamp.encode(), 0o644)
}

// keepsOutput serves a line that is only run again because the policy file was edited, in a way that leaves its plan as
// it was. The output then gets a new date, and stays.
func (s *Shim) keepsOutput(line *nvcc.Line) bool {
	if s.Policy.File == "" || !line.Writes() || len(line.Outputs()) != 1 || len(line.DependencyFiles()) != 1 {
		return false
	}
	folder, ok := BuildFolder(line.Dir)
	output := line.Outputs()[0]
	var last lineStamp
	if !ok || !isNewer(policyLinkIn(folder), output) || readJSON(lineStampPath(folder, line), &last) != nil {
		return false
	}
	now, rules := s.stampOf(line), text.UnescapeBytes(last.Dependencies)
	isSameLine := last.Dir == now.Dir && slices.Equal(last.Words, now.Words) && last.Plan == now.Plan
	if !isSameLine || last.State == "" || last.State != stateOf(line, rules) {
		return false
	}
	return os.WriteFile(line.DependencyFiles()[0], []byte(rules), 0o666) == nil && os.Chtimes(output, time.Time{}, time.Now()) == nil
}

func isNewer(path, than string) bool {
	info, err := os.Stat(path)
	other, errOther := os.Stat(than)
	return err == nil && errOther == nil && info.ModTime().After(other.ModTime())
}
