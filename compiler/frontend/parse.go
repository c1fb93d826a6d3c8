package frontend

import "cmp"

// span is a run of tokens, from the first up to but not including the last.
type span struct{ from, to int }

// declaration is one at namespace scope, or a member of a class. The parser does not know types from values, so
// its names are all that it may declare, and perhaps more.
type declaration struct {
	span
	space     word // its outermost namespace, or 0
	names     []word
	qualifier word // the X of X::f
	traits    trait

	isTemplate bool // with parameters: it makes no code until it is used
	isLocal    bool // inline, static or constexpr: other files cannot need it
	isClass    bool
	always     bool // it has an effect that no name leads to, or the parser is unsure of it

	function *function
	members  []*function // at any depth
}

// function is a function's declaration or definition.
type function struct {
	name       int  // a token: an identifier or `operator`
	class      word // of a member that is declared in its class
	body       span // with its braces; empty if there is none
	traits     trait
	isTemplate bool
	evaluated  bool // the front end may need its body: constexpr, a deduced type, a friend
}

type parser struct {
	*source
	traits       map[word]trait
	declarations []*declaration
	namespaces   []word
}

// parse returns the declarations at namespace scope, and the names of all namespaces.
func parse(s *source) ([]*declaration, []word) {
	p := &parser{source: s, traits: map[word]trait{}}
	for t, names := range attributes {
		for _, w := range s.named(names) {
			p.traits[w] = t
		}
	}
	p.namespace(span{0, len(s.tokens)}, 0, 0)
	return p.declarations, p.namespaces
}

// deepest bounds the nesting of namespaces and classes; what lies deeper is kept as it is.
const deepest = 200

// namespace reads declarations. The tokens that open and close namespaces belong to none, and so always stay.
func (p *parser) namespace(in span, space word, depth int) {
	for i := in.from; i < in.to; {
		if brace, name := p.opening(i); brace > 0 && depth < deepest {
			if space != 0 {
				name = space
			}
			i = p.after(brace)
			p.namespace(span{brace + 1, i - 1}, name, depth+1)
			continue
		}
		d := p.declaration(span{i, in.to}, 0, depth)
		d.space, i = space, d.to
		p.declarations = append(p.declarations, d)
	}
}

// opening returns the brace and the name of a namespace or an `extern "C"` block that starts at i, or 0.
func (p *parser) opening(i int) (brace int, name word) {
	if p.at(i) == kwExtern && p.at(i+1) == literal && p.at(i+2) == openBrace {
		return i + 2, 0
	}
	if p.at(i) == kwInline {
		i++
	}
	if p.at(i) != kwNamespace {
		return 0, 0
	}
	for ; p.at(i) != semicolon; i = p.after(i) {
		if w := p.at(i); w == openBrace {
			return i, name
		} else if w >= firstName {
			name, p.namespaces = cmp.Or(name, w), append(p.namespaces, w)
		}
	}
	return 0, 0
}

// angles returns the token after the ">" that closes the "<" at i, or 0 if that is no template's.
func (p *parser) angles(i, limit int) int {
	for depth := 0; i < limit; i = p.after(i) {
		switch p.at(i) {
		case less:
			if before := p.at(i - 1); before >= firstName || before == kwTemplate || depth == 0 {
				depth++
			}
		case greater:
			if depth--; depth == 0 {
				return i + 1
			}
		case semicolon:
			return 0
		case openBrace: // T{} may be an argument, but a function's body means that a "<" was a comparison
			if next := p.at(p.after(i)); next >= kwNamespace || next == openSquare || next == tilde {
				return 0
			}
		}
	}
	return 0
}

// reader is the state of reading one declaration.
type reader struct {
	*parser
	*declaration
	limit, depth int
	class        word // that it is a member of
	lastName     int  // the token of the name that ends here, with its template arguments if any; or -1
	typeNames    int  // how many names and type keywords came so far
	evaluated    bool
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
		r.always = r.always || i == r.from // an explicit instantiation
	case kwUsing:
		r.always = r.always || r.at(i+1) == kwNamespace || r.at(i+1) == kwEnum
	case kwNamespace:
		r.always = true
	case kwInline, kwStatic:
		r.isLocal = true
	case kwConstexpr:
		r.isLocal, r.evaluated = true, true
	case kwFriend:
		r.evaluated = true
	case kwAuto:
		r.deduced = true
		r.typeNames++
	case kwOther:
		r.typeNames++
	case kwAttribute, kwAsm:
		r.declare(name)
		r.always = r.always || w == kwAsm && i == r.from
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
			r.qualifier = r.at(name)
			r.typeNames--
		}
	case openSquare, comma, colon:
		r.declare(name)
		return r.after(i), false
	case assign, openBrace:
		r.declare(name)
		return r.initialiser(i), false
	case openParen:
		return r.parenthesis(i, name)
	case less, greater, kwTry, kwAccess:
		return 0, false
	default:
		if w >= firstName {
			if before := r.at(i - 1); before != scope && before != tilde && before != kwTemplate || r.at(i-1) == tilde && r.at(i-2) != scope {
				r.qualifier = 0
			}
			r.lastName = i
			if r.typeNames++; r.at(i+1) == less {
				return r.angles(i+1, r.limit), false
			}
		}
	}
	return i + 1, false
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

// attribute reads the parentheses at i.
func (r *reader) attribute(i int) int {
	if r.at(i) == openParen && r.at(i+1) == openParen {
		for j := i + 2; j < r.after(i+1); j = r.after(j) {
			r.declaration.traits |= r.parser.traits[r.at(j)]
		}
	}
	return r.after(i)
}

// requirement steps over `requires`, and over the brackets that are its own.
func (r *reader) requirement(i int) int {
	isExpression := r.at(i-1) == kwRequires || r.at(i-1) == logical
	if i++; r.at(i) == openParen {
		i = r.after(i)
	}
	if isExpression && r.at(i) == openBrace {
		i = r.after(i)
	}
	for !isExpression && r.at(i) == logical && r.at(i+1) == openParen {
		i = r.after(i + 1)
	}
	return i
}

// initialiser steps to the end of the declaration. A comma in it may start another declarator.
func (r *reader) initialiser(i int) int {
	for ; i < r.limit && r.at(i) != semicolon; i = r.after(i) {
		if r.at(i) == comma {
			j := i + 1
			for r.at(j) == pointer || r.at(j) == logical || r.at(j) == kwOther {
				j++
			}
			r.declareAll(span{j, r.after(j)})
		}
	}
	return i
}
