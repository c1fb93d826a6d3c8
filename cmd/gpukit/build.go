package main

// This file builds the GPU kit in a folder. Run it from the top of the repository, through ./dev.

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"archc/internal/files"
	"archc/internal/text"
)

func makeKit() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: make FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "gpu-kit:", err)
		os.Exit(1)
	}
	fmt.Printf("Copy %s to a Linux machine with a GPU, and run its ./check.\n", os.Args[1])
}

// write builds beside the folder, and replaces that only at the end, and only if it is an earlier kit.
func write(folder string) error {
	folder, _ = filepath.Abs(folder)
	if entries, _ := os.ReadDir(folder); len(entries) > 0 && !files.Exists(filepath.Join(folder, Probes()[0].File())) {
		return fmt.Errorf("%s holds something else; name a new folder", folder)
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), ".gpu-kit-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	k := kit(filepath.Join(work, "kit"))
	if err := cmp.Or(k.addPrograms(), k.addRuntimes()); err != nil {
		return err
	}
	var builds errgroup.Group
	builds.SetLimit(runtime.NumCPU())
	for _, ops := range AllOps {
		builds.Go(func() error { return k.addOps(ops, filepath.Join(work, "cache")) })
	}
	for _, p := range Probes() {
		builds.Go(func() error { return k.addProbe(p) })
	}
	if err := builds.Wait(); err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(folder), os.Rename(string(k), folder))
}

// kit is the folder being filled.
type kit string

// path returns where a file goes, and makes its folder; if that fails, so does what writes the file.
func (k kit) path(name string) string {
	path := filepath.Join(string(k), name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	return path
}

func runTool(env []string, args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func in(toolkit Toolkit, path string) string {
	return filepath.Join(os.Getenv(string(toolkit)), path)
}

func (k kit) addPrograms() error {
	for name, source := range map[string]string{"archc": "./cmd/archc", "check": "./cmd/gpukit"} {
		if err := runTool([]string{"CGO_ENABLED=0"}, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", k.path(name), source); err != nil {
			return err
		}
	}
	return runTool(nil, in(Usual, "bin/gcc"), "testdata/gpu-kit/launch.c", "-ldl", "-o", k.path("launch"))
}

// addRuntimes copies the CUDA runtime once for each major. Linked into every probe, it would make the kit 70 MB.
func (k kit) addRuntimes() error {
	for toolkit, name := range map[Toolkit]string{Usual: "libcudart.so.12", Newest: "libcudart.so.13"} {
		library, err := os.ReadFile(in(toolkit, "targets/x86_64-linux/lib/"+name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(k.path("lib/"+name), library, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// portable are nvcc's flags for a file that needs only the C library, and the runtime that check puts on the path.
func portable(toolkit Toolkit) []string {
	return []string{"-ccbin", in(toolkit, "bin/g++"), "-cudart=shared", "-Wno-deprecated-gpu-targets", "-Xcompiler=-fPIC,-static-libstdc++,-static-libgcc", "-Xlinker=--as-needed,--gc-sections,-s"}
}

func (k kit) addProbe(p Probe) error {
	nvcc := in(p.Built, "bin/nvcc")
	err := runTool(nil, slices.Concat([]string{nvcc, "-shared", "testdata/gpu-kit/probe.cu", "-o", k.path(p.File())}, portable(p.Built), p.Flags)...)
	for _, edit := range p.Edits {
		if err == nil {
			err = runTool([]string{"ARCHC_POLICY=/dev/null", "ARCHC_NVCC=" + nvcc}, slices.Concat([]string{k.path("archc")}, edit, []string{"--in-place", k.path(p.File())})...)
		}
	}
	return err
}

func (k kit) addOps(ops Ops, cache string) error {
	const project = "testdata/visionops/"
	nvcc := in(Usual, "bin/nvcc")
	compiler := []string{nvcc}
	if ops.ThroughArchc {
		compiler = []string{k.path("archc"), "nvcc"}
	}
	env := []string{"ARCHC_POLICY=/dev/null", "ARCHC_NVCC=" + nvcc, "XDG_CACHE_HOME=" + cache, "ARCHC_TARGETS=" + text.List(Usual.Architectures())}
	sources, _ := filepath.Glob(project + "csrc/*.cu")
	library := []string{"-shared", "-gencode=arch=compute_86,code=sm_86", "-o", k.path(ops.Library())}
	if err := runTool(env, slices.Concat(compiler, portable(Usual), library, sources)...); err != nil {
		return err
	}
	program := []string{project + "check/check.cpp", "-I" + project + "csrc", "-L" + k.path(ops.Folder), "-lvisionops", "-o", k.path(ops.Program())}
	return runTool(nil, slices.Concat([]string{nvcc}, portable(Usual), program)...)
}
