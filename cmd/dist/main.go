// Command dist makes a release in a folder: for amd64 and arm64 a static Linux binary, an archive and a wheel of
// it, their checksums, and the notices of what they include.
// The same commit and Go give the same bytes. Run it from the top of the repository.
package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"archc/internal/files"
	"archc/internal/release"
)

// platform is a CPU, as Go and as Python name it.
type platform struct{ goarch, python string }

var platforms = []platform{{"amd64", "x86_64"}, {"arm64", "aarch64"}}

func (p platform) goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+p.goarch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	return cmd
}

// member is a file of a release, or in one of its archives.
type member struct {
	name string
	data []byte
	mode os.FileMode
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: dist FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func write(folder string) error {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	terms, err := notices(platforms)
	if err != nil {
		return err
	}
	var all []member
	for _, p := range platforms {
		program, err := build(p)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("archc-%s-linux-%s", release.Version, p.goarch)
		packed, err := tarball(member{name + "/archc", program, 0o755}, member{name + "/README.md", readme, 0o644}, member{name + "/" + noticesFile, terms, 0o644})
		if err != nil {
			return err
		}
		forPip, err := wheel(p, program, readme, terms)
		if err != nil {
			return err
		}
		all = append(all, member{name, program, 0o755}, member{name + ".tar.gz", packed, 0o644}, forPip)
	}
	var sums []byte
	for _, m := range all {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(m.data), m.name)
	}
	for _, m := range append(all, member{"SHA256SUMS", sums, 0o644}, member{noticesFile, terms, 0o644}) {
		path := filepath.Join(folder, m.name)
		if err := files.Write(path, m.data, m.mode); err != nil {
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
