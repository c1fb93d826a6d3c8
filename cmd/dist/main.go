// Command dist makes a release in a folder: for amd64 and arm64 a static Linux binary, an archive and a wheel of
// it, their checksums, and the notices of what they include. The archives and the wheels also carry micromamba.
// The same commit and Go give the same bytes. Run it from the top of the repository.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"archc/internal/files"
	"archc/internal/release"
)

// platform is a CPU, as Go, Python and conda name it.
type platform struct {
	goarch, python, conda string
	clientSum             string // see clientVersion
}

var platforms = []platform{
	{"amd64", "x86_64", "linux-64", "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3"},
	{"arm64", "aarch64", "linux-aarch64", "9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7"},
}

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
		made, err := filesFor(p, readme, notices)
		if err != nil {
			return err
		}
		all = append(all, made...)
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

// filesFor makes a platform's binary, archive and wheel.
func filesFor(p platform, readme, notices []byte) ([]file, error) {
	program, err := build(p)
	if err != nil {
		return nil, err
	}
	client, clientNotices, err := fetchClient(p)
	if err != nil {
		return nil, err
	}
	notices = slices.Concat(notices, clientNotices)
	programs := []file{programFile("archc", program), programFile(release.Client, client)}
	name := fmt.Sprintf("archc-%s-linux-%s", release.Version, p.goarch)
	documents := []file{plainFile("README.md", readme), plainFile(noticesFile, notices)}
	archive, archiveErr := tarball(name, slices.Concat(programs, documents)...)
	forPip, wheelErr := wheel(p, programs, readme, notices)
	return []file{programFile(name, program), archive, forPip}, errors.Join(archiveErr, wheelErr)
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
