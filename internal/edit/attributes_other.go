//go:build !linux

package edit

import (
	"io/fs"
	"os"
)

// Files are edited only on Linux.

func readExtended(*os.File) (map[string][]byte, error)            { return nil, nil }
func writeExtended(*os.File, map[string][]byte) []string          { return nil }
func isOwnedLike(*os.File, fs.FileInfo) (hasOwner, hasGroup bool) { return false, false }
func copyOwnerOfLink(string, fs.FileInfo)                         {}
