//go:build unix

package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Trusted reports whether the user or root owns a file.
func Trusted(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return false
	}
	return st.Uid == 0 || int(st.Uid) == os.Getuid()
}

// IsOwnFolder reports whether path is a folder of the user's own, and no link to one.
func IsOwnFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

// GiveToFolderOwner hands what root has made in another user's folder to that user, who could otherwise neither build
// there again nor remove the folder.
func GiveToFolderOwner(path string) {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil || os.Getuid() != 0 {
		return
	}
	if st, ok := folder.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(path, int(st.Uid), int(st.Gid)) // some file systems have no owners
	}
}

// Writable reports whether the user may change a file or folder.
func Writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// CopyOwner gives f the owner and the group of another file, or the group alone, as far as the user may.
func CopyOwner(f *os.File, like fs.FileInfo) {
	if st, ok := like.Sys().(*syscall.Stat_t); ok && f.Chown(int(st.Uid), int(st.Gid)) != nil {
		_ = f.Chown(-1, int(st.Gid))
	}
}

// Arrived returns when a file was last written, or copied or moved to its place, whatever time it was given then.
func Arrived(path string) (time.Time, error) {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	return time.Unix(st.Ctim.Unix()), err
}
