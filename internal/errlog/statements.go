package errlog

import (
	"embed"
	"regexp"
	"strings"
	"sync"

	"archc/archdb"
)

//go:embed facts.toml
var factTable embed.FS

// Kind is what a fact is about. facts.toml names its groups after these.
type Kind string

// The kinds.
const (
	GPU        Kind = "gpu"
	Capability Kind = "capability"
	Driver     Kind = "driver"
	DriverCUDA Kind = "driver_cuda"
	JetPack    Kind = "jetpack"
	L4T        Kind = "l4t"
	CPU        Kind = "cpu"
	NVCC       Kind = "nvcc"
	GCC        Kind = "gcc"
	Torch      Kind = "torch"
	TorchCUDA  Kind = "torch_cuda"
	TorchCodes Kind = "torch_codes"
	TorchRange Kind = "torch_range" // the oldest and the newest of those
	NVRTC      Kind = "nvrtc"
	BuiltWith  Kind = "built_with" // the toolkit of the code that failed
	BuiltOn    Kind = "built_on"   // the GPU of the machine that built it
	Codes      Kind = "codes"      // its images

	// What the loader says.
	File    Kind = "file"
	Library Kind = "library"
	Found   Kind = "found"
	Version Kind = "version"
	Symbol  Kind = "symbol"
)

// Fact is one thing that a log states.
type Fact struct {
	Kind   Kind
	Value  string
	Source string // the tool that printed it
}

type source struct {
	Name string
	Text []*regexp.Regexp
}

// sources decodes the embedded table. It is part of the program, so a fault in it is a bug that every test finds.
var sources = sync.OnceValue(func() []source {
	var file struct{ Source []source }
	archdb.DecodeTable(factTable, "facts.toml", &file)
	return file.Source
})

// statements lists all that looks like a fact, from the most trusted source first.
func (l Log) statements() []Fact {
	const mostOfEach = 64
	var all []Fact
	for _, s := range sources() {
		for _, expr := range s.Text {
			rest := " " + ends(l.words)
			for range mostOfEach {
				at := expr.FindStringSubmatchIndex(rest)
				if at == nil {
					break
				}
				all = append(all, s.factsIn(rest, expr, at)...)
				if gpu := expr.SubexpIndex(string(GPU)); gpu == expr.NumSubexp() && at[2*gpu] > at[0] {
					at[1] = at[2*gpu] // it may have run on over the next one
				}
				rest = rest[at[1]:]
			}
		}
	}
	return all
}

// factsIn reads the groups of a match. Where a name stands twice, its groups are the parts of one version.
func (s source) factsIn(words string, expr *regexp.Regexp, at []int) (facts []Fact) {
	for i, name := range expr.SubexpNames() {
		if name == "" || at[2*i] < 0 {
			continue
		}
		value := strings.TrimSpace(words[at[2*i]:at[2*i+1]])
		if last := len(facts) - 1; last >= 0 && facts[last].Kind == Kind(name) {
			facts[last].Value += "." + value
		} else {
			facts = append(facts, Fact{Kind(name), value, s.Name})
		}
	}
	return facts
}
