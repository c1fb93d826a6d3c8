package mirror

import (
	"cmp"
	"io/fs"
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

// Stamps keeps build folders true to one policy and toolkit.
//
// ninja and CMake compile again when a file in an object's dependency file is newer than the object, and know nothing
// of policies. So the shim adds two files to each dependency file:
//
//   - The line's stamp (stamp_line.go), which gets a new date when the line would be planned otherwise.
//   - A link to the policy file (stamp_policy.go), for builds in which nobody renews the stamps beforehand.
//
// The folder's own stamp, StampFile, holds the fingerprint that the lines' stamps were last held against.
type Stamps struct {
	Fingerprint string // changes whenever some line may compile to other code
	PolicyFile  string // or ""

	// PlanKey changes when one line would compile to other code.
	PlanKey func(*nvcc.Line, rewrite.Exports) string
}

// StampFile is at the top of a build folder.
const StampFile = ".archc-stamp"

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

// Renew makes the next build in a folder compile again what this policy and toolkit would compile otherwise.
func (s Stamps) Renew(folder string) error {
	path := filepath.Join(folder, StampFile)
	held, err := os.ReadFile(path)
	if err != nil || string(held) == s.Fingerprint {
		return nil //nolint:nilerr // the shim has not compiled here
	}
	dir := filepath.Join(folder, record.Folder)
	names, _ := fs.Glob(os.DirFS(dir), "*"+stampEnding)
	for _, name := range names {
		if err := s.renewLine(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return files.Write(path, []byte(s.Fingerprint), 0o644)
}

// Add puts the stamps into the dependency files of a line that has succeeded. It is an aid, so it never fails a build.
func (s Stamps) Add(line *nvcc.Line, exports rewrite.Exports) {
	folder, ok := BuildFolder(line.Dir)
	if !ok || len(line.DependencyFiles()) == 0 || line.Has(nvcc.DryRun) || s.prepare(folder) != nil {
		return
	}
	// A ccache in front brings the dependency file back without the shim, which then cannot renew the line's stamp. So
	// such a line depends on the folder's stamp.
	stamp := filepath.Join(folder, StampFile)
	if !ccache.IsCalledBy("ccache") {
		stamp = lineStampPath(folder, line)
		if s.writeLineStamp(stamp, line, exports) != nil {
			return
		}
	}
	added := []string{stamp}
	if s.linksPolicy(folder) {
		added = append(added, policyLinkIn(folder))
	}
	for _, path := range line.DependencyFiles() {
		extendDependencyFile(path, added)
	}
}

// prepare makes a folder ready for stamps, and renews the stamps that another policy left.
func (s Stamps) prepare(folder string) error {
	if _, err := record.MakeFolder(folder); err != nil {
		return err
	}
	path := filepath.Join(folder, StampFile)
	if files.Exists(path) {
		return s.Renew(folder)
	}
	return writeOld(path, []byte(s.Fingerprint))
}

// writeOld writes a file with a date so long ago that it causes no rebuild.
func writeOld(path string, content []byte) error {
	longAgo := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	return cmp.Or(files.Write(path, content, 0o644), os.Chtimes(path, longAgo, longAgo))
}
