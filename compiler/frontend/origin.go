package frontend

import (
	"crypto/sha256"
	"strings"
)

// origin says whose a file is, and so what may be done to it.
type origin uint8

const (
	own      origin = iota // never trimmed
	compiler               // the toolkit's crt/, which the compiler relies on; never trimmed
	system                 // trimmed, but a branch on the architecture in it needs its own witness
	vendor                 // the toolkit's and PyTorch's headers
)

func (o origin) isTrimmed() bool { return o >= system }

type file struct {
	name   string // as line markers spell it
	origin origin
}

// origins sorts files as line markers first name them.
type origins struct {
	files     map[string]*file
	isVendors func(header string) bool // may be nil
	toolkit   string                   // the folder of cuda_runtime.h, which nvcc includes before all else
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
	inToolkit := o.toolkit != "" && strings.HasPrefix(f.name, o.toolkit)
	switch {
	case inToolkit && strings.HasPrefix(f.name, o.toolkit+"crt/"):
		f.origin = compiler
	case inToolkit && o.toolkit != "/usr/include/", // Debian's, which holds everyone's headers
		o.isVendors != nil && o.isVendors(f.name):
		f.origin = vendor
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
		if in == own || in == system {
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
		} else if in == own || in == system {
			hash.Write(s.text[d.start:d.end])
		}
	}
	flush(len(s.tokens))
	return Digest(hash.Sum(nil))
}
