package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// clientVersion is that of the micromamba which a release carries. Each platform has the checksum of its program.
const clientVersion = "2.9.0"

// fetchClient returns conda-forge's micromamba for a platform, and the licences of all that is in it.
func fetchClient(p platform) (program, notices []byte, err error) {
	dir, err := os.MkdirTemp("", "archc-dist-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	unpacked, err := unpackClient(p, dir)
	if err != nil {
		return nil, nil, fmt.Errorf("fetching micromamba %s for %s: %w", clientVersion, p.conda, err)
	}
	if program, err = os.ReadFile(filepath.Join(unpacked, "bin", "micromamba")); err != nil {
		return nil, nil, err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(program)); sum != p.clientSum {
		return nil, nil, fmt.Errorf("micromamba for %s has the checksum %s, and not %s", p.conda, sum, p.clientSum)
	}
	licences := os.DirFS(filepath.Join(unpacked, "info", "licenses"))
	err = fs.WalkDir(licences, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		terms, err := fs.ReadFile(licences, name)
		notices = fmt.Appendf(notices, "\n\n==== micromamba %s: %s ====\n\n%s", clientVersion, name, terms)
		return err
	})
	return program, notices, err
}

// unpackClient returns the package's own folder. The installed program would have its prefix written into it.
func unpackClient(p platform, dir string) (string, error) {
	conda, err := exec.Command("./dev", "install", "DEV_CONDA").Output()
	if err != nil {
		return "", errors.New("that takes micromamba, mamba or conda on PATH")
	}
	prefix := filepath.Join(dir, "prefix")
	cmd := exec.Command(string(bytes.TrimSpace(conda)), "create", "--yes", "--quiet", "--prefix", prefix, "--no-deps",
		"--override-channels", "--channel", "conda-forge", "micromamba="+clientVersion+"=0")
	cmd.Env = append(os.Environ(), "CONDA_SUBDIR="+p.conda, "CONDA_PKGS_DIRS="+filepath.Join(dir, "packages"))
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, said)
	}
	entry, err := os.ReadFile(filepath.Join(prefix, "conda-meta", "micromamba-"+clientVersion+"-0.json"))
	if err != nil {
		return "", err
	}
	var installed struct {
		Folder string `json:"extracted_package_dir"`
	}
	err = json.Unmarshal(entry, &installed)
	return installed.Folder, err
}
