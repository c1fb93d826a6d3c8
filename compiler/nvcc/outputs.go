package nvcc

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Outputs returns the absolute path of what the line makes: one for each of its Sources if it Compiles,
// else one in all.
func (l *Line) Outputs() []string {
	ending := ".o"
	if l.Has(Fatbin) {
		ending = ".fatbin"
	}
	switch {
	case l.Has(DeviceLink):
		return []string{l.outputPath("a_dlink" + ending)}
	case !l.Compiles() && l.Has(Lib):
		return []string{l.outputPath("a.a")}
	case !l.Compiles():
		return []string{l.outputPath("a.out")}
	case l.Has(CUDAOutput):
		ending = ".cu.cpp.ii"
	}
	return l.outputOfEachSource(ending)
}

// outputPath returns where nvcc puts an output: at the value of -o, or else under the name that nvcc gives it.
func (l *Line) outputPath(defaultName string) string {
	return l.Abs(cmp.Or(l.Last(Output), filepath.Join(l.Last(OutputDir), defaultName)))
}

func (l *Line) outputOfEachSource(ending string) []string {
	var outputs []string
	for _, source := range l.Sources() {
		outputs = append(outputs, l.outputPath(stem(source)+ending))
	}
	return outputs
}

// looseEndings has the options with which nvcc stops at one architecture's code, and the ending of the file that
// each writes. An empty ending is not known.
var looseEndings = map[Name]string{
	"ptx": ".ptx", "cubin": ".cubin", "optix-ir": ".optixir", "ltoir": ".ltoir",
	"tilecubin": "", "tilefatbin": "", "tilebc": "",
}

// LooseOutputs returns the absolute paths of the files that a line such as -ptx or -cubin writes.
func (l *Line) LooseOutputs() []string {
	var outputs []string
	for _, o := range l.all {
		ending, isLoose := looseEndings[o.long]
		if isLoose && l.Has(Output) {
			return []string{l.Abs(l.Last(Output))}
		}
		if ending != "" {
			outputs = append(outputs, l.outputOfEachSource(ending)...)
		}
	}
	return outputs
}

// Intermediates returns how the paths of the files that --keep leaves start.
func (l *Line) Intermediates() []string {
	if !l.Has(Keep) {
		return nil
	}
	start := func(path, rest string) string { return l.Abs(filepath.Join(l.Last(KeepDir), stem(path)+rest)) }
	var starts []string
	for _, source := range l.Sources() {
		starts = append(starts, start(source, "."))
	}
	if l.DeviceLinks() {
		output := l.Outputs()[0]
		starts = append(starts, start(output, "."), start(output, "_dlink."))
	}
	return starts
}

// DependencyTarget returns the name that the rule in a compile's dependency file is for.
func (l *Line) DependencyTarget() string {
	target := cmp.Or(l.Last(DependencyName), l.Last(Output), filepath.Base(l.Outputs()[0]))
	if l.Has(OutputDir) {
		return l.Last(OutputDir) + "/" + target // even before an absolute path
	}
	return target
}

// DependencyFiles returns the absolute paths of the files that -M or -MD writes.
func (l *Line) DependencyFiles() []string {
	named := l.Last(DependencyFile)
	if path := cmp.Or(named, l.Last(Output)); l.Has(Dependencies) && path != "" {
		return []string{l.Abs(path)}
	}
	if !l.Has(AlsoDepend) {
		return nil
	}
	var paths []string
	for _, output := range l.Outputs() {
		paths = append(paths, l.Abs(cmp.Or(named, withoutExt(output)+".d")))
	}
	return paths
}

// Prerequisites lists the files in the first rule of a dependency file that nvcc wrote: one on each line.
func Prerequisites(rules string) []string {
	_, rules, _ = strings.Cut(rules, " : ")
	var paths []string
	for line := range strings.Lines(rules) {
		path, more := strings.CutSuffix(strings.TrimSpace(line), " \\")
		paths = append(paths, strings.ReplaceAll(path, `\ `, " "))
		if !more {
			break
		}
	}
	return paths
}

func withoutExt(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// stem is a file's name without its folder and its ending.
func stem(path string) string { return withoutExt(filepath.Base(path)) }
