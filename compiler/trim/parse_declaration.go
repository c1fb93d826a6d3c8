package trim

// reader is the state of reading one declaration.
type reader struct {
	*parser
	*declaration
	limit, depth int
	class        word // that it is a member of
	lastName     int  // the token of the name that ends here, with its template arguments if any; or -1
	typeNames    int  // how many names and type keywords came so far
	isVirtual    bool
	isFriend     bool
	deduced      bool
}

// declaration reads the first declaration in a span.
func (p *parser) declaration(in span, class word, depth int) *declaration {
	d := &declaration{span: in}
	r := reader{parser: p, declaration: d, limit: in.to, depth: depth, class: class, lastName: -1}
	for i := in.from; ; {
		if i >= in.to {
			return p.unsure(in)
		}
		next, ended := r.step(i)
		if next <= i || next > in.to {
			return p.unsure(in)
		}
		i = next
		if ended {
			d.to = i
			return d
		}
	}
}

// unsure takes everything up to the next semicolon, to be kept as it is.
func (p *parser) unsure(in span) *declaration {
	i := in.from
	for i < in.to && p.at(i) != semicolon {
		i = p.after(i)
	}
	return &declaration{span: span{in.from, min(i+1, in.to)}, always: true}
}

// step reads one part of a declaration. It returns the token after that, or 0 if it is unsure.
func (r *reader) step(i int) (next int, ended bool) {
	name := r.lastName
	r.lastName = -1
	switch w := r.at(i); w {
	case semicolon:
		r.declare(name)
		return i + 1, true
	case kwStaticAssert:
		if end := r.after(i + 1); r.at(end) == semicolon {
			return end + 1, true
		}
		return 0, false
	case kwTemplate:
		if r.at(i+1) == less {
			r.isTemplate = r.isTemplate || r.at(i+2) != greater
			return r.angles(i+1, r.limit), false
		}
		if !r.isExtern && r.at(i-1) != scope {
			r.isInstantiation, r.always = true, true
		}
	case kwUsing:
		r.isAlias, r.always = true, r.always || r.at(i+1) == kwNamespace || r.at(i+1) == kwEnum
	case kwNamespace:
		r.always = true
	case kwTypedef, kwInline, kwStatic, kwExtern, kwConstexpr, kwFriend, kwVirtual:
		r.specifier(i)
	case kwAuto:
		r.deduced = true
		r.typeNames++
	case kwType:
		r.typeNames++
	case kwAttribute, kwAsm:
		r.declare(name)
		r.always = r.always || w == kwAsm && r.typeNames == 0 // a directive, and not the label of a name
		return r.attribute(i + 1), false
	case kwDecltype:
		if r.at(i+1) == openParen {
			r.deduced = r.deduced || r.at(i+2) == kwAuto
			r.typeNames++
			return r.after(i + 1), false
		}
	case kwRequires:
		return r.requirement(i), false
	case kwClass, kwEnum:
		return r.classOrEnum(i), false
	case kwOperator:
		return r.operator(i)
	case scope:
		if name >= 0 && r.at(r.from) != kwUsing {
			r.qualifiers = append(r.qualifiers, r.at(name))
			r.typeNames--
		}
	case openSquare:
		r.declare(name)
		return r.attribute(i), false
	case comma, colon:
		r.declare(name)
		r.hasSeveral, r.qualifiers = true, nil
	case assign, openBrace:
		r.declare(name)
		r.hasInitialiser = true
		return r.initialiser(i), false
	case openParen:
		return r.parenthesis(i, name)
	case less, greater, kwTry, kwAccess:
		return 0, false
	default:
		if w >= firstName {
			r.lastName, r.hasDeclarator = i, true
			r.typeNames++
			return r.name(i), false
		}
	}
	return i + 1, false
}

func (r *reader) specifier(i int) {
	switch r.at(i) {
	case kwTypedef:
		r.isAlias = true
	case kwInline:
		r.isInline = true
	case kwStatic:
		r.isStatic = true
	case kwExtern:
		r.isExtern = true
	case kwConstexpr:
		r.isConstexpr = true
	case kwFriend:
		r.isFriend = true
	case kwVirtual:
		r.isVirtual = true
	}
}

// name reads one name of a declarator or a type, with its template arguments.
func (r *reader) name(i int) int {
	if before := r.at(i - 1); before != scope && (before != tilde && before != kwTemplate || r.at(i-2) != scope) {
		r.qualifiers = nil
	}
	if r.arguments = (span{}); r.at(i+1) != less {
		return i + 1
	}
	end := r.angles(i+1, r.limit)
	r.arguments = span{i + 2, end - 1}
	return end
}

func (r *reader) declare(name int) {
	if name >= 0 {
		r.names = append(r.names, r.at(name))
	}
}

// declareAll takes every name in a span as declared.
func (r *reader) declareAll(in span) {
	for i := in.from; i < in.to; i++ {
		if r.at(i) >= firstName {
			r.declare(i)
		}
	}
}

// attribute reads the brackets at i, which hold attributes if they are double.
func (r *reader) attribute(i int) int {
	if w := r.at(i); w == r.at(i+1) && (w == openParen || w == openSquare) {
		for j := i + 2; j < r.after(i+1); j = r.after(j) {
			r.declaration.traits |= r.parser.traits[r.at(j)]
		}
	}
	return r.after(i)
}

// requirement steps over a `requires` clause: terms with && or || between. It returns 0 if it is unsure.
func (r *reader) requirement(i int) int {
	for {
		if i = r.term(i + 1); i == 0 || r.at(i) != logical {
			return i
		}
	}
}

func (r *reader) term(i int) int {
	switch r.at(i) {
	case openParen, literal, kwOther:
		return r.after(i)
	case kwRequires:
		if i++; r.at(i) == openParen {
			i = r.after(i)
		}
		return r.after(i)
	case scope:
		i++
	}
	for ; r.at(i) >= firstName; i++ {
		switch i++; r.at(i) {
		case openParen: // of a builtin, such as __is_enum(T)
			return r.after(i)
		case less:
			i = r.angles(i, r.limit)
		}
		if i == 0 || r.at(i) != scope {
			return i
		}
		if r.at(i+1) == kwTemplate {
			i++
		}
	}
	return 0
}

// initialiser steps to the end of the declaration. A comma in it may start another declarator.
func (r *reader) initialiser(i int) int {
	for ; i < r.limit && r.at(i) != semicolon; i = r.after(i) {
		if r.at(i) == comma {
			j := i + 1
			for r.at(j) == pointer || r.at(j) == logical || r.at(j) == kwConst {
				j++
			}
			r.declareAll(span{j, r.after(j)})
		}
	}
	return i
}
