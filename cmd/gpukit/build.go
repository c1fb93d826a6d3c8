package main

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

// buildKit builds beside the folder. It replaces the folder only at the end, and only if it is empty or an earlier kit.
func buildKit(folder string) error {
	folder, _ = filepath.Abs(folder)
	probes := allProbes()
	isKit := files.Exists(filepath.Join(folder, probes[0].file()))
	if entries, _ := os.ReadDir(folder); len(entries) > 0 && !isKit {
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
	if err := k.addPrograms(); err != nil {
		return err
	}
	var builds errgroup.Group
	builds.SetLimit(runtime.NumCPU())
	for _, o := range allOps {
		builds.Go(func() error { return k.addOps(o, filepath.Join(work, "cache")) })
	}
	for _, p := range probes {
		builds.Go(func() error { return k.addProbe(p) })
	}
	if err := builds.Wait(); err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(folder), os.Rename(string(k), folder))
}

// kit is the folder being filled.
type kit string

// path returns where a file goes, and makes its folder. If the folder cannot be made, writing the file will fail.
func (k kit) path(name string) string {
	path := filepath.Join(string(k), name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	return path
}

// runTools runs some lines in turn, with further variables, until one fails.
func runTools(env []string, lines ...[]string) error {
	for _, line := range lines {
		cmd := exec.Command(line[0], line[1:]...)
		cmd.Env = append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
	}
	return nil
}

// addPrograms adds archc, check, the launcher of probes, and the CUDA runtime of each major. Linked into every probe,
// the runtime would make the kit 70 MB.
func (k kit) addPrograms() error {
	goBuild := func(name, source string) []string {
		return []string{"go", "build", "-trimpath", "-ldflags=-s -w", "-o", k.path(name), source}
	}
	copyRuntime := func(t toolkit, name string) []string {
		return []string{"install", t.path("targets/x86_64-linux/lib/" + name), k.path("lib/" + name)}
	}
	return runTools([]string{"CGO_ENABLED=0"},
		goBuild("archc", "./cmd/archc"),
		goBuild("check", "./cmd/gpukit"),
		[]string{usual.path("bin/gcc"), "testdata/gpu-kit/launch.c", "-ldl", "-o", k.path("launch")},
		copyRuntime(usual, "libcudart.so.12"),
		copyRuntime(newest, "libcudart.so.13"),
	)
}

func (k kit) addProbe(p probe) error {
	t := cmp.Or(p.toolkit, usual)
	file := k.path(p.file())
	lines := [][]string{append(t.nvcc("-shared", "testdata/gpu-kit/probe.cu", "-o", file), p.flags...)}
	for _, edit := range p.edits {
		lines = append(lines, slices.Concat([]string{k.path("archc")}, edit, []string{"--in-place", file}))
	}
	return runTools(t.archcEnv(), lines...)
}

func (k kit) addOps(o ops, cache string) error {
	const project = "testdata/visionops/"
	sources, _ := filepath.Glob(project + "csrc/*.cu")
	library := usual.nvcc("-shared", "-gencode=arch=compute_86,code=sm_86", "-o", k.path(o.library()))
	if o.throughArchc {
		library = append([]string{k.path("archc"), "nvcc"}, library[1:]...)
	}
	program := usual.nvcc(project+"check/check.cpp", "-I"+project+"csrc", "-L"+k.path(o.folder), "-lvisionops",
		"-o", k.path(o.program()))
	env := append(usual.archcEnv(), "XDG_CACHE_HOME="+cache, "ARCHC_TARGETS="+text.List(usual.architectures()))
	return runTools(env, append(library, sources...), program)
}
