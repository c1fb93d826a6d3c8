package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	checkout = must(filepath.Abs("../.."))
	testdata = filepath.Join(checkout, "testdata")
	binDir   string // holds archc, and an nvidia-smi that sees no GPU
)

func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv("DEV_TOOLS") == "" {
		// Of a package that passes, `go test ./...` shows one line. With no test selected, that says "no tests to run".
		fmt.Println("These tests need nvcc and other tools. ./dev test installs those and runs them.")
		must(0, flag.Set("test.run", "^$"))
		must(0, flag.Set("test.bench", ""))
		m.Run()
		return
	}
	selectTier()

	binDir = must(os.MkdirTemp("", "archc-test-"))
	defer func() { _ = os.RemoveAll(binDir) }()
	must(0, os.Chmod(binDir, 0o755)) // some tests act as another user
	must(0, goCommand("build", "-o", binDir, "./cmd/archc"))
	must(0, os.WriteFile(filepath.Join(binDir, "nvidia-smi"), []byte("#!/bin/sh\nexit 9\n"), 0o755))
	m.Run()
}

// goCommand runs go at the top of the checkout.
func goCommand(args ...string) error {
	cmd := exec.Command("go", args...)
	cmd.Dir = checkout
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, said)
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
