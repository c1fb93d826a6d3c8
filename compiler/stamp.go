package compiler

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"archc/compiler/ccache"
	"archc/compiler/nvcc"
	"archc/compiler/rewrite"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/record"
)

// ninja and CMake compile again when a file in an object's dependency file is newer than the object, and know nothing
// of policies. So the shim adds two files to each dependency file:
//
//   - The line's stamp (stamp_line.go), which gets a new date when the line would be planned otherwise.
//   - A link to the policy file (stamp_policy.go), for builds in which nobody renews the stamps beforehand.
//
// The folder's own stamp says which policy and toolkit the lines' stamps were last held against.

// StampFile is at the top of a build folder.
const StampFile = ".archc-stamp"

// longAgo is the date of a stamp that is to cause no rebuild.
var longAgo = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// Fingerprint changes whenever some line may compile to other code.
func (s *Shim) Fingerprint() string {
	const generation = "2" // of the shim's decisions: raise it when what an earlier archc compiled must not be kept
	return files.Key(generation, s.Policy.Fingerprint(), s.Toolkit.Build) + "\n"
}

// BuildFolder returns the top of the ninja or CMake build that a folder is in.
func BuildFolder(dir string) (string, bool) {
	return list.Find(files.Upward(dir), rewrite.IsBuildFolder)
}

// BuildSettings returns the text of the files that say how a build folder is built.
func BuildSettings(folder string) string {
	var all strings.Builder
	for _, path := range rewrite.BuildFiles(folder) {
		content, _ := files.ReadRegular(path, 1<<28)
		all.Write(content)
	}
	return all.String()
}

// Restamp makes the next build in a folder compile again what this policy and toolkit would compile otherwise.
func (s *Shim) Restamp(folder string) error {
	path := filepath.Join(folder, StampFile)
	held, err := os.ReadFile(path)
	if err != nil || string(held) == s.Fingerprint() {
		return nil //nolint:nilerr // the shim has not compiled here
	}
	for _, stamp := range lineStampsIn(folder) {
		if err := s.restampLine(stamp); err != nil {
			return err
		}
	}
	return files.Write(path, []byte(s.Fingerprint()), 0o644)
}

// stamp adds the stamps to the dependency files of a line that has succeeded. It is an aid, so it never fails a build.
func (s *Shim) stamp(line *nvcc.Line) {
	folder, ok := BuildFolder(line.Dir)
	if !ok || line.DependencyFiles() == nil || line.Has(nvcc.DryRun) || s.openStamps(folder) != nil {
		return
	}
	// ccache brings the dependency file back without the shim, which then cannot renew the line's stamp.
	stamps := []string{filepath.Join(folder, StampFile)}
	if !ccache.IsCalledBy("ccache") {
		stamps[0] = lineStampPath(folder, line)
		if s.writeLineStamp(stamps[0], line) != nil {
			return
		}
	}
	if link, ok := s.linkPolicy(folder); ok {
		stamps = append(stamps, link)
	}
	for _, path := range line.DependencyFiles() {
		if rules, err := files.ReadRegular(path, maxDependencyFile); err == nil {
			_ = extendDependencies(path, rules, stamps...)
		}
	}
}

const maxDependencyFile = 1 << 30

// openStamps makes a folder ready for stamps, and renews those that another policy left.
func (s *Shim) openStamps(folder string) error {
	if _, err := record.MakeFolder(folder); err != nil {
		return err
	}
	path := filepath.Join(folder, StampFile)
	if files.Exists(path) {
		return s.Restamp(folder)
	}
	return writeOld(path, []byte(s.Fingerprint()))
}

// writeOld writes a stamp that causes no rebuild.
func writeOld(path string, content []byte) error {
	return cmp.Or(files.Write(path, content, 0o644), os.Chtimes(path, longAgo, longAgo))
}
