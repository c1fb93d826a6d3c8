// Package loss finds the kernels that lose their work on one architecture, by holding its PTX against that of others,
// and takes them out of the PTX. It is pure.
//
// A source loses work where an `#if __CUDA_ARCH__` leaves a kernel, or a helper of it, without a real body. That
// compiles without a word. So a kernel is first reduced to a summary of what it does: whether it changes memory,
// which of its inputs reach that change, and how it traps. Only summaries are compared, since a fallback that does
// the same more slowly shares few instructions with the code that it replaces.
//
// A function is read in stages, each in the file of its name: module (the text, cut up), code (one body), program (a
// body with those that it calls), operation (what each step does), flow (where values point), slice (what a result
// depends on) and summary. judge holds two summaries against each other.
package loss

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// Kind is how a kernel loses its work.
type Kind string

// The kinds.
const (
	none    Kind = ""        // it keeps its work
	Missing Kind = "missing" // the architecture does not have the kernel at all
	Empty   Kind = "empty"   // it changes no memory
	Traps   Kind = "traps"   // it stops, or complains, where it worked
	Blind   Kind = "blind"   // an input no longer reaches its result
	Mute    Kind = "mute"    // it no longer writes one of its outputs
)

// Loss is a kernel, or a device function that other sources may call, without its work.
type Loss struct {
	Name string // mangled
	Kind Kind
}

// IsInferred reports whether the loss rests on following data through the kernel, which can go wrong where two
// compilers arrange the same source in different ways. The other kinds are plain to see.
func (l Loss) IsInferred() bool { return l.Kind == Blind || l.Kind == Mute }

// Compare returns what a module loses beside references: the same source's code for other architectures. They are
// taken to be right, and may differ among themselves, so a kernel has to fall short of each one in which it works.
//
// In relocatable code, other sources' kernels may call its device functions, so those are compared too.
func Compare(module *Module, references []*Module, isRelocatable bool) []Loss {
	var losses []Loss
	for _, f := range module.functions {
		isCalledFromOutside := isRelocatable && f.isExported
		isCompared := f.isKernel || isCalledFromOutside
		if !isCompared || archdb.IsDispatched(f.name) {
			continue
		}
		var others []*function
		for _, reference := range references {
			if other := reference.counterpart(f); other != nil {
				others = append(others, other)
			}
		}
		if kind := f.lossBesideAll(others); kind != none {
			losses = append(losses, Loss{f.name, kind})
		}
	}
	return losses
}

// Lacks returns the kernels of a reference that a module does not have, or that write fewer outputs there. It asks less
// of a loss than Compare, for where the reference's code can take the module's place at no risk.
func Lacks(module, reference *Module) []Loss {
	var losses []Loss
	for _, f := range reference.functions {
		switch own := module.counterpart(f); {
		case !f.isKernel:
		case own != nil && own.isSameAs(f):
		case !f.summary().hasEffect:
		case own == nil:
			losses = append(losses, Loss{f.name, Missing})
		case own.summary().dropsOutput(f.summary()):
			losses = append(losses, Loss{own.name, Mute})
		}
	}
	return losses
}

// lossBesideAll says how a function falls short of its other forms, if it does so of each one that works.
func (f *function) lossBesideAll(others []*function) (kind Kind) {
	if len(others) == 1 && f.isSameAs(others[0]) {
		return none
	}
	for _, other := range others {
		if !other.works(others) {
			continue
		}
		if kind = f.summary().lossBeside(other.summary()); kind == none {
			break
		}
	}
	return kind
}

// works reports whether a function does its work, as far as its forms for other architectures show.
func (f *function) works(forms []*function) bool {
	s := f.summary()
	trapsBeside := func(other *function) bool { return s.lossBeside(other.summary()) == Traps }
	return s.hasEffect && !slices.ContainsFunc(forms, trapsBeside)
}

// counterpart finds the module's own form of another module's function. A name may hold a list of architectures or a
// random number, which differ between two runs of nvcc.
func (m *Module) counterpart(f *function) *function {
	if same := m.byName[f.name]; same != nil {
		return same
	}
	if m.byStableName == nil {
		m.byStableName = map[string][]*function{}
		for _, own := range m.functions {
			name := fatbin.StableName(own.name)
			m.byStableName[name] = append(m.byStableName[name], own)
		}
	}
	if alike := m.byStableName[fatbin.StableName(f.name)]; len(alike) == 1 {
		return alike[0]
	}
	return nil
}

// isSameAs reports whether two functions have the same text, and depend on no other.
func (f *function) isSameAs(other *function) bool {
	return f.body == other.body && !strings.Contains(f.body, "call")
}

// Names lists the functions that have the losses, each once.
func Names(losses []Loss) []string {
	return list.Distinct(list.Map(losses, func(l Loss) string { return l.Name }))
}
