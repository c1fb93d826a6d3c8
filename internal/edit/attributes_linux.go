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
	// checksums are the kernel's, of one file's own contents.
	checksums = []string{"security.ima", "security.evm"}
)

func readExtended(f *os.File) (map[string][]byte, error) {
	if n, err := unix.Flistxattr(int(f.Fd()), nil); n == 0 && err == nil || errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	buffer, extended := make([]byte, mostExtended), map[string][]byte{}
	n, err := unix.Flistxattr(int(f.Fd()), buffer)
	if err != nil {
		return nil, &fs.PathError{Op: "list the attributes of", Path: f.Name(), Err: err}
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if name == "" || slices.Contains(checksums, name) {
			continue
		}
		if n, err = unix.Fgetxattr(int(f.Fd()), name, buffer); err != nil {
			return nil, &fs.PathError{Op: "read " + name + " of", Path: f.Name(), Err: err}
		}
		extended[name] = slices.Clone(buffer[:n])
	}
	return extended, nil
}

// writeExtended returns the names of the attributes that it may not set.
func writeExtended(f *os.File, extended map[string][]byte) (failed []string) {
	present, _ := readExtended(f) // those that any new file gets in its folder
	for _, name := range acls {
		if present[name] != nil && extended[name] == nil {
			_ = unix.Fremovexattr(int(f.Fd()), name)
		}
	}
	names := slices.Sorted(maps.Keys(extended))
	others := list.Filter(names, func(name string) bool { return !slices.Contains(acls, name) })
	for _, name := range slices.Concat(others, acls) { // an ACL may take away the right to set the others
		value, isWanted := extended[name]
		old, isPresent := present[name]
		if isWanted && (!isPresent || !bytes.Equal(old, value)) && unix.Fsetxattr(int(f.Fd()), name, value, 0) != nil {
			failed = append(failed, name)
		}
	}
	return failed
}

// copyOwner goes as far as the user may, and reports how far that is.
func copyOwner(f *os.File, like fs.FileInfo) (hasOwner, hasGroup bool) {
	want := like.Sys().(*syscall.Stat_t)
	if f.Chown(int(want.Uid), int(want.Gid)) != nil {
		_ = f.Chown(-1, int(want.Gid))
	}
	var got unix.Stat_t
	err := unix.Fstat(int(f.Fd()), &got)
	return err == nil && got.Uid == want.Uid, err == nil && got.Gid == want.Gid
}

// copyOwnerOfLink goes as far as the user may.
func copyOwnerOfLink(link string, like fs.FileInfo) {
	want := like.Sys().(*syscall.Stat_t)
	_ = os.Lchown(link, int(want.Uid), int(want.Gid))
}
