package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"archc/internal/files"
)

// A folder beside the journal lets a build's shims say each thing once. It has a file for each message so far, and a
// link to the stderr of `archc run`.
const (
	saidEnding = ".said"
	stderrLink = "stderr"
)

// ShareMessages makes a journal's folder of messages, and returns the function that removes the folder.
func ShareMessages(journal string) (remove func()) {
	dir := journal + saidEnding
	if os.Mkdir(dir, 0o700) != nil { // each shim then speaks for itself
		return func() {}
	}
	return func() { _ = os.RemoveAll(dir) }
}

// ShareStderr tells a journal's shims which of this process's files leads straight to the user.
func ShareStderr(journal string, stderr *os.File) {
	open := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), stderr.Fd())
	_ = files.Link(open, filepath.Join(journal+saidEnding, stderrLink))
}

func inSaid(name string) string { return filepath.Join(os.Getenv(JournalVariable)+saidEnding, name) }

// ClaimMessage reports whether no shim of this build has said a message yet, and notes that one now has.
func ClaimMessage(message string) bool {
	if os.Getenv(JournalVariable) == "" {
		return true
	}
	return !errors.Is(files.Create(inSaid(files.Key(message)), nil), fs.ErrExist)
}

// RunPrintsWarnings reports whether an `archc run` will print the warnings that the shims have not.
func RunPrintsWarnings() bool { return os.Getenv(JournalVariable) != "" && files.IsDir(inSaid("")) }

// SharesRunsStderr reports whether this process has the same stderr as `archc run`, so that no build tool can hide what
// it says.
func SharesRunsStderr() bool {
	theirs, errTheirs := os.Stat(inSaid(stderrLink))
	own, errOwn := os.Stderr.Stat()
	return errTheirs == nil && errOwn == nil && os.SameFile(theirs, own)
}
