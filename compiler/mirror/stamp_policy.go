package mirror

import (
	"os"
	"path/filepath"
	"strings"

	"archc/internal/files"
	"archc/internal/record"
)

// policyLinkIn names the link through which a build folder's objects depend on the policy file.
//
// Where the stamps are renewed before the build, an edit that changes no plan must not start the shim. An old file then
// takes the link's place. It is empty for the time of an `archc run`, and holds the policy's path if the build system
// watches the policy itself.
func policyLinkIn(folder string) string { return filepath.Join(folder, record.Folder, "policy") }

// linksPolicy makes the link if need be, and reports whether a dependency file should name it.
func (s Stamps) linksPolicy(folder string) bool {
	if s.PolicyFile == "" {
		return false
	}
	isKeptByRun := os.Getenv(record.UnpinnedVariable) != "" && files.Exists(policyLinkIn(folder))
	return isKeptByRun || s.FollowPolicyFile(folder) == nil
}

// IgnorePolicyFile keeps the policy file's date from causing a rebuild in a folder, until FollowPolicyFile.
func IgnorePolicyFile(folder string) error {
	link := policyLinkIn(folder)
	if _, err := os.Readlink(link); err != nil {
		return nil //nolint:nilerr // it is ignored already
	}
	// The link has to go even if the policy file is empty, or writeOld would set the date of the user's file.
	if err := files.WriteFrom(link, strings.NewReader(""), 0o644); err != nil {
		return err
	}
	return writeOld(link, nil)
}

// FollowPolicyFile lets an edit of the policy file cause a rebuild in a folder that has stamps.
func (s Stamps) FollowPolicyFile(folder string) error {
	link := policyLinkIn(folder)
	if s.PolicyFile == "" || !files.IsDir(filepath.Dir(link)) {
		return nil
	}
	target, errLink := os.Readlink(link)
	if errLink != nil {
		watched, _ := files.ReadRegular(link, 1<<12)
		target = string(watched)
	}
	if target == s.PolicyFile {
		return nil
	}
	return files.Link(s.PolicyFile, link)
}

// CanWatch reports whether there is a policy file, with a path that a build system's own files can hold.
func CanWatch(policyFile string) bool {
	return policyFile != "" && !strings.ContainsAny(policyFile, unwritableInRules+"[]$#")
}

// LeavePolicyFileToBuild renews the stamps of a folder whose build system watches the policy file, and calls this
// again after each edit. The objects then no longer depend on the file themselves.
func (s Stamps) LeavePolicyFileToBuild(folder string) error {
	if _, err := record.MakeFolder(folder); err != nil {
		return err
	}
	if err := s.Renew(folder); err != nil {
		return err
	}
	return writeOld(policyLinkIn(folder), []byte(s.PolicyFile))
}
