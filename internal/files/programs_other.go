//go:build !linux

package files

// RunsPrograms reports whether a folder's file system lets programs on it start. Here, it is taken to.
func RunsPrograms(string) bool { return true }
