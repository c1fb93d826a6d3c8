package trim

import (
	"crypto/sha256"
	"sort"
	"strings"
)

// origin says whose a file is, and so what may be done to it.
type origin uint8

const (
	own      origin = iota // never trimmed
	compiler               // the toolkit's crt/, which the compiler relies on; never trimmed
	system                 // a library that archc does not know
	standard               // the C++ library and the processor's intrinsics
	vendor                 // PyTorch's headers, and those that come with them
	toolkit
)

func (o origin) isTrimmed() bool { return o >= system }

// needsWitness reports whether a branch on the architecture in a file needs a witness for each way.
func (o origin) needsWitness() bool { return o == own || o == system || o == standard }

type file struct {
	name   string // as line markers spell it
	origin origin
}

// origins sorts files as line markers first name them.
type origins struct {
	files     map[string]*file
	isVendors func(header string) bool // may be nil
	toolkit   string                   // the folder of cuda_runtime.h, which nvcc includes before all else
	standard  string                   // the folder of <cmath>, which that includes
}

func (o *origins) file(spelled []byte, isSystem bool) *file {
	if f := o.files[string(spelled)]; f != nil {
		return f
	}
	f := &file{name: string(spelled)}
	if o.files == nil {
		o.files = map[string]*file{f.name: f} // the source itself, wherever it lies
		return f
	}
	o.files[f.name] = f
	if dir, ok := strings.CutSuffix(f.name, "/include/cuda_runtime.h"); ok && o.toolkit == "" {
		o.toolkit = dir + "/include/"
	}
	if dir, ok := strings.CutSuffix(f.name, "/cmath"); ok && isSystem && o.standard == "" {
		o.standard = dir + "/"
	}
	inToolkit := o.toolkit != "" && strings.HasPrefix(f.name, o.toolkit)
	switch {
	case inToolkit && strings.HasPrefix(f.name, o.toolkit+"crt/"):
		f.origin = compiler
	case inToolkit && o.toolkit != "/usr/include/": // Debian's, which holds everyone's headers
		f.origin = toolkit
	case o.isVendors != nil && o.isVendors(f.name):
		f.origin = vendor
	case isSystem && (o.standard != "" && strings.HasPrefix(f.name, o.standard) || strings.HasSuffix(f.name, "intrin.h")):
		f.origin = standard
	case inToolkit || isSystem:
		f.origin = system
	}
	return f
}

// Digest stands for a text.
type Digest [sha256.Size]byte

// branches digests all code but the toolkit's and PyTorch's. Two architectures with one digest took the same
// way through every `__CUDA_ARCH__` branch in it.
func (s *source) branches() Digest {
	hash, in, from := sha256.New(), own, 0
	var pending []byte
	flush := func(to int) {
		if in.needsWitness() {
			for _, t := range s.tokens[from:to] {
				pending = append(append(pending, s.text[t.start:t.end]...), ' ')
			}
		}
		hash.Write(pending)
		pending, from = pending[:0], to
	}
	for _, d := range s.directives {
		if flush(d.next); d.kind == marker {
			in = d.file.origin
		} else if in.needsWitness() {
			hash.Write(s.text[d.start:d.end])
		}
	}
	flush(len(s.tokens))
	return Digest(hash.Sum(nil))
}

// originOf returns the least trusted of the origins of a span's tokens. A pragma in or before it that is not
// understood makes it the user's own.
func (s *source) originOf(in span) origin {
	first := sort.Search(len(s.directives), func(i int) bool { return s.directives[i].next >= in.from })
	var last *file
	for i := first - 1; i >= 0 && last == nil; i-- {
		last = s.directives[i].file
	}
	least := toolkit
	for _, d := range s.directives[first:] {
		if d.next >= in.to {
			break
		}
		if d.kind == unknown {
			return own
		}
		if d.next > in.from {
			least = min(least, last.originOrOwn())
		}
		if d.kind == marker {
			last = d.file
		}
	}
	return min(least, last.originOrOwn())
}

func (s *source) mayTrim(in span) bool { return s.originOf(in).isTrimmed() }

func (f *file) originOrOwn() origin {
	if f == nil {
		return own
	}
	return f.origin
}
