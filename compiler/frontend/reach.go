package frontend

import (
	"slices"
	"sort"
)

// spaced is a name in an outermost namespace.
type spaced struct{ space, name word }

// reach decides what stays of a source. A name keeps every declaration of that name, in every namespace, so no
// overload or specialisation is ever lost from under a name that is used.
type reach struct {
	*source
	declarations []*declaration

	isClass   []bool          // for a name
	onDevice  map[spaced]bool // functions that are declared for the device somewhere
	launchers [][]word        // for a name, the namespaces in which it may instantiate a kernel
	launches  map[*function]bool

	reached []bool
	waiting [][]waiter // for a name
	kept    map[*declaration]bool
	queue   []*declaration
	emptied []span
}

// waiter is a declaration that stays once a name is reached, and a second one too unless that is 0.
type waiter struct {
	*declaration
	also word
}

// decide returns the declarations to drop and the bodies to empty.
func decide(s *source) (dropped, emptied []span) {
	declarations, namespaces := parse(s)
	r := &reach{source: s, declarations: declarations, onDevice: map[spaced]bool{}, launches: map[*function]bool{}, kept: map[*declaration]bool{},
		launchers: make([][]word, s.words), reached: make([]bool, s.words), waiting: make([][]waiter, s.words)}
	r.classify(namespaces)
	r.findLaunches()
	for _, d := range declarations {
		r.enter(d)
	}
	for _, name := range s.named(unnamed) {
		r.use(name)
	}
	for len(r.queue) > 0 {
		d := r.queue[len(r.queue)-1]
		r.queue = r.queue[:len(r.queue)-1]
		r.follow(d)
	}
	for _, d := range declarations {
		if !r.kept[d] {
			dropped = append(dropped, d.span)
		}
	}
	return dropped, r.emptied
}

// classify finds the names of device functions, and those that can only mean a class.
func (r *reach) classify(namespaces []word) {
	r.isClass = make([]bool, r.words)
	others := slices.Clone(namespaces)
	for _, d := range r.declarations {
		for _, f := range d.functions() {
			if f.traits&(onDevice|isKernel) != 0 {
				r.onDevice[spaced{d.space, r.nameOf(f)}] = true
			}
		}
		for _, name := range d.names {
			if d.isClass {
				r.isClass[name] = true
			} else if d.function == nil {
				others = append(others, name)
			}
		}
	}
	for _, name := range others {
		r.isClass[name] = false
	}
}

// enter keeps a declaration, or has it wait for the names that would need it.
func (r *reach) enter(d *declaration) {
	// X::f belongs to the class X, unless X may be another name for one, or a namespace.
	var class word
	if r.isClass[d.qualifier] {
		class = d.qualifier
	}
	// A member may run unnamed, as operators and virtual functions do; that matters unless only the host runs it.
	runsUnnamed := d.qualifier != 0 && (len(d.names) == 0 || !r.mayEmpty(d, d.function))
	switch {
	case r.isRoot(d), runsUnnamed && class == 0:
		r.keep(d)
	case runsUnnamed:
		r.await(waiter{declaration: d}, class)
	default:
		for _, name := range d.names {
			r.await(waiter{d, class}, name)
		}
	}
}

func (d *declaration) functions() []*function {
	if d.function == nil {
		return d.members
	}
	return append(slices.Clip(d.members), d.function)
}

// nameOf tells operators apart by their first token, as far as that is a word of its own.
func (s *source) nameOf(f *function) word {
	if s.at(f.name) == kwOperator {
		return -word(s.text[s.tokens[f.name+1].start])
	}
	return s.at(f.name)
}

func (r *reach) isRoot(d *declaration) bool {
	defines := d.function != nil && d.function.body.to > 0
	switch {
	case d.always, d.traits&forCompiler != 0, !r.mayTrim(d.span):
		return true
	case d.isTemplate: // it makes no code until it is used
		return false
	case d.traits&isKernel != 0, d.traits&onDevice != 0 && (!defines && !r.isPrototype(d) || defines && !d.isLocal):
		return true // kernels, device variables and the functions that other files may call are emitted unused
	case defines && !d.isLocal && r.onDevice[spaced{d.space, r.nameOf(d.function)}]:
		return true
	case d.function == nil && d.members == nil:
		return r.mayLaunch(d.span, d.space)
	}
	return slices.ContainsFunc(d.functions(), func(f *function) bool { return r.launches[f] && !f.isTemplate })
}

// isPrototype tells a function's declaration from a variable with arguments, where its first parameter shows it.
func (r *reach) isPrototype(d *declaration) bool {
	if d.function == nil {
		return false
	}
	first, second := r.at(d.function.name+2), r.at(d.function.name+3)
	return r.at(d.function.name) == kwOperator || first == closeParen || first >= firstName && second >= firstName ||
		first == kwOther && second != closeParen && second != comma && second != openParen
}

// mayTrim reports whether a span lies in libraries' files, with no pragma in or before it that is not understood.
func (s *source) mayTrim(in span) bool {
	first := sort.Search(len(s.directives), func(i int) bool { return s.directives[i].next >= in.from })
	var last *file
	for i := first - 1; i >= 0 && last == nil; i-- {
		last = s.directives[i].file
	}
	for _, d := range s.directives[first:] {
		if d.next >= in.to {
			break
		}
		if d.kind == unknown || d.next > in.from && (last == nil || !last.origin.isTrimmed()) {
			return false
		}
		if d.kind == marker {
			last = d.file
		}
	}
	return last != nil && last.origin.isTrimmed()
}

// mayEmpty reports whether a function has a body that only the host runs.
func (r *reach) mayEmpty(d *declaration, f *function) bool {
	if f == nil || f.body.to-f.body.from <= 2 || f.traits != 0 || f.evaluated || r.launches[f] {
		return false
	}
	// A definition need not repeat the attributes of its declaration.
	name := r.nameOf(f)
	redeclares := f.class == 0 && (r.onDevice[spaced{d.space, name}] || name > 0 && r.onDevice[spaced{0, name}])
	return !redeclares && r.mayTrim(f.body)
}

func (r *reach) await(w waiter, name word) { r.waiting[name] = append(r.waiting[name], w) }

func (r *reach) keep(d *declaration) {
	if !r.kept[d] {
		r.kept[d], r.queue = true, append(r.queue, d)
	}
}

func (r *reach) use(name word) {
	if name < firstName || r.reached[name] {
		return
	}
	r.reached[name] = true
	for _, w := range r.waiting[name] {
		if w.also == 0 || r.reached[w.also] {
			r.keep(w.declaration)
		} else {
			r.await(waiter{declaration: w.declaration}, w.also)
		}
	}
}

// follow uses the names in a declaration that stays. To declare a member is not to use its name.
func (r *reach) follow(d *declaration) {
	i := d.from
	useUpTo := func(end int) {
		for ; i < end; i++ {
			r.use(r.tokens[i].word)
		}
	}
	for _, f := range d.functions() {
		if f.class != 0 && !f.evaluated && r.at(f.name-1) != scope {
			useUpTo(f.name)
			i++
		}
		if r.mayEmpty(d, f) {
			useUpTo(f.body.from)
			i, r.emptied = f.body.to, append(r.emptied, f.body)
		}
	}
	useUpTo(d.to)
}
