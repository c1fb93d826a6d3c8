package compiler

import (
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/record"
)

// Objects depend on the policy file through a link in their build folder. Where the stamps are renewed before the build,
// an edit that changes no plan must not start the shim, so an old file takes the link's place: an empty one for the time
// of an `archc run`, or one with the policy's path if the build system watches that.

func policyLinkIn(folder string) string { return filepath.Join(folder, record.Folder, "policy") }

// linkPolicy returns the link for a dependency file, if there is a policy file.
func (s *Shim) linkPolicy(folder string) (string, bool) {
	link := policyLinkIn(folder)
	isHeld := os.Getenv(UnpinnedVariable) != "" && files.Exists(link)
	return link, s.Policy.File != "" && (isHeld || s.FollowPolicyFile(folder) == nil)
}

// IgnorePolicyFile keeps the policy file's date from causing a rebuild in a folder, until FollowPolicyFile.
func IgnorePolicyFile(folder string) error {
	link := policyLinkIn(folder)
	if _, err := os.Readlink(link); err != nil {
		return nil //nolint:nilerr // it is ignored already
	}
	return writeOld(link, nil)
}

// FollowPolicyFile lets an edit of the policy file cause a rebuild in a folder that has stamps.
func (s *Shim) FollowPolicyFile(folder string) error {
	link := policyLinkIn(folder)
	if s.Policy.File == "" || !files.IsDir(filepath.Dir(link)) {
		return nil
	}
	target, errLink := os.Readlink(link)
	if errLink != nil {
		watched, _ := files.ReadRegular(link, 1<<12)
		target = string(watched)
	}
	if target == s.Policy.File {
		return nil
	}
	return files.Link(s.Policy.File, link)
}

// PolicyToWatch is for a build system that configures a folder again when a file changes. It renews the stamps as the
// folder's shim would, and returns the policy file to watch, or "".
func PolicyToWatch(folder, shim string) (string, error) {
	pins, err := pinsOf(files.Real(shim), folder)
	if err != nil {
		return "", err
	}
	p, _, err := loadPinned(pins, caller{})
	if err != nil || p.File == "" || strings.ContainsAny(p.File, unwritableInRules+"[]$#") {
		return "", err
	}
	s, err := New(p)
	if err != nil {
		return "", err
	}
	if _, err := record.MakeFolder(folder); err != nil {
		return "", err
	}
	if err := s.Restamp(folder); err != nil {
		return "", err
	}
	return p.File, writeOld(policyLinkIn(folder), []byte(p.File))
}
