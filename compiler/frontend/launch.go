package frontend

import (
	"slices"

	"archc/archdb/list"
)

// findLaunches marks the functions that may instantiate a kernel, themselves or through templates. Their bodies
// stay although the host runs them. This is a guess by name; a kernel that it misses is missing for the witness's
// architecture too.
func (r *reach) findLaunches() {
	add := func(space, name word) bool {
		if name < firstName || slices.Contains(r.launchers[name], space) {
			return false
		}
		r.launchers[name] = append(r.launchers[name], space)
		return true
	}
	libraries := list.Filter(r.declarations, func(d *declaration) bool { return r.mayTrim(d.span) })
	for _, d := range libraries {
		if d.traits&isKernel != 0 {
			for _, name := range d.names {
				add(d.space.outermost, name)
			}
		}
	}
	for grew := true; grew; {
		grew = false
		for _, d := range libraries {
			for _, f := range d.functions() {
				if r.launches[f] || !r.mayLaunch(span{f.name + 1, f.body.to}, d.space.outermost) {
					continue
				}
				r.launches[f] = true
				if f.isTemplate {
					grew = add(d.space.outermost, r.at(f.name)) || grew
					if r.at(f.name) == kwOperator || f.isVirtual {
						grew = add(d.space.outermost, max(f.class, d.qualifier())) || grew
					}
				}
			}
		}
	}
}

// mayLaunch reports whether tokens in a namespace launch a kernel, or name a launcher that they can see.
func (r *reach) mayLaunch(in span, space word) bool {
	if in.to <= in.from {
		return false
	}
	tokens := r.tokens[in.from:in.to]
	for _, t := range tokens {
		if t.word == launch {
			return true
		}
		for _, home := range r.launchers[t.word] {
			if home == space || home == 0 || slices.ContainsFunc(tokens, func(t token) bool { return t.word == home }) {
				return true
			}
		}
	}
	return false
}
