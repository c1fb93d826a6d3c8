package trim

import "slices"

// span is a run of tokens, from the first up to but not including the last.
type span struct{ from, to int }

// declaration is one at namespace scope, or a member of a class. The parser does not know types from values, so
// its names are all that it may declare, and perhaps more.
type declaration struct {
	span
	space      *namespace
	names      []word
	className  word   // the one of names that follows `struct`, `enum` or the like
	qualifiers []word // the A and B of A::B::f
	arguments  span   // of a specialisation, between its angles
	traits     trait

	isTemplate      bool // with parameters: it makes no code until it is used
	isInstantiation bool // `template class X<int>;`, which makes code of every member
	isAlias         bool // typedef or using
	isOperator      bool
	isInline        bool
	isStatic        bool
	isConstexpr     bool
	isExtern        bool
	hasCLinkage     bool // so it is the same in every namespace
	hasDeclarator   bool // it declares more than a class or an enumeration
	hasSeveral      bool // declarators, or it is a bit-field
	hasInitialiser  bool // or a body
	holdsVariable   bool // it is a class with an inline variable
	always          bool // it has an effect that no name leads to, or the parser is unsure of it

	function *function
	members  []*function // at any depth
}

// isLocal reports whether no other file can need a function.
func (d *declaration) isLocal() bool { return d.isInline || d.isStatic || d.isConstexpr }

// qualifier is the B of A::B::f, or 0.
func (d *declaration) qualifier() word {
	if len(d.qualifiers) == 0 {
		return 0
	}
	return d.qualifiers[len(d.qualifiers)-1]
}

func (d *declaration) functions() []*function {
	if d.function == nil {
		return d.members
	}
	return append(slices.Clip(d.members), d.function)
}

// function is a function's declaration or definition.
type function struct {
	name       int  // a token: an identifier or `operator`
	class      word // of a member that is declared in its class
	parameters span // without their parentheses
	body       span // with its braces; empty if there is none
	alone      span // the whole of a member that only its name leads to; empty for any other
	traits     trait
	isTemplate bool
	isVirtual  bool
	isFriend   bool
	evaluated  bool // the front end may need its body: constexpr, a deduced type, a friend
}

type parser struct {
	*source
	traits       map[word]trait
	declarations []*declaration
	spaces       *namespaces
}

// parse returns the declarations at namespace scope, and their namespaces.
func parse(s *source) ([]*declaration, *namespaces) {
	p := &parser{source: s, traits: map[word]trait{}, spaces: newNamespaces()}
	for t, names := range attributes {
		for _, w := range s.named(names) {
			p.traits[w] = t
		}
	}
	for i, t := range s.tokens { // an alias may be in a function too
		if name := s.at(i + 1); t.word == kwNamespace && s.at(i+2) == assign {
			p.spaces.aliases[name] = append(p.spaces.aliases[name], s.lastName(i))
		}
	}
	p.namespace(span{0, len(s.tokens)}, p.spaces.global, false, 0)
	return p.declarations, p.spaces
}

// deepest bounds the nesting of namespaces and classes; what lies deeper is kept as it is.
const deepest = 200

// namespace reads declarations. The tokens that open, close, nominate and rename namespaces belong to none, and so
// always stay.
func (p *parser) namespace(in span, space *namespace, isC bool, depth int) {
	for i := in.from; i < in.to; {
		brace, inner := p.opening(i, space)
		switch {
		case brace > 0 && depth < deepest:
			isInnerC := p.spells(i+1, `"C"`) || isC && p.at(i) != kwExtern
			i = p.after(brace)
			p.namespace(span{brace + 1, i - 1}, inner, isInnerC, depth+1)
		case p.at(i) == kwUsing && p.at(i+1) == kwNamespace:
			space.nominates = append(space.nominates, p.lastName(i))
			i = p.unsure(span{i, in.to}).to
		case p.at(i) == kwNamespace && p.at(i+2) == assign:
			i = p.unsure(span{i, in.to}).to
		default:
			d := p.declaration(span{i, in.to}, 0, depth)
			d.space, d.hasCLinkage, i = space, isC || p.spells(i+1, `"C"`), d.to
			p.declarations = append(p.declarations, d)
		}
	}
}

// opening returns the brace of a namespace or an `extern "C"` block that starts at i, or 0, and what it opens.
func (p *parser) opening(i int, in *namespace) (brace int, opened *namespace) {
	if p.at(i) == kwExtern && p.at(i+1) == literal && p.at(i+2) == openBrace {
		return i + 2, in
	}
	if p.at(i) != kwNamespace && (p.at(i) != kwInline || p.at(i+1) != kwNamespace) {
		return 0, nil
	}
	for brace = i; p.at(brace) != openBrace; brace = p.after(brace) {
		if p.at(brace) == semicolon {
			return 0, nil
		}
	}
	for isInline := false; i < brace; i = p.after(i) {
		if isInline = isInline || p.at(i) == kwInline; p.at(i) >= firstName {
			in, isInline = p.spaces.open(in, p.at(i), isInline), false
		}
	}
	return brace, in
}
