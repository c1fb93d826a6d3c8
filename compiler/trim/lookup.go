package trim

import (
	"maps"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

// useAll takes every name in a span as used by code with a view.
func (r *reach) useAll(in span, v view) {
	for i := in.from; i < in.to; i++ {
		if w := r.tokens[i].word; w >= firstName || w == kwOperator {
			r.use(i, v)
		}
	}
}

// use looks up a name as the tokens around it ask. Where they leave a doubt, it looks in every way.
func (r *reach) use(i int, v view) {
	name, before := r.at(i), i-1
	if r.at(before) == kwTemplate {
		before--
	}
	switch {
	case r.at(before) == scope:
		r.lookUpBehind(r.at(before-1), name)
	case r.at(i+1) != scope && (r.at(before) == dot || r.at(before) == arrow && r.at(before-1) >= firstName):
		r.names[name].mentioned.establish() // after anything else, an arrow may lead to a return type
	default:
		r.lookUp(name, v)
		if next := r.at(i + 1); next == openParen || next == less {
			r.names[name].called.establish()
		}
	}
}

func (r *reach) lookUpBehind(qualifier, name word) {
	if qualifier < firstName { // ::f, or a member of X<T> or of a decltype
		qualifier = 0
	}
	v := r.spaces.behind(qualifier)
	r.lookUp(name, v)
	if name == kwOperator {
		v.enliven()
	}
}

func (r *reach) lookUp(name word, v view) {
	u := &r.names[name]
	u.mentioned.establish()
	for _, e := range u.entities {
		if !e.found.holds && v[e.space] {
			e.found.establish()
		}
	}
}

// meaning is what a qualified name stands for. If it has neither, it may be anything.
type meaning struct {
	classes []*entity // it is one of these, or lies in one
	spaces  view
	rest    int // how many of its names come after the class's
}

// resolve reads names such as A::B from the left, up to the first that is no namespace's.
func (r *reach) resolve(v view, names []word) meaning {
	for i, name := range names {
		var classes []*entity
		for _, e := range r.names[name].entities {
			if v[e.space] {
				if !e.onlyClass || r.spaces.isName(name) {
					return meaning{}
				}
				classes = append(classes, e)
			}
		}
		if !r.spaces.isName(name) {
			return meaning{classes: classes, rest: len(names) - 1 - i}
		}
		v = r.spaces.behind(name)
	}
	return meaning{spaces: v}
}

// viewOf is where the names in a declaration are looked up: in its namespace, in that of what it defines out of
// line, and in those that its functions nominate.
func (r *reach) viewOf(d *declaration) view {
	v := r.spaces.from(d.space)
	if len(d.qualifiers) > 0 {
		m := r.resolve(v, d.qualifiers)
		homes := m.spaces.with(nil)
		for _, class := range m.classes {
			homes[class.space] = true
		}
		v = v.with(nil)
		for _, n := range r.spaces.all {
			if (homes[n] || len(homes) == 0) && n.isWithin(d.space) {
				maps.Copy(v, r.spaces.from(n))
			}
		}
	}
	for i := d.from; i < d.to; i++ {
		if r.tokens[i].word == kwNamespace && r.at(i-1) == kwUsing {
			v = v.with(r.spaces.behind(r.lastName(i)))
		}
	}
	if d.always && len(d.names) == 0 { // the parser could not read it, so it may belong anywhere
		v = v.with(nil)
		for _, n := range r.spaces.all {
			if n.isWithin(d.space) {
				maps.Copy(v, r.spaces.from(n))
			}
		}
	}
	return v
}

func (r *reach) isType(name word, v view) bool {
	visible := list.Filter(r.names[name].entities, func(e *entity) bool { return v[e.space] })
	return len(visible) > 0 && list.Every(visible, func(e *entity) bool { return e.onlyType })
}

var identifier = text.Pattern(`[A-Za-z_]\w*`)

// useUnnamed uses what the compiler looks up itself, and the names in pragmas, such as the count of an `unroll`.
func (r *reach) useUnnamed() {
	r.spaces.global.live.establish()
	everywhere, standard := view{}, view{}
	for _, n := range r.spaces.all {
		everywhere[n], standard[n] = true, n.outermost == 0 || n.outermost == r.vocabulary["std"]
	}
	for _, name := range r.named(unnamed) {
		r.lookUp(name, standard)
		r.names[name].called.establish()
	}
	for _, d := range r.directives {
		if d.kind == attached || d.kind == unknown {
			for _, name := range r.named(strings.Join(identifier().FindAllString(string(r.text[d.start:d.end]), -1), " ")) {
				r.lookUp(name, everywhere)
			}
		}
	}
}
