//go:build !unix

package files

import (
	"io/fs"
	"os"
	"time"
)

// Trusted reports whether the user or root owns a file. Where there are no Unix owners, it is taken to.
func Trusted(fs.FileInfo) bool { return true }

// IsOwnFolder reports whether path is a folder of the user's own. Here, every folder is.
func IsOwnFolder(path string) bool { return IsDir(path) }

// Writable reports whether the user may change a file or folder. Here, it is taken to.
func Writable(string) bool { return true }

// GiveToFolderOwner hands what root has made to the owner of its folder. Here there is no root.
func GiveToFolderOwner(string) {}

// CopyOwner gives f the owner and the group of another file. Here there are none.
func CopyOwner(*os.File, fs.FileInfo) {}

// Arrived returns when a file was last written.
func Arrived(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
