package errlog

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// Facts is what a log states of its machine. A field is zero where the log says nothing.
type Facts struct {
	GPUs       []archdb.Target // with the driver
	Driver     archdb.Driver
	CPU        archdb.CPU
	NVCC       archdb.CUDA
	GCC        int
	Torch      python.Torch
	TorchCodes []archdb.Code
	IsRange    bool // TorchCodes are only PyTorch's oldest and newest images
	NVRTC      archdb.CUDA

	// Of the code that failed.
	BuiltWith archdb.CUDA
	Codes     []archdb.Code
	Load      LoadError

	Read []Fact // the statements behind the other fields, but for CPU and Load

	words string
}

// LoadError is what the loader missed.
type LoadError struct{ File, Library, Found, Version, Symbol string }

// Facts reads the output of the tools in facts.toml.
func (l Log) Facts() Facts {
	f := Facts{words: ends(l.words)}
	r := &reader{statements: statementsIn(f.words)}
	builder := first(r, BuiltOn, parseGPU)
	if builder.Name != "" {
		r.read[0].Value = builder.Name
	}
	f.GPUs = r.gpus(builder)
	f.Driver = r.driver()
	for i, t := range f.GPUs {
		f.GPUs[i].Driver = driverOn(t, f.Driver)
	}
	f.NVCC = r.cuda(NVCC)
	f.GCC = first(r, GCC, parseMajor)
	f.Torch = python.Torch{Version: r.text(Torch), CUDA: r.cuda(TorchCUDA)}
	if f.TorchCodes = r.codes(TorchCodes); len(f.TorchCodes) == 0 {
		f.TorchCodes = r.codes(TorchRange)
		f.IsRange = len(f.TorchCodes) > 0
	}
	f.NVRTC = r.cuda(NVRTC)
	f.BuiltWith = r.cuda(BuiltWith)
	if f.Codes = r.codes(Codes); len(f.Codes) == 0 && builder.Name != "" {
		f.Codes = []archdb.Code{builder.Arch.As(archdb.SASS)}
	}
	f.Read = r.read

	f.CPU = archdb.CPU(r.text(cpu))
	f.Load = LoadError{
		File: r.text(loadFile), Library: r.text(loadLibrary), Found: r.text(loadFound),
		Version: r.text(loadVersion), Symbol: r.text(loadSymbol),
	}
	return f
}

// reader chooses among a log's statements, and notes which it has read.
type reader struct{ statements, read []Fact }

func (r *reader) note(kind FactKind, value, source string) {
	r.read = append(r.read, Fact{Kind: kind, Value: value, Source: source})
}

// first returns the most trusted statement of a kind that can be parsed, and notes it.
func first[T any](r *reader, kind FactKind, parse func(string) (T, bool)) (none T) {
	for _, f := range r.statements {
		if f.Kind != kind {
			continue
		}
		if value, ok := parse(f.Value); ok {
			r.read = append(r.read, f)
			return value
		}
	}
	return none
}

// every returns all the statements of a kind that can be parsed, from the most trusted source that has any.
func every[T any](r *reader, kind FactKind, parse func(string) (T, bool)) (values []T, source string) {
	for _, f := range r.statements {
		isLessTrusted := source != "" && f.Source != source
		if f.Kind != kind || isLessTrusted {
			continue
		}
		if value, ok := parse(f.Value); ok {
			values = append(values, value)
			source = f.Source
		}
	}
	return values, source
}

func (r *reader) text(kind FactKind) string {
	return first(r, kind, func(s string) (string, bool) { return s, true })
}

// cuda notes a version as people write it, whichever way the log does.
func (r *reader) cuda(kind FactKind) archdb.CUDA {
	v := first(r, kind, parseCUDA)
	if v != 0 {
		r.read[len(r.read)-1].Value = v.String()
	}
	return v
}

// driver takes a Jetson's own release first, as its driver's number says less.
func (r *reader) driver() archdb.Driver {
	for _, kind := range []FactKind{JetPack, L4T, Driver, DriverCUDA} {
		d := first(r, kind, func(s string) (archdb.Driver, bool) { return parseDriver(kind, s) })
		if d.CUDA != 0 {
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

// codes joins all the lists of one source, since cuobjdump has a line for each image.
func (r *reader) codes(kind FactKind) []archdb.Code {
	lists, source := every(r, kind, parseCodes)
	codes := archdb.SortedCodes(slices.Concat(lists...))
	if len(codes) > 0 {
		r.note(kind, strings.Join(text.Strings(codes), " "), source)
	}
	return codes
}

// prose is the source in facts.toml for what people write themselves. They also name GPUs that work.
const prose = "the text"

// gpus goes by compute capabilities before names, and takes a name from prose only if it stands alone. The GPU of the
// machine that built the code is left out.
func (r *reader) gpus(builder archdb.Target) (gpus []archdb.Target) {
	named, source := every(r, GPU, func(s string) (archdb.Target, bool) {
		t, ok := parseGPU(s)
		return t, ok && t.Arch != builder.Arch
	})
	named = firstOfEach(named, func(t archdb.Target) archdb.Arch { return t.Arch })
	switch archs, archSource := every(r, capability, parseCapability); {
	case len(archs) > 0:
		source = archSource
		for _, arch := range firstOfEach(archs, archdb.Arch.Chip) {
			withName := list.Filter(named, func(t archdb.Target) bool { return t.Arch.Chip() == arch.Chip() })
			gpus = append(gpus, list.FirstOr(withName, arch.Target()))
		}
	case len(named) == 1, source != prose:
		gpus = named
	}
	for _, t := range gpus {
		r.note(GPU, t.Name, source)
	}
	return gpus
}

// listed is what follows a package's name in pip's or conda's list: its version, and conda's build and channel.
var listed = text.Pattern(`(?i)^(?:==| |-)(\d+\.\d+[\w.+]*)(?: \w+_\w+ (conda-forge|pytorch|nvidia|pypi)\b)?`)

// Listed returns the version that pip's or conda's list gives for a package, and its channel if conda installed it.
func (f Facts) Listed(name string) (version, channel string) {
	rest := strings.ReplaceAll(" "+f.words, "_", "-")
	for found := name != ""; found; {
		_, rest, found = strings.Cut(rest, " "+python.NormalName(name))
		asWritten := f.words[len(f.words)-len(rest):]
		if m := listed().FindStringSubmatch(asWritten); len(m) > 0 {
			return strings.TrimRight(m[1], "."), strings.TrimSuffix(m[2], "pypi")
		}
	}
	return "", ""
}
