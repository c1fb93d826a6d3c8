package compiler

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/budget"
	"archc/compiler/nvcc"
	"archc/compiler/pipeline"
	"archc/compiler/rewrite"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/text"
)

// trial compiles variants of a plan's line, in silence and away from its outputs.
type trial struct {
	shim    *Shim
	plan    *rewrite.Plan
	scratch string
}

// run compiles a line within the budget, and returns the folder with what it made.
func (t trial) run(ctx context.Context, line *nvcc.Line) (process.Status, string) {
	dir, err := os.MkdirTemp(t.scratch, "")
	if err != nil {
		return statusBroken, ""
	}
	lease, err := t.shim.budget().Acquire(ctx, budget.Want{CPUs: 1, Memory: wholeWork(line).Expect()})
	if err != nil {
		return statusBroken, ""
	}
	defer lease.Release()
	status, _ := t.shim.call(ctx, into(dir, line), output{}, dir)
	return status, dir
}

// into returns a line that writes nothing but its output, and that into a folder.
func into(dir string, line *nvcc.Line) *nvcc.Line {
	return line.Without(nvcc.Output, nvcc.OutputDir, nvcc.AlsoDepend, nvcc.DependencyFile, nvcc.Keep, nvcc.KeepDir, nvcc.Time, nvcc.Threads,
		nvcc.DryRun, nvcc.Verbose).With("-odir", dir)
}

// toPTX compiles a source for one architecture. Under `max` it is trimmed, or this would cost more than the compile did.
func (t trial) toPTX(ctx context.Context, source string, a archdb.Arch) (process.Status, string) {
	s, line := t.shim, t.deviceLine(source, a.As(archdb.PTX))
	dir, errDir := os.MkdirTemp(t.scratch, "")
	steps, errSteps := os.MkdirTemp(t.scratch, "")
	if s.Policy.Fast == policy.FastMax && errDir == nil && errSteps == nil {
		quick := into(dir, line).With("-fatbin")
		if _, g := s.route(ctx, &rewrite.Plan{Line: quick}, steps); g != nil {
			if result, err := pipeline.Run(ctx, s.job(g, quick, output{io.Discard, io.Discard}, steps)); err == nil {
				return result.Status, dir
			}
		}
	}
	return t.run(ctx, line.With("-ptx"))
}

func (t trial) try(ctx context.Context, line *nvcc.Line) process.Status {
	status, _ := t.run(ctx, line)
	return status
}

// deviceLine is the line for one source and one image, without the flags that say how far nvcc goes.
func (t trial) deviceLine(source string, code archdb.Code) *nvcc.Line {
	line := t.plan.For([]nvcc.Gencode{nvcc.Direct(code)}).Only(source)
	if line.Has(nvcc.DeviceC) {
		line = line.With("-rdc=true")
	}
	return line.Without(nvcc.Compile, nvcc.DeviceC, nvcc.DeviceW, nvcc.DeviceLink, nvcc.Link, nvcc.Lib, nvcc.Run, nvcc.CUDAOutput, nvcc.Dependencies,
		nvcc.Fatbin, nvcc.NoFatbin)
}

// ptxFor returns a source's PTX for one architecture, or nil if it does not compile.
func (t trial) ptxFor(ctx context.Context, source string, a archdb.Arch) []byte {
	var ptx []byte
	eachFile(onlyOutput(t.toPTX(ctx, source, a)), func(_ []string, f *fatbin.File) {
		for _, c := range f.Containers {
			if img, ok := list.Find(c.Images, func(img *fatbin.Image) bool { return img.Kind == archdb.PTX }); ok {
				ptx, _ = img.Unpack()
			}
		}
	})
	return bytes.TrimRight(ptx, "\x00")
}

// preprocess returns the path of a source's text for one architecture, or "" if it has an error.
func (t trial) preprocess(ctx context.Context, source string, a archdb.Arch) string {
	const memory = 256 << 20
	dir, err := os.MkdirTemp(t.scratch, "")
	if err != nil {
		return ""
	}
	lease, err := t.shim.budget().Acquire(ctx, budget.Want{CPUs: 1, Memory: memory})
	if err != nil {
		return ""
	}
	defer lease.Release()
	path := filepath.Join(dir, "source.ii")
	line := into(dir, t.deviceLine(source, a.As(archdb.PTX))).Without(nvcc.OutputDir).With("-E", "-o", path)
	if status, _ := t.shim.call(ctx, line, output{}, dir); !status.OK() {
		return ""
	}
	return path
}

// onlyOutput returns the file that a trial made, or "".
func onlyOutput(status process.Status, dir string) string {
	made, _ := os.ReadDir(dir)
	if !status.OK() || len(made) == 0 {
		return ""
	}
	return filepath.Join(dir, made[0].Name())
}

// compiles tries the device code alone, which takes a fraction of the time.
func (t trial) compiles(ctx context.Context, source string, a archdb.Arch) bool {
	return t.try(ctx, t.deviceLine(source, a.As(archdb.SASS)).With("-fatbin")).OK()
}

// withBody lists the kernels of a source that have a body on an architecture.
func (t trial) withBody(ctx context.Context, source string, a archdb.Arch) []string {
	var names []string
	eachFile(onlyOutput(t.toPTX(ctx, source, a)), func(_ []string, f *fatbin.File) {
		for _, c := range f.Containers {
			empty := list.Map(c.HollowEverywhere(), func(h fatbin.Hollow) string { return h.Kernel })
			names = list.Filter(c.Kernels(), func(name string) bool { return !slices.Contains(empty, name) })
		}
	})
	return names
}

// registered matches the lines of a preprocessed source that declare or launch what the host side registers.
var registered = text.Pattern(`(?m)^.*(?:<<<|__attribute__\(\((?:global|constant|managed)\)\)|__attribute__\(\(device\)\)[^(\n]*[;=]).*$`)

// declaresAlike reports whether two architectures see the same kernels, launches and device variables in the sources.
func (t trial) declaresAlike(ctx context.Context, a, b archdb.Arch) bool {
	declared := func(source string, a archdb.Arch) []string {
		var preprocessed strings.Builder
		line := t.deviceLine(source, a.As(archdb.PTX)).Without(nvcc.Output, nvcc.OutputDir, nvcc.AlsoDepend, nvcc.DependencyFile, nvcc.DryRun, nvcc.Keep)
		_, _ = t.shim.call(ctx, line.With("-E"), output{stdout: &preprocessed}, "") // the compile will say what is wrong
		return registered().FindAllString(preprocessed.String(), -1)
	}
	return list.Every(t.plan.Line.Sources(), func(source string) bool { return slices.Equal(declared(source, a), declared(source, b)) })
}
