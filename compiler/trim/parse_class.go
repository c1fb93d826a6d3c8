package trim

// classOrEnum reads from `struct`, `class`, `union` or `enum` to the end of its body, or else of its name.
func (r *reader) classOrEnum(i int) int {
	isEnum, isScoped := r.at(i) == kwEnum, r.at(i+1) == kwClass
	if i++; isEnum && isScoped {
		i++
	}
	var name word
	for i > 0 {
		w := r.at(i)
		switch {
		case w == kwAttribute:
			i = r.attribute(i + 1)
		case w == openSquare && name == 0:
			i = r.attribute(i)
		case w == scope:
			if i++; name != 0 {
				r.qualifiers = append(r.qualifiers, name)
			}
		case w >= firstName && (name == 0 || r.at(i-1) == scope):
			name, i = w, r.name(i)
		default:
			if r.typeNames++; name != 0 {
				r.className, r.names = name, append(r.names, name)
			}
			return r.definition(i, name, isEnum, isScoped)
		}
	}
	return 0
}

// definition reads the bases and the body that may follow the name of a class or an enumeration.
func (r *reader) definition(i int, name word, isEnum, isScoped bool) int {
	if r.spells(i, "final") && (r.at(i+1) == colon || r.at(i+1) == openBrace) {
		i++
	}
	if r.at(i) == colon {
		for i > 0 && i < r.limit && r.at(i) != openBrace && r.at(i) != semicolon {
			if r.at(i) == less {
				i = r.angles(i, r.limit)
			} else {
				i = r.after(i)
			}
		}
	}
	if i == 0 || r.at(i) != openBrace {
		return i
	}
	body := span{i + 1, r.after(i) - 1}
	switch {
	case !isEnum:
		r.always = r.always || name == 0 && r.at(body.to+1) == semicolon // an anonymous union declares its members
		r.readMembers(body, name)
	case !isScoped:
		for j := body.from; j < body.to; j = r.after(j) {
			if r.at(j) >= firstName && (j == body.from || r.at(j-1) == comma) {
				r.declare(j)
			}
		}
	}
	return body.to + 1
}

func (r *reader) readMembers(body span, class word) {
	for i := body.from; i < body.to && r.depth < deepest; {
		if r.at(i) == kwAccess && r.at(i+1) == colon {
			i += 2
			continue
		}
		member := r.parser.declaration(span{i, body.to}, max(class, kwClass), r.depth+1)
		if f := member.function; f != nil {
			if r.standsAlone(member, class) {
				f.alone = member.span
			}
			member.members = append(member.members, f)
		}
		isVariable := member.isInline && !member.isConstexpr && member.function == nil
		r.holdsVariable = r.holdsVariable || isVariable || member.holdsVariable
		for _, f := range member.members {
			f.isTemplate = f.isTemplate || r.isTemplate
		}
		r.members, i = append(r.members, member.members...), member.to
	}
}

// standsAlone reports whether a member function can go without a change to its class, if nothing names it.
func (r *reader) standsAlone(member *declaration, class word) bool {
	f := member.function
	return len(member.names) == 1 && r.at(f.name) != class && len(member.members) == 0 && len(member.qualifiers) == 0 &&
		!f.isVirtual && !f.isFriend && !member.isAlias && !member.isOperator && !member.hasSeveral && !member.always &&
		f.traits&forCompiler == 0
}

func (s *source) spells(i int, spelling string) bool {
	return i < len(s.tokens) && string(s.text[s.tokens[i].start:s.tokens[i].end]) == spelling
}
