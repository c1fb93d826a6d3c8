package errlog

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// chooseAmong takes the most trusted statement of each kind.
func chooseAmong(statements []Fact, words string) Facts {
	f := Facts{statements: statements, words: words}
	r := &reader{statements: withoutDoubts(statements)}
	builders, builderSaid := every(r, BuiltOn, parseGPU)
	builder := list.FirstOr(builders, archdb.Target{})
	f.GPUs, f.MaybeGPUs = r.gpus(builder)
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
	if f.BuiltWith = r.cuda(BuiltWith); f.BuiltWith == 0 && f.NVCC == 0 {
		f.SomeCUDA = r.cuda(SomeCUDA)
	}
	isOnOtherGPU := slices.ContainsFunc(f.GPUs, func(t archdb.Target) bool { return t.Arch != builder.Arch })
	if f.Codes = r.codes(Codes); len(f.Codes) == 0 && builder.Name != "" && isOnOtherGPU {
		f.BuiltOn = builder
		r.note(BuiltOn, builder.Name, builderSaid)
	}
	f.Read = r.read

	f.CPU = archdb.CPU(r.text(cpu))
	f.Load = LoadError{
		File: r.text(loadFile), Library: r.text(loadLibrary), Found: r.text(loadFound),
		Version: r.text(loadVersion), Symbol: r.text(loadSymbol),
	}
	return f
}

// withoutDoubts leaves out the versions of a kind of which the guesses name several, as people tell what they tried.
func withoutDoubts(statements []Fact) []Fact {
	versionOf := func(f Fact) string {
		if v, isCUDA := parseCUDA(f.Value); isCUDA && f.Kind != Torch {
			return v.String()
		}
		return dotted().FindString(f.Value)
	}
	return list.Filter(statements, func(f Fact) bool {
		isVersion := slices.Contains([]FactKind{Torch, TorchCUDA, NVCC, BuiltWith, JetPack}, f.Kind)
		return !isVersion || !f.IsGuess || !slices.ContainsFunc(statements, func(g Fact) bool {
			return g.Kind == f.Kind && g.IsGuess && versionOf(g) != versionOf(f)
		})
	})
}

// reader chooses among a log's statements, and notes which it has read.
type reader struct{ statements, read []Fact }

// note records a value that was made of statements from one source, of which like is one.
func (r *reader) note(kind FactKind, value string, like Fact) {
	like.Kind, like.Value = kind, value
	r.read = append(r.read, like)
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

// every returns all the statements of a kind that can be parsed, from the most trusted source that has any. It also
// returns the last of those statements.
func every[T any](r *reader, kind FactKind, parse func(string) (T, bool)) (values []T, last Fact) {
	for _, f := range r.statements {
		isLessTrusted := last.Source != "" && f.Source != last.Source
		if f.Kind != kind || isLessTrusted {
			continue
		}
		if value, ok := parse(f.Value); ok {
			values = append(values, value)
			last = f
		}
	}
	return values, last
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

// driver goes by tools before guesses. Among either it takes a Jetson's own release first, as its driver's number says
// less.
func (r *reader) driver() archdb.Driver {
	kinds := []FactKind{JetPack, L4T, Driver, DriverCUDA}
	rank := func(f Fact) int {
		if f.IsGuess {
			return len(kinds) + slices.Index(kinds, f.Kind)
		}
		return slices.Index(kinds, f.Kind)
	}
	ofDriver := list.Filter(r.statements, func(f Fact) bool { return slices.Contains(kinds, f.Kind) })
	slices.SortStableFunc(ofDriver, func(a, b Fact) int { return rank(a) - rank(b) })
	for _, f := range ofDriver {
		if d, ok := parseDriver(f.Kind, f.Value); ok {
			r.note(f.Kind, asWritten(f, d), f)
			return d
		}
	}
	return archdb.Driver{}
}

// asWritten gives a driver's CUDA as people write it, and not as 12080.
func asWritten(f Fact, d archdb.Driver) string {
	if f.Kind == DriverCUDA {
		return d.CUDA.String()
	}
	return f.Value
}

// driverOn leaves a JetPack to the Jetsons.
func driverOn(t archdb.Target, d archdb.Driver) archdb.Driver {
	if d.IsJetPack() && !t.Arch.Info().Tegra {
		return archdb.Driver{}
	}
	return d.On(t.Arch.Capability)
}

// codes joins all the lists of one source, since cuobjdump has a line for each image.
func (r *reader) codes(kind FactKind) []archdb.Code {
	lists, last := every(r, kind, parseCodes)
	codes := archdb.SortedCodes(slices.Concat(lists...))
	if len(codes) > 0 {
		r.note(kind, strings.Join(text.Strings(codes), " "), last)
	}
	return codes
}

// gpus goes by a tool's compute capabilities, and else by names. People also name GPUs that work, so several in prose
// are only candidates.
func (r *reader) gpus(builder archdb.Target) (gpus, candidates []archdb.Target) {
	named, said := r.namedGPUs(builder)
	archs, archSaid := every(r, capability, parseCapability)
	switch {
	case len(archs) > 0 && (!archSaid.IsGuess || len(named) == 0):
		said = archSaid
		for _, arch := range firstOfEach(archs, archdb.Arch.Chip) {
			withName := list.Filter(named, func(t archdb.Target) bool { return t.Arch.Chip() == arch.Chip() })
			gpus = append(gpus, list.FirstOr(withName, arch.Target()))
		}
	default:
		gpus = named
	}
	if said.IsGuess && len(gpus) > 1 {
		return nil, gpus
	}
	for i, t := range gpus {
		gpus[i] = r.asKnown(t)
		r.note(GPU, gpus[i].Name, said)
	}
	return gpus, nil
}

// namedGPUs has one GPU of each architecture. It leaves out the machine that built the code, unless prose names no
// other, as when code is built where it runs.
func (r *reader) namedGPUs(builder archdb.Target) ([]archdb.Target, Fact) {
	named, said := every(r, GPU, parseGPU)
	named = firstOfEach(named, func(t archdb.Target) archdb.Arch { return t.Arch })
	if said.IsGuess && len(named) > 1 {
		named = list.Filter(named, func(t archdb.Target) bool { return t.Arch != builder.Arch })
	}
	return named, said
}

// asKnown gives a GPU the name that its owner uses, where a tool has only its chip's, a number, or a name cut short.
func (r *reader) asKnown(t archdb.Target) archdb.Target {
	isChip := !t.Product || t.Arch.Info().Tegra && !strings.HasPrefix(t.Name, "jetson-")
	for _, f := range r.statements {
		if f.Kind != GPU {
			continue
		}
		other, isGPU := parseGPU(f.Value)
		if !isGPU || other.Arch.Chip() != t.Arch.Chip() || other.Name == t.Name {
			continue
		}
		if isChip || strings.HasPrefix(other.Name, t.Name+"-") {
			return other
		}
	}
	return t
}
