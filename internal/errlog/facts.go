package errlog

import (
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// Facts is what a log says of its machine. Each field is zero where it says nothing.
type Facts struct {
	GPUs       []archdb.Target // with the driver
	Driver     archdb.Driver
	CPU        archdb.CPU
	NVCC       archdb.CUDA
	GCC        int
	Torch      python.Torch
	TorchCodes []archdb.Code
	NVRTC      archdb.CUDA
	Read       []Fact // those behind the other fields

	// Of the code that failed.
	BuiltWith archdb.CUDA
	Codes     []archdb.Code
	Load      LoadError

	words string
}

// LoadError is what the loader missed.
type LoadError struct{ File, Library, Found, Version, Symbol string }

// Has reports whether a fact of any of some kinds was read.
func (f Facts) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(f.Read, func(x Fact) bool { return slices.Contains(kinds, x.Kind) })
}

// reader chooses among a log's statements, and notes those that it takes.
type reader struct{ all, read []Fact }

// first returns the most trusted statement of a kind that can be read.
func first[T any](r *reader, kind Kind, parse func(string) (T, bool)) (value T) {
	for _, f := range r.all {
		if f.Kind != kind {
			continue
		}
		if v, ok := parse(f.Value); ok {
			r.read = append(r.read, f)
			return v
		}
	}
	return value
}

func asText(s string) (string, bool) { return s, true }

// cuda notes a version as people write it, whichever way the log does.
func (r *reader) cuda(kind Kind) archdb.CUDA {
	v := first(r, kind, parseCUDA)
	if v != 0 {
		r.read[len(r.read)-1].Value = v.String()
	}
	return v
}

// Facts reads the output of the tools in facts.toml.
func (l Log) Facts() Facts {
	r := &reader{all: l.statements()}
	f := Facts{words: ends(l.words)}
	builder := first(r, BuiltOn, parseGPU)
	if builder.Name != "" {
		r.read[0].Value = builder.Name
	}
	f.GPUs = r.gpus(builder)
	f.Driver = r.driver()
	for i, t := range f.GPUs {
		f.GPUs[i].Driver = driverOn(t, f.Driver)
	}
	f.NVCC, f.GCC = r.cuda(NVCC), first(r, GCC, parseMajor)
	f.Torch.Version, f.Torch.CUDA = first(r, Torch, asText), r.cuda(TorchCUDA)
	if f.TorchCodes = r.codes(TorchCodes); f.TorchCodes == nil {
		f.TorchCodes = r.codes(TorchRange)
	}
	f.NVRTC = r.cuda(NVRTC)
	f.BuiltWith, f.Codes = r.cuda(BuiltWith), r.codes(Codes)
	if f.Codes == nil && builder.Name != "" {
		f.Codes = []archdb.Code{builder.Arch.As(archdb.SASS)}
	}
	f.Read = r.read
	f.CPU = archdb.CPU(first(r, CPU, asText))
	f.Load = LoadError{first(r, File, asText), first(r, Library, asText), first(r, Found, asText), first(r, Version, asText), first(r, Symbol, asText)}
	return f
}

// driver takes a Jetson's own release first, as its driver's number says less.
func (r *reader) driver() archdb.Driver {
	named := func(name func(string) string) func(string) (archdb.Driver, bool) {
		return func(s string) (archdb.Driver, bool) { d, err := archdb.ParseDriver(name(s)); return d, err == nil }
	}
	for _, form := range []struct {
		kind Kind
		name func(string) string
	}{
		{JetPack, func(s string) string { return "jetpack-" + s }},
		{L4T, func(s string) string { name, _ := archdb.JetPackOfL4T(s); return name }},
		{Driver, strings.TrimSpace},
		{DriverCUDA, func(s string) string { v, _ := parseCUDA(s); return "cuda-" + v.String() }},
	} {
		if d := first(r, form.kind, named(form.name)); d.CUDA != 0 {
			return d
		}
	}
	return archdb.Driver{}
}

// driverOn leaves a JetPack to the Jetsons.
func driverOn(t archdb.Target, d archdb.Driver) archdb.Driver {
	if strings.HasPrefix(d.Name, "jetpack") && !t.Arch.Info().Tegra {
		return archdb.Driver{}
	}
	return d.On(t.Arch.Capability)
}

// sameSource lists the statements of a kind that can be read, from the most trusted source that has any.
func (r *reader) sameSource(kind Kind, canRead func(string) bool) []Fact {
	all := list.Filter(r.all, func(f Fact) bool { return f.Kind == kind && canRead(f.Value) })
	return list.Filter(all, func(f Fact) bool { return f.Source == all[0].Source })
}

// codes joins all the lists of one source, since cuobjdump has a line for each image.
func (r *reader) codes(kind Kind) (codes []archdb.Code) {
	said := r.sameSource(kind, func(s string) bool { return parseCodes(s) != nil })
	for _, f := range said {
		codes = archdb.SortedCodes(append(codes, parseCodes(f.Value)...))
	}
	if said != nil {
		r.read = append(r.read, Fact{kind, strings.Join(text.Strings(codes), " "), said[0].Source})
	}
	return codes
}

// prose is the source of what people write themselves, who also name GPUs that work.
const prose = "the text"

// gpus takes a compute capability before a name, and from prose only a GPU that stands alone.
func (r *reader) gpus(builder archdb.Target) []archdb.Target {
	var named []archdb.Target
	said := r.sameSource(GPU, func(s string) bool { t, ok := parseGPU(s); return ok && t.Arch != builder.Arch })
	for _, f := range said {
		if t, _ := parseGPU(f.Value); !slices.ContainsFunc(named, func(u archdb.Target) bool { return u.Arch == t.Arch }) {
			named = append(named, t)
		}
	}
	var numbered []archdb.Target
	numbers := r.sameSource(Capability, func(s string) bool { _, ok := parseCapability(s); return ok })
	for _, f := range numbers {
		arch, _ := parseCapability(f.Value)
		t, isNamed := list.Find(named, func(t archdb.Target) bool { return t.Arch.Chip() == arch.Chip() })
		if !isNamed {
			t = arch.Target()
		}
		if !slices.ContainsFunc(numbered, func(u archdb.Target) bool { return u.Arch.Chip() == arch.Chip() }) {
			numbered = append(numbered, t)
		}
	}
	switch {
	case numbered != nil:
		named, said = numbered, numbers
	case named == nil || len(named) > 1 && said[0].Source == prose:
		return nil
	}
	for _, t := range named {
		r.read = append(r.read, Fact{GPU, t.Name, said[0].Source})
	}
	return named
}

var listed = text.Pattern(`(?i)^(?:==| |-)(\d+\.\d+[\w.+]*)(?: (\w+_\w+) (conda-forge|pytorch|nvidia|pypi)\b)?`)

// Listed returns the version that pip's or conda's list gives for a package, and its channel if conda installed it.
func (f Facts) Listed(name string) (version, channel string) {
	words := strings.ReplaceAll(" "+f.words, "_", "-")
	for at := 0; name != ""; {
		i := strings.Index(words[at:], " "+python.NormalName(name))
		if i < 0 {
			break
		}
		at += i + 1 + len(python.NormalName(name))
		if m := listed().FindStringSubmatch(f.words[at-1:]); m != nil {
			return strings.TrimRight(m[1], "."), strings.TrimSuffix(m[3], "pypi")
		}
	}
	return "", ""
}

func parseMajor(s string) (int, bool) {
	major, _, _ := strings.Cut(s, ".")
	n, err := strconv.Atoi(major)
	return n, err == nil
}
