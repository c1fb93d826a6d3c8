package run

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb/files"
	"archc/archdb/text"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/verify"
	"archc/plugins/cmake"
	"archc/plugins/home"
	"archc/plugins/project"
	"archc/plugins/python"
)

// cause is a likely reason for a failed gate, with its fix.
type cause struct{ why, fix string }

// explainNothing gives the likely cause of a build without device code.
func (b *Build) explainNothing(r *survey.Report, o *outputs) {
	c := b.whyNothing(o)
	for _, f := range r.Files {
		for i := range f.Findings {
			f.Findings[i].Message, f.Findings[i].Fix = "no device code came out of the build: "+c.why, c.fix
		}
	}
}

var asksForGPU = text.Pattern(`cuda\.is_available\(\)|cuda\.device_count\(\)|nvidia-smi`)

func (b *Build) whyNothing(o *outputs) cause {
	if n := len(compiled(b.events)); n > 0 {
		return cause{text.Count(n, "CUDA source") + " compiled, but no kernel was found in what archc took for the outputs", b.again([]string{"--verify", "PATH"})}
	}
	for _, s := range b.steps {
		if s.Tool == project.Elsewhere {
			return cause{
				filepath.Base(s.Args[0]) + " runs the build in an environment of its own, which archc's settings do not reach",
				"run archc inside it: put `archc run --` right before the build's own command",
			}
		}
	}
	for _, folder := range append(b.folders(), o.configured...) {
		if off := cmake.ReadCache(folder).SwitchesOff(); off != nil {
			return cause{
				fmt.Sprintf("%s=OFF in %s", off[0], report.Short(filepath.Join(folder, cmake.CacheFile))),
				b.inArchc("cmake", "-D"+off[0]+"=ON", report.Short(folder)) + " && " + b.again(nil),
			}
		}
	}
	if os.Getenv("FORCE_CUDA") == "0" {
		return cause{"FORCE_CUDA=0 is set", "env -u FORCE_CUDA " + b.again(nil)}
	}
	for _, s := range b.steps {
		for _, local := range s.Local {
			if recipe := project.Recipe(local); asksForGPU().MatchString(recipe) && !strings.Contains(recipe, "FORCE_CUDA") {
				return cause{
					"the setup.py of " + report.Short(local) + " asks only whether a GPU is visible",
					`build where one is, or add ` + "`" + `or os.getenv("FORCE_CUDA") == "1"` + "`" + ` to that check`,
				}
			}
		}
	}
	if c := cmp.Or(b.prebuilt(o.installed), b.staleBuild()); c.why != "" {
		return c
	}
	return cause{"nvcc was never called, so the build has no CUDA sources or has them switched off", "turn on the project's own switch for CUDA; if the output is elsewhere, name it with --verify PATH"}
}

func (b *Build) inArchc(command ...string) string {
	return text.Command(slices.Concat([]string{"archc", "run"}, b.Flags, []string{"--"}, command)...)
}

// prebuilt is the cause where a named distribution was installed, or found installed, without being compiled.
func (b *Build) prebuilt(installed []*python.Distribution) cause {
	for _, s := range b.steps {
		i := slices.IndexFunc(installed, func(d *python.Distribution) bool { return asksFor(s, d) })
		switch {
		case b.FromSource || len(b.steps) > 1 || s.Tool != project.Pip && s.Tool != project.UV:
		case s.Installs && i >= 0 && (installed[i].Installed.Before(b.start) || !slices.ContainsFunc(s.Local, files.IsDir) || project.Downloads(s.Named)):
			why := installed[i].Name + " came as a prebuilt wheel"
			if installed[i].Installed.Before(b.start) {
				why = installed[i].Name + " was installed already, so nothing was built"
			}
			if strings.HasSuffix(installed[i].Origin, ".whl") {
				return cause{why, "install it from its source, not from this wheel: " + survey.Rebuilder{Targets: b.setup.Policy.Targets}.Command(installed[i], "")}
			}
			more := slices.DeleteFunc([]string{"--force-reinstall", "--no-deps"}, func(flag string) bool { return slices.Contains(b.Command, flag) })
			return cause{why, b.again([]string{"--from-source"}, more...)}
		case s.New != nil && len(s.Named) > 0 && (s.Local == nil || project.Downloads(s.Named)):
			return cause{"it is a prebuilt wheel", b.again([]string{"--from-source"})}
		}
	}
	return cause{}
}

// staleBuild is the cause where setuptools found its extension newer than the sources, and so built nothing.
func (b *Build) staleBuild() cause {
	var stale []string
	for _, s := range b.steps {
		for _, local := range s.Local {
			for _, path := range python.Built(local) {
				if !b.isNew(path) {
					stale = append(stale, path)
				}
			}
		}
	}
	if stale == nil {
		return cause{}
	}
	return b.clear("setuptools looks only at file times", stale)
}

func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	return text.Map(names, func(name string) string { return filepath.Join(dir, name) })
}

func (b *Build) clear(why string, stale []string) cause {
	stale = text.Map(distinct(stale), report.Short)
	return cause{
		fmt.Sprintf("%s, and kept these stale files: %s", why, text.Few(stale, 8)),
		text.Command(append([]string{"rm", "-f", "--"}, stale...)...) + " && " + b.again(nil),
	}
}

// curable lists the failures that compiling again, through the shim, would cure.
var curable = []verify.Reason{verify.NoImage, verify.PTXOnly, verify.PTXTooNew, verify.LostKernels, verify.NotLinked, verify.ToolkitClash, verify.OldDriver, verify.Unsettled}

func isCurable(f *survey.File) bool {
	return !f.OK && slices.ContainsFunc(f.Findings, func(x verify.Finding) bool { return slices.Contains(curable, x.Reason) })
}

// explainFailures replaces "build it again", which is what was just done, with why that did not help.
func (b *Build) explainFailures(r *survey.Report, o *outputs) {
	failing := slices.DeleteFunc(slices.Clone(r.Files), func(f *survey.File) bool { return !isCurable(f) })
	if len(failing) == 0 {
		return
	}
	c := b.whyUncured(failing, o)
	for _, f := range failing {
		for i, x := range f.Findings {
			if slices.Contains(curable, x.Reason) {
				f.Findings[i].Message, f.Findings[i].Fix = x.Message+". "+strings.ToUpper(c.why[:1])+c.why[1:], c.fix
			}
		}
	}
}

func (b *Build) whyUncured(failing []*survey.File, o *outputs) cause {
	for _, folder := range b.folders() {
		if compiler := cmake.ReadCache(folder).Compiler(); compiler != "" && len(b.events) == 0 {
			if _, ok := home.Of(compiler); !ok {
				return cause{
					fmt.Sprintf("this folder was configured with %s, which is not the shim", compiler),
					"configure a new folder through archc: " + b.inArchc("cmake", "-S", cmake.ReadCache(folder)["CMAKE_HOME_DIRECTORY"], "-B", report.Short(folder)+"-archc"),
				}
			}
		}
	}
	if stale := b.staleFiles(failing, o); stale != nil {
		return b.clear("the build looks only at file times", stale)
	}
	if c := cmp.Or(b.staleBuild(), b.prebuilt(o.installed)); c.why != "" && len(b.events) == 0 {
		return c
	}
	return cause{
		"that code did not go through the shim: it is prebuilt, came from a cache, or the build calls nvcc by a path of its own",
		"have the build call `nvcc` from PATH or $CUDA_HOME/bin; build a prebuilt library through archc too, or skip it with --ignore GLOB",
	}
}

// staleFiles lists the failing objects from before this run, and what was linked from them. A failing library
// without such objects is not listed: it may be one that the user cannot build again.
func (b *Build) staleFiles(failing []*survey.File, o *outputs) []string {
	objects := slices.Clone(o.files[object])
	for _, s := range b.steps {
		for _, local := range s.Local {
			for _, dir := range glob(filepath.Join(local, "build"), "temp*") {
				walk(dir, func(path string) { objects = append(objects, path) })
			}
		}
	}
	objects = slices.DeleteFunc(objects, func(path string) bool { return b.isNew(path) || stageOf(path) != object })
	r := survey.Run(survey.Request{Arguments: []survey.Argument{{Paths: objects}}, Policy: b.setup.Policy, Record: b.lookup, Planned: true, Torch: b.torch()})
	stale := onDisk(slices.DeleteFunc(r.Files, func(f *survey.File) bool { return !isCurable(f) }))
	hasObjects := len(stale) > 0
	for _, f := range failing {
		path := onDisk([]*survey.File{f})[0]
		ours := hasObjects || slices.ContainsFunc(f.Findings, func(x verify.Finding) bool { return x.Sources != nil }) ||
			!strings.Contains(filepath.Base(path), ".")
		if f.Package == nil && !b.isNew(path) && ours {
			stale = append(stale, path)
		}
	}
	if hasObjects {
		for _, s := range b.steps {
			for _, local := range s.Local {
				stale = append(stale, python.Built(local)...)
			}
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return stale
}
