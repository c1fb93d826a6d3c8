package store

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// digestInName matches as few digits as the shortest digest has, MD5's, less those that a store may take for folders.
var digestInName = text.Pattern(`[0-9a-f]{28,}`)

// isNamedByDigest recognises a file of a store wherever that was put, as those of Git LFS, DVC, pnpm, Hugging Face and
// Bazel can be anywhere. It reads only a file whose name looks like a digest.
func isNamedByDigest(path string) bool {
	claimed := digestInName().FindString(filepath.Base(path))
	if claimed == "" {
		return false
	}
	r, closeFile, err := files.OpenRegular(path)
	if err != nil {
		return false
	}
	defer closeFile()
	asGitBlob := sha1.New()
	_, _ = fmt.Fprintf(asGitBlob, "blob %d\x00", r.Size())
	sums := []hash.Hash{md5.New(), sha1.New(), sha256.New(), sha512.New(), asGitBlob}
	all := list.Map(sums, func(sum hash.Hash) io.Writer { return sum })
	_, err = io.Copy(io.MultiWriter(all...), r)
	return err == nil && slices.ContainsFunc(sums, func(sum hash.Hash) bool {
		return strings.Contains(hex.EncodeToString(sum.Sum(nil)), claimed)
	})
}
