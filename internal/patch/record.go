package patch

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/record"
)

// Entries returns what a record has to say of the written file's new containers.
func (p *Plan) Entries(written *fatbin.File, lookup record.Lookup) ([]record.Entry, error) {
	var entries []record.Entry
	for i, is := range inSections(written) {
		c := p.containers[i]
		if !c.changes() {
			continue
		}
		old, err := c.was.Hash()
		if err != nil {
			return nil, err
		}
		e, isKnown := lookup(old)
		if !isKnown {
			continue
		}
		for _, added := range list.Filter(c.entries, func(e *entry) bool { return e.sass != nil && !e.sass.links }) {
			e = withSASS(e, added.code(), added.sass.sources[0].Code)
		}
		if e.Hash, err = is.Hash(); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// withSASS notes that new SASS has the gaps of the PTX that it came from.
func withSASS(e record.Entry, sass, ptx archdb.Code) record.Entry {
	inherit := func(gaps []fatbin.Hollow) []fatbin.Hollow {
		gaps = slices.Clone(gaps)
		for i, gap := range gaps {
			if slices.ContainsFunc(gap.On, func(code archdb.Code) bool { return code.Arch == ptx.Arch }) {
				gaps[i].On = archdb.SortedCodes(append(slices.Clip(gap.On), sass))
			}
		}
		return gaps
	}
	e.Hollow, e.HollowAsAsked, e.Missing = inherit(e.Hollow), inherit(e.HollowAsAsked), inherit(e.Missing)
	e.JIT = list.Filter(e.JIT, func(cc archdb.Capability) bool { return cc != sass.Capability })
	return e
}
