package trim

import (
	"slices"

	"archc/internal/list"
)

// findEffects marks the libraries' functions that may instantiate a kernel, or a variable that is initialised when the
// program starts, themselves or through templates. That leaves something in the object even if they never run. This
// is a guess by name; a kernel that it misses is missing for the witness's architecture too.
func (r *reach) findEffects() {
	libraries := list.Filter(r.declarations, func(d *declaration) bool { return r.mayTrim(d.span) })
	for _, d := range libraries {
		r.hasKernelTemplates = r.hasKernelTemplates || d.traits&isKernel != 0 && d.isTemplate
		if d.traits&isKernel != 0 || r.isInitialisedTemplate(d) {
			r.markTemplate(d.space, append(slices.Clip(d.names), d.qualifier())...)
		}
	}
	for grew := true; grew; {
		grew = false
		for _, d := range libraries {
			if d.isTemplate && d.function == nil && r.mayHaveEffect(d.span, d.space) {
				grew = r.markTemplate(d.space, d.names...) || grew
			}
			for _, f := range d.functions() {
				if r.hasEffect[f] || !r.mayHaveEffect(span{f.name + 1, f.body.to}, d.space) {
					continue
				}
				r.hasEffect[f] = true
				if f.isTemplate {
					grew = r.markTemplate(d.space, r.at(f.name)) || grew
				}
				if f.isTemplate && r.at(f.name) == kwOperator {
					grew = r.markTemplate(d.space, f.class, d.qualifier()) || grew
				}
			}
		}
	}
}

// isInitialisedTemplate reports whether a declaration defines a template's variable, other than a plain constant. The
// C++ library's only number its locales' facets, and an unknown library's users all stay.
func (r *reach) isInitialisedTemplate(d *declaration) bool {
	if !d.isTemplate || r.level == witnessed || r.originOf(d.span) < vendor {
		return false
	}
	if d.isAlias || d.isConstexpr || d.isExtern || d.members != nil || !d.hasDeclarator {
		return d.holdsVariable
	}
	if f := d.function; f != nil {
		return len(d.qualifiers) > 0 && f.body.to == 0 && !r.isPrototype(d)
	}
	has := func(w word) bool {
		return slices.ContainsFunc(r.tokens[d.from:d.to], func(t token) bool { return t.word == w })
	}
	return !has(kwConst) || has(openParen) || has(openBrace)
}

// markTemplate reports whether any of the names is new.
func (r *reach) markTemplate(in *namespace, names ...word) (grew bool) {
	for _, name := range names {
		if u := &r.names[name]; name >= firstName && !slices.Contains(u.effectIn, in.outermost) {
			u.effectIn, grew = append(u.effectIn, in.outermost), true
		}
	}
	return grew
}

// mayHaveEffect reports whether tokens in a namespace launch a kernel, or name a marked template that they can see.
func (r *reach) mayHaveEffect(in span, space *namespace) bool {
	if in.to <= in.from {
		return false
	}
	tokens := r.tokens[in.from:in.to]
	for _, t := range tokens {
		if t.word == launch {
			return true
		}
		for _, home := range r.names[t.word].effectIn {
			if home == space.outermost || home == 0 || slices.ContainsFunc(tokens, func(t token) bool { return t.word == home }) {
				return true
			}
		}
	}
	return false
}
