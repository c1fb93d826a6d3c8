package patch

import (
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/record"
)

// RecordEntries returns an entry for each new container of the written file whose old one a record knows.
func (p *Plan) RecordEntries(written *fatbin.File, lookup record.Lookup) (all []record.Entry, err error) {
	for i, edited := range inSections(written) {
		c := p.containers[i]
		if !c.changes() {
			continue
		}
		old, err := c.Hash()
		if err != nil {
			return nil, err
		}
		e, isKnown := lookup(old)
		if !isKnown {
			continue
		}
		for _, added := range list.Filter(c.entries, func(e *entry) bool { return e.isAdded() && !e.sass.links }) {
			e = withSASS(e, added.code, added.sass.sources[0].Arch)
		}
		if e.Hash, err = edited.Hash(); err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// withSASS notes that new SASS has the gaps of the PTX that it came from.
func withSASS(e record.Entry, sass archdb.Code, ptx archdb.Arch) record.Entry {
	inherit := func(gaps []fatbin.Hollow) []fatbin.Hollow {
		gaps = slices.Clone(gaps)
		for i, gap := range gaps {
			if slices.ContainsFunc(gap.On, func(code archdb.Code) bool { return code.Arch == ptx }) {
				gaps[i].On = archdb.SortedCodes(append(slices.Clip(gap.On), sass))
			}
		}
		return gaps
	}
	e.Hollow = inherit(e.Hollow)
	e.HollowAsAsked = inherit(e.HollowAsAsked)
	e.Missing = inherit(e.Missing)
	e.JIT = list.Filter(e.JIT, func(cc archdb.Capability) bool { return cc != sass.Capability })
	return e
}
