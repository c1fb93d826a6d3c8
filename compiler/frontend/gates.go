package frontend

// gated returns what to do in the place of keeping a declaration. A specialisation for a class cannot be chosen
// unless something else leads to that class, so it waits for that too.
func (r *reach) gated(d *declaration, keep func()) func() {
	if d.arguments.to <= d.arguments.from || d.hasSeveral || d.isAlias {
		return keep
	}
	return func() {
		for _, argument := range r.split(d.arguments) {
			if classes := r.classesOf(d, argument); classes != nil {
				keep = awaitAny(classes, keep)
			}
		}
		keep()
	}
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
	if r.at(i) < firstName || r.isTemplateParameter(d, names[0]) {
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

// isTemplateParameter reports whether a name is anywhere in a declaration's `template <...>`.
func (s *source) isTemplateParameter(d *declaration, name word) bool {
	for i := d.from; i < d.to && s.at(i) != openBrace; i = s.after(i) {
		if s.at(i) == kwTemplate && s.at(i+1) == less {
			for j := s.angles(i+1, d.to); j > i; j-- {
				if s.at(j-1) == name {
					return true
				}
			}
		}
	}
	return false
}
