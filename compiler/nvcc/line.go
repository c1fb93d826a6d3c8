package nvcc

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
)

// Options lists the line's options and inputs in nvcc's order, with options files opened.
func (l *Line) Options() []Option { return l.all }

// Has reports whether the line has any of the options.
func (l *Line) Has(names ...Name) bool {
	return slices.ContainsFunc(l.all, func(o Option) bool { return slices.Contains(names, o.Name) })
}

// Values returns each value of an option.
func (l *Line) Values(name Name) []string {
	var values []string
	for _, o := range l.all {
		if o.Name == name {
			values = append(values, o.Value)
		}
	}
	return values
}

// Last returns the value of an option that counts: the last.
func (l *Line) Last(name Name) string {
	for _, o := range slices.Backward(l.all) {
		if o.Name == name {
			return o.Value
		}
	}
	return ""
}

// List returns the items of an option that takes lists.
func (l *Line) List(name Name) []string { return splitList(strings.Join(l.Values(name), ",")) }

// Abs makes a path on the line absolute.
func (l *Line) Abs(path string) string { return files.Join(l.Dir, path) }

// InputKind is what nvcc does with a file.
type InputKind int

// The kinds of input.
const (
	OtherInput InputKind = iota
	DeviceSource
	HostSource
	Object // or a library
)

func kindOf(path string) InputKind {
	switch filepath.Ext(path) {
	case ".cu", ".cup", ".ptx":
		return DeviceSource
	case ".c", ".cc", ".cpp", ".cxx", ".i", ".ii":
		return HostSource
	case ".o", ".obj", ".a", ".lib", ".so", ".cubin", ".fatbin":
		return Object
	}
	return OtherInput
}

// Kind tells an input's kind on this line, where -x beats every file's name.
func (l *Line) Kind(input string) InputKind {
	switch l.Last(Language) {
	case "":
		return kindOf(input)
	case "cu":
		return DeviceSource
	}
	return HostSource
}

// Inputs returns the files of the given kinds, as written.
func (l *Line) Inputs(kinds ...InputKind) []string {
	language := l.Has(Language)
	return slices.DeleteFunc(l.Values(Input), func(path string) bool {
		if language {
			return !slices.Contains(kinds, l.Kind(path))
		}
		return !slices.Contains(kinds, kindOf(path))
	})
}

// Sources returns the files that hold device code to compile, as written.
func (l *Line) Sources() []string { return l.Inputs(DeviceSource) }

// Compiles reports whether the line stops at one output for each source.
func (l *Line) Compiles() bool {
	return !l.Has(DeviceLink) && l.Has(Compile, DeviceC, DeviceW, Fatbin, CUDAOutput, Dependencies)
}

// DeviceLinks reports whether the line runs a device link, alone or inside a full link.
func (l *Line) DeviceLinks() bool {
	return l.Has(DeviceLink) || !l.Compiles() && !l.Has(Lib, NoDeviceLink)
}

// IsRelocatable reports whether the line's sources are compiled for a device link.
func (l *Line) IsRelocatable() bool {
	return l.Last(Relocatable) == "true" || l.Has(DeviceC, LinkTimeOpt)
}

// Writes reports whether running the line makes its outputs.
func (l *Line) Writes() bool { return !l.Has(DryRun, Dependencies) }

// Outputs returns the absolute path of what the line makes: one for each of its Sources if it Compiles,
// else one in all.
func (l *Line) Outputs() []string {
	place := func(name string) string {
		if named := l.Last(Output); named != "" {
			return l.Abs(named)
		}
		return l.Abs(filepath.Join(l.Last(OutputDir), name))
	}
	suffix := ".o"
	if l.Has(Fatbin) {
		suffix = ".fatbin"
	}
	switch {
	case l.Has(DeviceLink):
		return []string{place("a_dlink" + suffix)}
	case !l.Compiles() && l.Has(Lib):
		return []string{place("a.a")}
	case !l.Compiles():
		return []string{place("a.out")}
	}
	var outputs []string
	for _, source := range l.Sources() {
		if l.Has(CUDAOutput) {
			suffix = ".cu.cpp.ii"
		}
		outputs = append(outputs, place(withoutExt(filepath.Base(source))+suffix))
	}
	return outputs
}

// looseEndings are those of the files that nvcc writes when it stops at one architecture's code.
var looseEndings = map[string]string{"ptx": ".ptx", "cubin": ".cubin", "optix-ir": ".optixir", "ltoir": ".ltoir", "tilecubin": "", "tilefatbin": "", "tilebc": ""}

// LooseOutputs returns the absolute paths of the files that a line such as -ptx or -cubin writes.
func (l *Line) LooseOutputs() []string {
	var outputs []string
	for _, o := range l.all {
		ending, isLoose := looseEndings[strings.TrimLeft(o.raw[0], "-")]
		switch {
		case o.Name != NoFatbin || !isLoose:
		case l.Has(Output):
			return []string{l.Abs(l.Last(Output))}
		case ending != "":
			for _, source := range l.Sources() {
				outputs = append(outputs, l.Abs(filepath.Join(l.Last(OutputDir), withoutExt(filepath.Base(source))+ending)))
			}
		}
	}
	return outputs
}

// Intermediates returns how the paths of the files that --keep leaves start.
func (l *Line) Intermediates() []string {
	if !l.Has(Keep) {
		return nil
	}
	start := func(path, rest string) string {
		return l.Abs(filepath.Join(l.Last(KeepDir), withoutExt(filepath.Base(path))+rest))
	}
	var starts []string
	for _, source := range l.Sources() {
		starts = append(starts, start(source, "."))
	}
	if l.DeviceLinks() {
		starts = append(starts, start(l.Outputs()[0], "."), start(l.Outputs()[0], "_dlink."))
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
	if path := cmp.Or(l.Last(DependencyFile), l.Last(Output)); l.Has(Dependencies) && path != "" {
		return []string{l.Abs(path)}
	}
	if !l.Has(AlsoDepend) {
		return nil
	}
	var paths []string
	for _, output := range l.Outputs() {
		paths = append(paths, l.Abs(cmp.Or(l.Last(DependencyFile), withoutExt(output)+".d")))
	}
	return paths
}

func withoutExt(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// Preprocesses reports whether the line has -E.
func (l *Line) Preprocesses() bool {
	return slices.ContainsFunc(l.all, func(o Option) bool { return o.Name == NoFatbin && (o.raw[0] == "-E" || o.raw[0] == "--preprocess") })
}

// StopsAtPTX reports whether the line has -ptx.
func (l *Line) StopsAtPTX() bool {
	return slices.ContainsFunc(l.all, func(o Option) bool { return o.Name == NoFatbin && strings.TrimLeft(o.raw[0], "-") == "ptx" })
}

// StopsAtCubin reports whether the line has -cubin.
func (l *Line) StopsAtCubin() bool {
	return slices.ContainsFunc(l.all, func(o Option) bool { return o.Name == NoFatbin && strings.TrimLeft(o.raw[0], "-") == "cubin" })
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

// SkipsSystemHeaders reports whether the line has -MMD.
func (l *Line) SkipsSystemHeaders() bool {
	return slices.ContainsFunc(l.all, func(o Option) bool {
		return o.Name == AlsoDepend && (o.raw[0] == "-MMD" || strings.Contains(o.raw[0], "nonsystem"))
	})
}
