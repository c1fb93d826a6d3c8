package files

import "golang.org/x/sys/unix"

// RunsPrograms reports whether a folder's file system lets programs on it start.
func RunsPrograms(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) != nil || fs.Flags&unix.ST_NOEXEC == 0
}
