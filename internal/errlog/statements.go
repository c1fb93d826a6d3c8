package errlog

import (
	"regexp"
	"strings"
	"sync"

	"archc/archdb"
)

// FactKind is what a fact is about. The groups in facts.toml are named after the kinds.
type FactKind string

// The kinds that an answer may name.
const (
	GPU        FactKind = "gpu"
	Driver     FactKind = "driver"
	DriverCUDA FactKind = "driver_cuda"
	JetPack    FactKind = "jetpack"
	L4T        FactKind = "l4t"
	NVCC       FactKind = "nvcc"
	GCC        FactKind = "gcc"
	Torch      FactKind = "torch"
	TorchCUDA  FactKind = "torch_cuda"
	TorchCodes FactKind = "torch_codes" // PyTorch's images
	TorchRange FactKind = "torch_range" // only the oldest and the newest of PyTorch's images
	NVRTC      FactKind = "nvrtc"
	BuiltWith  FactKind = "built_with" // the toolkit of the code that failed
	BuiltOn    FactKind = "built_on"   // the GPU of the machine that built the code that failed
	Codes      FactKind = "codes"      // the images of the code that failed
	SomeCUDA   FactKind = "cuda"       // a version of CUDA, with no word on whose it is
)

// The kinds that no answer names.
const (
	capability = "capability"
	cpu        = "cpu"

	// The fields of a LoadError.
	loadFile    = "file"
	loadLibrary = "library"
	loadFound   = "found"
	loadVersion = "version"
	loadSymbol  = "symbol"
)

// Fact is one thing that a log states.
type Fact struct {
	Kind   FactKind `json:"kind"`
	Value  string   `json:"value"`
	Source string   `json:"source"` // the tool that printed it

	// IsGuess says that no tool printed it for the person with the error: it is from prose, or from a reply.
	IsGuess bool `json:"guess,omitempty"`
}

// source is a row of facts.toml: a tool, and the patterns of its output.
type source struct {
	Name    string
	Text    []wordsPattern
	IsProse bool           `toml:"prose"`
	Signs   []wordsPattern // that the tool has run, where other programs print some of its lines too

	// The words before a value, and from it on, that make it no statement of what is there.
	NotAfter []wordsPattern `toml:"not_after"`
	NotAs    []wordsPattern `toml:"not_as"`
}

var sources = sync.OnceValue(func() []source {
	var file struct{ Source []source }
	archdb.DecodeTable(tables, "facts.toml", &file)
	return file.Source
})

// statementsIn lists all that looks like a fact in a log's words, from the most trusted source first.
func statementsIn(words string) (all []Fact) {
	for _, s := range sources() {
		if len(s.Signs) > 0 && !anyMatches(s.Signs, words) {
			s.Name = "the log"
		}
		for _, expr := range s.Text {
			all = append(all, s.statements(" "+words, expr.Regexp)...)
		}
	}
	return all
}

// statements lists what one of the source's patterns finds.
func (s source) statements(words string, expr *regexp.Regexp) (all []Fact) {
	const mostMatches = 64
	rest := words
	gpuGroup := expr.SubexpIndex(string(GPU))
	for range mostMatches {
		at := expr.FindStringSubmatchIndex(rest)
		if len(at) == 0 {
			break
		}
		if !s.isDisowned(words, len(words)-len(rest)+firstGroupIn(at)) {
			all = append(all, s.factsIn(rest, expr, at)...)
		}
		end := at[1]
		if gpuGroup == expr.NumSubexp() && at[2*gpuGroup] > at[0] {
			end = at[2*gpuGroup] // a GPU's name at the end of a pattern may have run on over the next match
		}
		rest = rest[end:]
	}
	return all
}

// firstGroupIn returns where the first group of a match starts.
func firstGroupIn(at []int) int { return max(at[0], at[2]) }

// isDisowned reports whether the words around the value at a place show that it is not of the machine that failed.
func (s source) isDisowned(words string, place int) bool {
	const longestLook = 80
	before, from := words[max(0, place-longestLook):place], words[place:min(len(words), place+longestLook)]
	return anyMatches(s.NotAfter, before) || anyMatches(s.NotAs, from)
}

// factsIn reads the groups of a match. Where a name stands twice, its groups are the parts of one version.
func (s source) factsIn(words string, expr *regexp.Regexp, at []int) (facts []Fact) {
	for i, name := range expr.SubexpNames() {
		if name == "" || at[2*i] < 0 {
			continue
		}
		value := strings.TrimSpace(words[at[2*i]:at[2*i+1]])
		if last := len(facts) - 1; last >= 0 && facts[last].Kind == FactKind(name) {
			facts[last].Value += "." + value
		} else {
			facts = append(facts, Fact{Kind: FactKind(name), Value: value, Source: s.Name, IsGuess: s.IsProse})
		}
	}
	return facts
}
