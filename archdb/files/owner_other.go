//go:build !unix

package files

import "io/fs"

// Trusted reports whether the user or root owns a file. Where there are no Unix owners, it is taken to.
func Trusted(fs.FileInfo) bool { return true }

func writable(string) bool { return true }
