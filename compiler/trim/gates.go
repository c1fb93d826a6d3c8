package trim

import "slices"

// gated returns what to do in the place of keeping a declaration. Some can only be chosen for a certain class, and so
// wait until something else leads to that class.
func (r *reach) gated(d *declaration, keep func()) func() {
	if d.hasSeveral || d.isAlias {
		return keep
	}
	return func() {
		for _, needed := range r.exactTypes(d) {
			if classes := r.classesOf(d, needed); classes != nil {
				keep = awaitAny(classes, keep)
			}
		}
		keep()
	}
}

// exactTypes are a specialisation's arguments, and those of an operator's parameters that no other type converts to.
func (r *reach) exactTypes(d *declaration) []span {
	if d.arguments.to > d.arguments.from {
		return r.split(d.arguments)
	}
	if !d.isOperator || d.function == nil || len(d.qualifiers) > 0 {
		return nil
	}
	var types []span
	for _, p := range r.split(d.function.parameters) {
		if before := r.at(p.to - 2); r.at(p.to-1) >= firstName && before != scope && before != kwConst {
			p.to-- // its name
		}
		isMutable := !slices.ContainsFunc(r.tokens[p.from:max(p.from, p.to)], func(t token) bool { return t.word == kwConst })
		if isMutable && r.spells(p.to-1, "&") || r.isDeduced(d, p) {
			types = append(types, p)
		}
	}
	return types
}

// isDeduced reports whether a type is an X<T>, where T is a parameter of the declaration's template.
func (r *reach) isDeduced(d *declaration, in span) bool {
	for i := in.from; i < in.to; i++ {
		if r.at(i) == less {
			return slices.ContainsFunc(r.split(span{i + 1, r.angles(i, in.to) - 1}), func(argument span) bool {
				isAlone := argument.to == argument.from+1 || argument.to == argument.from+2 && r.spells(argument.from+1, "...")
				return isAlone && r.at(argument.from) >= firstName && r.declaresParameter(d, r.at(argument.from))
			})
		}
	}
	return false
}

func awaitAny(classes []*entity, then func()) func() {
	return func() {
		for _, class := range classes {
			class.found.when(then)
		}
	}
}

// split cuts a list of arguments or parameters at its own commas.
func (s *source) split(list span) []span {
	var parts []span
	from := list.from
	for i := list.from; i < list.to; {
		next := s.after(i)
		switch s.at(i) {
		case less:
			if next = s.angles(i, list.to); next == 0 {
				return parts
			}
		case comma:
			parts, from = append(parts, span{from, i}), next
		}
		i = next
	}
	return append(parts, span{from, list.to})
}

// classesOf returns the classes of which a type such as `const A::B<T>*` must be one, or nil if it may be anything.
func (r *reach) classesOf(d *declaration, in span) []*entity {
	i := in.from
	for r.at(i) == kwConst || r.at(i) == scope {
		i++
	}
	var names []word
	for ; r.at(i) >= firstName; i += 2 {
		if names = append(names, r.at(i)); r.at(i+1) != scope {
			break
		}
	}
	if r.at(i) < firstName || r.mayBeParameter(d, names[0]) {
		return nil
	}
	if i++; r.at(i) == less {
		i = r.angles(i, in.to)
	}
	for i > 0 && i < in.to && (r.at(i) == kwConst || r.at(i) == pointer || r.at(i) == logical) {
		i++
	}
	if m := r.resolve(r.viewOf(d), names); i == in.to && m.rest == 0 {
		return m.classes
	}
	return nil
}

// templateParameters are those of all of a declaration's `template <...>`.
func (s *source) templateParameters(d *declaration) []span {
	var all []span
	for i := d.from; i < d.to && s.at(i) != openBrace; i = s.after(i) {
		if s.at(i) == kwTemplate && s.at(i+1) == less {
			all = append(all, s.split(span{i + 2, s.angles(i+1, d.to) - 1})...)
		}
	}
	return all
}

func (s *source) mayBeParameter(d *declaration, name word) bool {
	return slices.ContainsFunc(s.templateParameters(d), func(p span) bool {
		return slices.ContainsFunc(s.tokens[p.from:max(p.from, p.to)], func(t token) bool { return t.word == name })
	})
}

// declaresParameter reports whether a name is sure to be a parameter, with no default, of a declaration's template.
func (s *source) declaresParameter(d *declaration, name word) bool {
	return slices.ContainsFunc(s.templateParameters(d), func(p span) bool {
		return s.at(p.to-1) == name && p.to-p.from >= 2 && p.to-p.from <= 3 && s.at(p.to-2) != scope && s.at(p.to-2) != assign
	})
}
