package edit

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"archc/internal/list"
)

// mostExtended is Linux's limit on an attribute, and on the list of their names.
const mostExtended = 64 << 10

var (
	acls = []string{"system.posix_acl_access", "system.posix_acl_default"}
	// checksums are the kernel's, of one file's own contents, so they are not copied.
	checksums = []string{"security.ima", "security.evm"}
)

func readExtended(f *os.File) (map[string][]byte, error) {
	fd := int(f.Fd())
	n, err := unix.Flistxattr(fd, nil)
	hasNone := n == 0 && err == nil
	if hasNone || errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	buffer := make([]byte, mostExtended)
	extended := map[string][]byte{}
	if n, err = unix.Flistxattr(fd, buffer); err != nil {
		return nil, &fs.PathError{Op: "list the attributes of", Path: f.Name(), Err: err}
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if name == "" || slices.Contains(checksums, name) {
			continue
		}
		if n, err = unix.Fgetxattr(fd, name, buffer); err != nil {
			return nil, &fs.PathError{Op: "read " + name + " of", Path: f.Name(), Err: err}
		}
		extended[name] = slices.Clone(buffer[:n])
	}
	return extended, nil
}

// writeExtended returns the names of the attributes that it may not set.
func writeExtended(f *os.File, extended map[string][]byte) (failed []string) {
	fd := int(f.Fd())
	present, _ := readExtended(f) // the attributes that any new file gets in its folder
	for _, name := range acls {
		if len(present[name]) > 0 && len(extended[name]) == 0 {
			_ = unix.Fremovexattr(fd, name)
		}
	}
	names := slices.Sorted(maps.Keys(extended))
	others := list.Filter(names, func(name string) bool { return !slices.Contains(acls, name) })
	for _, name := range slices.Concat(others, acls) { // an ACL may take away the right to set the others
		value, isWanted := extended[name]
		old, isPresent := present[name]
		isSet := isPresent && bytes.Equal(old, value)
		if isWanted && !isSet && unix.Fsetxattr(fd, name, value, 0) != nil {
			failed = append(failed, name)
		}
	}
	return failed
}

// isOwnedLike reports whether f has the owner and the group of another file.
func isOwnedLike(f *os.File, like fs.FileInfo) (hasOwner, hasGroup bool) {
	want := like.Sys().(*syscall.Stat_t)
	var got unix.Stat_t
	err := unix.Fstat(int(f.Fd()), &got)
	return err == nil && got.Uid == want.Uid, err == nil && got.Gid == want.Gid
}

// copyOwnerOfLink gives a link the owner and the group of another, if the user may.
func copyOwnerOfLink(link string, like fs.FileInfo) {
	want := like.Sys().(*syscall.Stat_t)
	_ = os.Lchown(link, int(want.Uid), int(want.Gid))
}
