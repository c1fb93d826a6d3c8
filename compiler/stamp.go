package compiler

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/archdb/files"
	"archc/archdb/list"
	"archc/compiler/internal/probe"
	"archc/compiler/nvcc"
)

// ninja and CMake rebuild when a file in an object's dependency file is newer than the object, and know
// nothing of policies. So each build folder has a stamp that holds the fingerprint of the policy and toolkit,
// and the shim adds it to every dependency file, with the policy file itself for builds outside `archc run`.

// StampFile is at the top of a build folder.
const StampFile = ".archc-stamp"

// Fingerprint changes exactly when the same line should compile to other code.
func (s *Shim) Fingerprint() string {
	return files.Key(s.Policy.Fingerprint(), s.Toolkit.Build) + "\n"
}

// BuildFolder returns the top of the ninja or CMake build that a folder is in.
func BuildFolder(dir string) (string, bool) {
	return list.Find(files.Upward(dir), probe.IsBuildFolder)
}

// Restamp makes the next build in a folder compile again what another policy or toolkit compiled.
func (s *Shim) Restamp(folder string) error {
	if stamp := filepath.Join(folder, StampFile); files.Exists(stamp) {
		return files.Write(stamp, []byte(s.Fingerprint()), 0o644)
	}
	return nil
}

// stamp adds the stamp and the policy file to a line's dependency files. It is an aid, so it never fails a build.
func (s *Shim) stamp(line *nvcc.Line) {
	folder, ok := BuildFolder(line.Dir)
	if !ok || line.DependencyFiles() == nil {
		return
	}
	stamp := filepath.Join(folder, StampFile)
	if s.writeStamp(stamp) != nil {
		return
	}
	var extra []string
	for _, path := range []string{stamp, s.Policy.File} {
		if path != "" && !strings.ContainsAny(path, "\\\n\r\t:;|*?<>\"'`&^=%") { // which dependency files have no way to write
			extra = append(extra, strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace(path))
		}
	}
	for _, path := range line.DependencyFiles() {
		rules, err := files.ReadRegular(path, 1<<30)
		if err != nil {
			continue
		}
		// CMake rebuilds what depends on a file that is gone. Make stops, unless the file has a rule.
		readByCMake := strings.Contains(path, "/CMakeFiles/")
		if extended := addDependencies(rules, extra, !readByCMake); !bytes.Equal(extended, rules) {
			_ = files.Overwrite(files.Real(path), bytes.NewReader(extended))
		}
	}
}

// writeStamp gives a folder's first stamp an old date, so that it causes no rebuild. A stamp that changes gets a new
// one, so that the objects from before the change are built again.
func (s *Shim) writeStamp(stamp string) error {
	date := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	if old, err := os.Stat(stamp); err == nil {
		if held, _ := os.ReadFile(stamp); string(held) == s.Fingerprint() {
			return nil
		}
		date = time.Now()
		if edited, err := os.Stat(s.Policy.File); err == nil && edited.ModTime().After(old.ModTime()) {
			date = edited.ModTime() // that edit rebuilds everything already
		}
	}
	if err := files.Write(stamp, []byte(s.Fingerprint()), 0o644); err != nil {
		return err
	}
	return os.Chtimes(stamp, date, date)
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
