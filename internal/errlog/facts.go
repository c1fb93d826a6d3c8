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
	MaybeGPUs  []archdb.Target // which prose names, where it names several and no tool tells
	Driver     archdb.Driver
	CPU        archdb.CPU
	NVCC       archdb.CUDA
	SomeCUDA   archdb.CUDA // only where neither NVCC nor BuiltWith is known
	GCC        int
	Torch      python.Torch
	TorchCodes []archdb.Code
	IsRange    bool // TorchCodes are only PyTorch's oldest and newest images
	NVRTC      archdb.CUDA

	// Of the code that failed.
	BuiltWith archdb.CUDA
	BuiltOn   archdb.Target // only where Codes are not known
	Codes     []archdb.Code
	Load      LoadError

	Read []Fact // the statements behind the other fields, but for CPU and Load

	statements []Fact // the most trusted first
	words      string
}

// LoadError is what the loader missed.
type LoadError struct{ File, Library, Found, Version, Symbol string }

// Facts reads the output of the tools in facts.toml, and then the prose. Replies only fill the gaps, and
// for somebody who has joined the thread, the others say nothing.
func (l Log) Facts() Facts {
	f := factsIn(l.passage)
	isDescribed := len(f.Read) > 0
	for _, r := range l.replies {
		if (isDescribed || l.IsReply) && !r.mayBeSubject {
			continue
		}
		if theirs := factsIn(r.passage); len(theirs.Read) > 0 && !f.contradicts(theirs) {
			f = chooseAmong(slices.Concat(f.statements, r.asGuesses(theirs.statements)), f.words)
			isDescribed = true
		}
	}
	return f
}

func factsIn(p passage) Facts {
	words := ends(p.words)
	return chooseAmong(statementsIn(words), words)
}

// asGuesses returns what a reply's statements may say of the subject. Another person has built other code.
func (r reply) asGuesses(statements []Fact) (guesses []Fact) {
	for _, f := range statements {
		isOfError := slices.Contains([]FactKind{loadFile, loadLibrary, loadFound, loadVersion, loadSymbol}, f.Kind)
		isOfCode := f.Kind == Codes || f.Kind == BuiltWith
		if isOfError || f.Kind == BuiltOn || isOfCode && !r.mayBeSubject {
			continue
		}
		f.Source += " in a reply"
		f.IsGuess = true
		guesses = append(guesses, f)
	}
	return guesses
}

// contradicts reports whether two sets of facts cannot be of one machine.
func (f Facts) contradicts(g Facts) bool {
	chipOf := func(gpus []archdb.Target) archdb.Capability { return list.FirstOr(gpus, archdb.Target{}).Arch.Chip() }
	return differ(chipOf(f.GPUs), chipOf(g.GPUs)) ||
		differ(f.Driver.CUDA, g.Driver.CUDA) ||
		differ(f.NVCC, g.NVCC) ||
		differ(f.Torch.Release(), g.Torch.Release()) ||
		differ(f.Torch.CUDA, g.Torch.CUDA)
}

// differ reports whether two values are both known, and not the same.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

// Sure returns the facts that remain without the guesses.
func (f Facts) Sure() Facts {
	return chooseAmong(list.Filter(f.statements, func(s Fact) bool { return !s.IsGuess }), f.words)
}

// States reports whether the log has a statement of any of some kinds, even one that could not be used.
func (f Facts) States(kinds ...FactKind) bool {
	return slices.ContainsFunc(f.statements, func(s Fact) bool { return slices.Contains(kinds, s.Kind) })
}

// listed is what follows a package's name in pip's or conda's list: its version, and conda's build and channel.
var listed = text.Pattern(`(?i)^(?:==| |-)(\d+\.\d+[\w.+]*)(?: \w+_\w+ (conda-forge|pytorch|nvidia|pypi)\b)?`)

// changed is what follows the version that somebody has left: "from 2.7 to 2.8".
var changed = text.Pattern(`^ (?:to|->|→) \S*\d`)

// Listed returns the version that pip's or conda's list gives for a package, and its channel if conda installed it.
func (f Facts) Listed(name string) (version, channel string) {
	rest := strings.ReplaceAll(" "+f.words, "_", "-")
	for found := name != ""; found; {
		_, rest, found = strings.Cut(rest, " "+python.NormalName(name))
		asWritten := f.words[len(f.words)-len(rest):]
		if m := listed().FindStringSubmatch(asWritten); len(m) > 0 && !changed().MatchString(asWritten[len(m[0]):]) {
			return strings.TrimRight(m[1], "."), strings.TrimSuffix(m[2], "pypi")
		}
	}
	return "", ""
}
