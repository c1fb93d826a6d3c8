// Command dist makes a release in a folder: for amd64 and arm64 a static Linux binary, an archive and a wheel of
// it, their checksums, and the notices of what they include.
// The same commit and Go give the same bytes. Run it from the top of the repository.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"archc/internal/files"
	"archc/internal/release"
)

// platform is a CPU, as Go and as Python name it.
type platform struct{ goarch, python string }

var platforms = []platform{{goarch: "amd64", python: "x86_64"}, {goarch: "arm64", python: "aarch64"}}

func (p platform) goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+p.goarch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	return cmd
}

// file is a file of a release, or in one of its archives.
type file struct {
	name string
	data []byte
	mode os.FileMode
}

func plainFile(name string, data []byte) file   { return file{name: name, data: data, mode: 0o644} }
func programFile(name string, data []byte) file { return file{name: name, data: data, mode: 0o755} }

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: dist FOLDER")
		os.Exit(2)
	}
	if err := writeRelease(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func writeRelease(folder string) error {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	notices, err := gatherNotices()
	if err != nil {
		return err
	}
	var all []file
	for _, p := range platforms {
		program, err := build(p)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("archc-%s-linux-%s", release.Version, p.goarch)
		archive, archiveErr := tarball(name,
			programFile("archc", program), plainFile("README.md", readme), plainFile(noticesFile, notices))
		forPip, wheelErr := wheel(p, program, readme, notices)
		if err := errors.Join(archiveErr, wheelErr); err != nil {
			return err
		}
		all = append(all, programFile(name, program), archive, forPip)
	}
	var sums []byte
	for _, f := range all {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	for _, f := range append(all, plainFile("SHA256SUMS", sums), plainFile(noticesFile, notices)) {
		path := filepath.Join(folder, f.name)
		if err := files.Write(path, f.data, f.mode); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func build(p platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "archc-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := p.goCommand("build", "-trimpath", "-ldflags=-s -w", "-o", dir, "./cmd/archc").Run(); err != nil {
		return nil, fmt.Errorf("building for %s: %w", p.goarch, err)
	}
	return os.ReadFile(filepath.Join(dir, "archc"))
}
