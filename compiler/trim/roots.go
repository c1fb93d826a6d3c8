package trim

import "slices"

// level is how a trimmed source is used, and so what has to stay of it.
type level uint8

const (
	witnessed level = iota // by cicc, and compared with an untrimmed compile
	forDevice              // by cicc, with nothing to compare it with
	forHost                // by cudafe++ and the host compiler, likewise
)

// isRoot reports whether a declaration stays although nothing names it.
func (r *reach) isRoot(d *declaration) bool {
	from := r.originOf(d.span)
	switch {
	case d.always, d.traits&forCompiler != 0, !from.isTrimmed():
		return true
	case d.isTemplate: // it makes no code until it is used
		return false
	}
	return r.isOnDevice(d) || r.instantiatesEffect(d) || r.level != witnessed && r.isOnHost(d, from)
}

// isOnDevice reports whether cicc emits a declaration unused: a kernel, a variable, or a function that other files may call.
func (r *reach) isOnDevice(d *declaration) bool {
	if f := d.function; f != nil && f.body.to > 0 && d.traits&isKernel == 0 {
		return !d.isLocal() && r.onDevice[spaced{d.space.outermost, r.nameOf(f)}]
	}
	return d.traits&isKernel != 0 || d.traits&onDevice != 0 && !r.isPrototype(d)
}

func (r *reach) instantiatesEffect(d *declaration) bool {
	if d.function == nil {
		return r.mayHaveEffect(d.span, d.space)
	}
	return r.hasEffect[d.function]
}

// isOnHost reports whether a declaration that is no template may leave a symbol or an initialiser in the object.
func (r *reach) isOnHost(d *declaration, from origin) bool {
	isForCompiler := func(f *function) bool { return f.traits&forCompiler != 0 && !f.isTemplate }
	switch {
	case from == system: // to name a template's instance, even by an alias, may emit a kernel or register something
		return true
	case d.holdsVariable, slices.ContainsFunc(d.members, isForCompiler):
		return true
	case d.isAlias, d.isExtern && !d.hasInitialiser && d.function == nil:
		return false
	case d.function != nil && d.function.body.to > 0:
		return !d.isLocal()
	case d.isConstexpr: // some of the toolkit's are device variables to cicc alone, and its stubs name them
		return d.isExtern || len(d.qualifiers) > 0 || from == toolkit
	case d.function != nil:
		return d.hasSeveral || !r.isPrototype(d)
	}
	return d.hasDeclarator
}

// isPrototype tells a function's declaration from a variable with arguments, `Foo x(y);`, where its tokens show it.
func (r *reach) isPrototype(d *declaration) bool {
	f := d.function
	if f == nil {
		return false
	}
	if d.isOperator || f.parameters.from == f.parameters.to || r.spells(f.name-1, "void") {
		return true
	}
	return slices.ContainsFunc(r.split(f.parameters), func(p span) bool {
		first, second, last := r.at(p.from), r.at(p.from+1), r.at(p.to-1)
		if first == kwConst || first == kwClass || first == kwType && second != openParen && second != openBrace || last == pointer || last == logical {
			return true
		}
		if second == pointer && len(d.qualifiers) == 0 && r.isType(first, r.spaces.from(d.space)) {
			return true
		}
		for i := p.from; i < p.to-1; i = r.after(i) {
			if r.at(i+1) >= firstName && (r.at(i) >= firstName || r.at(i) == greater && r.at(i+2) == assign) {
				return true
			}
		}
		return r.classesOf(d, p) != nil || last >= firstName && r.classesOf(d, span{p.from, p.to - 1}) != nil
	})
}

// mayDrop reports whether a member of a class that stays may go if nothing names it.
func (r *reach) mayDrop(f *function) bool {
	from := r.originOf(f.alone)
	return from.isTrimmed() && (r.level == witnessed || from != system) && (f.isTemplate || !r.hasEffect[f])
}

// mayEmpty reports whether a function has a body that only the host runs, and that cicc can do without.
func (r *reach) mayEmpty(d *declaration, f *function) bool {
	if f.body.to-f.body.from <= 2 || f.traits != 0 || f.evaluated || r.hasEffect[f] {
		return false
	}
	// Only a witness would see a kernel lost, so without one there must be no way to instantiate any: neither the
	// libraries' own, nor the user's through a template that calls back.
	if r.level == forHost || r.level == forDevice && (r.hasKernelTemplates || f.isTemplate || r.originOf(f.body) <= system) {
		return false
	}
	// A definition need not repeat the attributes of its declaration.
	name := r.nameOf(f)
	redeclares := f.class == 0 && (r.onDevice[spaced{d.space.outermost, name}] || name > 0 && r.onDevice[spaced{0, name}])
	return !redeclares && r.mayTrim(f.body)
}

// spaced is a name in an outermost namespace.
type spaced struct{ space, name word }

// nameOf tells operators apart by their first token, as far as that is a word of its own.
func (s *source) nameOf(f *function) word {
	if s.at(f.name) == kwOperator {
		return -word(s.text[s.tokens[f.name+1].start])
	}
	return s.at(f.name)
}
