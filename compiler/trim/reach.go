package trim

import "slices"

// fact is something that may turn out to be true of the code that stays, and what follows if it does.
type fact struct {
	holds bool
	then  []func()
}

func (f *fact) when(do func()) {
	if f.holds {
		do()
	} else {
		f.then = append(f.then, do)
	}
}

func (f *fact) establish() {
	if !f.holds {
		f.holds = true
		for _, do := range f.then {
			do()
		}
		f.then = nil
	}
}

// entity is all that a namespace declares under a name. It stays or goes together, so no overload is ever lost from
// under a name that is used.
type entity struct {
	space     *namespace
	onlyClass bool // or enumeration
	onlyType  bool
	found     fact
}

// usage is what is known of a name.
type usage struct {
	entities     []*entity
	mentioned    fact   // in any way, as a member's name would be
	called       fact   // with no qualifier, so its arguments' namespaces are searched too
	instantiated bool   // it is in an explicit instantiation
	effectIn     []word // the outermost namespaces in which it is a template that may have an effect
}

// reach decides what stays of a source.
type reach struct {
	*source
	level        level
	declarations []*declaration
	spaces       *namespaces
	names        []usage

	onDevice           map[spaced]bool // functions that are declared for the device somewhere
	hasEffect          map[*function]bool
	hasKernelTemplates bool // in its libraries

	kept    map[*declaration]bool
	members map[*function]bool // those of kept classes that can go alone, and whether they stay
	queue   []func()
	emptied []span
}

// decide returns the declarations to drop and the bodies to empty.
func decide(s *source, l level) (dropped, emptied []span) {
	r := &reach{
		source: s, level: l, names: make([]usage, s.words), onDevice: map[spaced]bool{},
		hasEffect: map[*function]bool{}, kept: map[*declaration]bool{}, members: map[*function]bool{},
	}
	r.declarations, r.spaces = parse(s)
	for _, d := range r.declarations {
		r.index(d)
	}
	r.findEffects()
	for _, d := range r.declarations {
		r.enter(d)
	}
	r.useUnnamed()
	for len(r.queue) > 0 {
		next := r.queue[len(r.queue)-1]
		r.queue = r.queue[:len(r.queue)-1]
		next()
	}
	for _, d := range r.declarations {
		if !r.kept[d] {
			dropped = append(dropped, d.span)
		}
	}
	for f, stays := range r.members {
		if !stays {
			dropped = append(dropped, f.alone)
		}
	}
	return dropped, r.emptied
}

// index notes what a declaration declares.
func (r *reach) index(d *declaration) {
	for _, f := range d.functions() {
		if f.traits&(onDevice|isKernel) != 0 {
			r.onDevice[spaced{d.space.outermost, r.nameOf(f)}] = true
		}
	}
	if d.isInstantiation {
		for _, name := range slices.Concat(d.names, d.qualifiers) {
			r.names[name].instantiated = true
		}
	}
	if len(d.qualifiers) == 0 {
		for _, name := range d.names {
			e := r.entity(d.space, name)
			e.onlyClass = e.onlyClass && name == d.className
			e.onlyType = e.onlyType && (name == d.className || d.isAlias && (d.hasInitialiser || r.at(d.from) != kwUsing))
		}
	}
}

func (r *reach) entity(space *namespace, name word) *entity {
	u := &r.names[name]
	for _, e := range u.entities {
		if e.space == space {
			return e
		}
	}
	u.entities = append(u.entities, &entity{space: space, onlyClass: true, onlyType: true})
	return u.entities[len(u.entities)-1]
}

// enter keeps a declaration, or has it wait for what would need it.
func (r *reach) enter(d *declaration) {
	if r.isRoot(d) {
		r.keep(d)
		return
	}
	keep := r.gated(d, func() { r.keep(d) })
	switch {
	case len(d.qualifiers) > 0:
		r.enterQualified(d, keep)
	case d.isOperator:
		d.space.live.when(keep)
	default:
		for _, name := range d.names {
			e := r.entity(d.space, name)
			e.found.when(keep)
			switch {
			case d.hasCLinkage:
				r.names[name].mentioned.when(e.found.establish)
			case name != d.className:
				r.names[name].called.when(func() { d.space.live.when(e.found.establish) })
			}
		}
	}
}

// enterQualified has X::f wait for the class X, where X is sure to be one, and for the name f.
func (r *reach) enterQualified(d *declaration, keep func()) {
	awaitName := func() {
		if d.isOperator || r.isInstantiated(d) {
			keep()
		}
		for _, name := range d.names {
			r.names[name].mentioned.when(keep)
		}
	}
	owners := r.resolve(r.spaces.from(d.space), d.qualifiers).classes
	if len(owners) == 0 {
		d.space.live.when(awaitName)
	}
	for _, class := range owners {
		class.found.when(awaitName)
	}
}

// isInstantiated reports whether a declaration may be, or belong to, a class that is instantiated explicitly.
func (r *reach) isInstantiated(d *declaration) bool {
	return slices.ContainsFunc(slices.Concat(d.names, d.qualifiers), func(name word) bool { return r.names[name].instantiated })
}

func (r *reach) keep(d *declaration) {
	if !r.kept[d] {
		r.kept[d], r.queue = true, append(r.queue, func() { r.follow(d) })
	}
}

// follow uses the names in a declaration that stays, but for those of members that wait for their own.
func (r *reach) follow(d *declaration) {
	v := r.viewOf(d)
	v.enliven()
	rest, isInstantiated := d.span, r.isInstantiated(d)
	for _, f := range d.functions() {
		if f.alone.to == 0 || isInstantiated || !r.mayDrop(f) {
			rest.from = r.followFunction(d, f, rest.from, v)
			continue
		}
		r.useAll(span{rest.from, f.alone.from}, v)
		rest.from, r.members[f] = f.alone.to, false
		r.names[r.at(f.name)].mentioned.when(func() {
			r.members[f] = true
			r.queue = append(r.queue, func() { r.useAll(span{r.followFunction(d, f, f.alone.from, v), f.alone.to}, v) })
		})
	}
	r.useAll(rest, v)
}

// followFunction uses the names from a token up to a function's own, and on to its body if that is emptied. It
// returns where it stopped.
func (r *reach) followFunction(d *declaration, f *function, i int, v view) int {
	if name := r.at(f.name); name >= firstName && !f.isFriend && r.at(f.name-1) != scope { // to declare is not to call
		r.useAll(span{i, f.name}, v)
		if i = f.name + 1; f.class == 0 {
			r.lookUp(name, view{d.space: true})
		} else {
			r.names[name].mentioned.establish() // for its definition, and those that override it
		}
	}
	if r.mayEmpty(d, f) {
		r.useAll(span{i, f.body.from}, v)
		i, r.emptied = f.body.to, append(r.emptied, f.body)
	}
	return i
}
