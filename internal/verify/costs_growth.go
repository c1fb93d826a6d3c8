package verify

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Growth is how the kernels of two builds differ, whichever of their files each is in.
type Growth struct {
	Totals []UsageChange `json:"totals"` // for each architecture, with its bytes alone
	Grown  []UsageChange `json:"grown"`  // by the most bytes first
	Shrunk []UsageChange `json:"shrunk"` // those that are gone too
}

// UsageChange is what a kernel or a template took on one architecture, and what it takes now. Registers, stack and
// shared memory are each those of the instance in which that rose most, so no larger instance hides a new spill.
type UsageChange struct {
	Name   string `json:"name,omitempty"`
	Before Usage  `json:"before"` // zero if it is new
	Now    Usage  `json:"now"`
}

func (c UsageChange) moreBytes() int64 { return c.Now.Bytes - c.Before.Bytes }

func (c UsageChange) hasGrown() bool {
	return c.moreBytes() > 0 || slices.ContainsFunc(resources, func(of resource) bool { return c.rise(of) > 0 })
}

// resource picks one of a usage's numbers.
type resource func(*Usage) *int64

var resources = []resource{
	func(u *Usage) *int64 { return &u.Registers },
	func(u *Usage) *int64 { return &u.Stack },
	func(u *Usage) *int64 { return &u.Shared },
}

// rise takes a stack without a bound for the largest.
func (c UsageChange) rise(of resource) int64 {
	return int64(uint32(*of(&c.Now))) - int64(uint32(*of(&c.Before)))
}

// InspectAgainst lists what a request names with its kernels' costs, and compares those with an earlier build's.
func InspectAgainst(baseline string, req Request) (Listing, error) {
	if err := checkPaths(baseline); err != nil {
		return Listing{}, err
	}
	old := req
	old.Arguments, old.pipe, old.Policy = Paths(baseline), nil, new(*req.Policy)
	old.Policy.Targets = nil
	before := Inspect(old, true)
	advice := fix.Advise("give --baseline the earlier wheel, library or folder itself")
	switch {
	case !before.IsWhole():
		return Listing{}, advice.Errorf("the baseline %s cannot be read whole", text.Printable(baseline))
	case len(before.templates()) == 0:
		return Listing{}, advice.Errorf("the baseline %s has no kernels", text.Printable(baseline))
	}
	now := Inspect(req, true)
	now.Growth = new(growthOf(before, now))
	return now, nil
}

// place is a template on an architecture.
type place struct {
	template string
	arch     archdb.Code
}

// templates returns the usage of each instance, by its place and its name.
func (l Listing) templates() map[place]map[string]Usage {
	all := map[place]map[string]Usage{}
	for _, f := range l.Files {
		for _, template := range f.Costs {
			template.addInstancesTo(all)
		}
	}
	return all
}

func (c KernelCost) addInstancesTo(all map[place]map[string]Usage) {
	for _, instance := range c.Instances {
		for _, u := range instance.Usages {
			at := place{c.Name, u.Arch}
			if all[at] == nil {
				all[at] = map[string]Usage{}
			}
			all[at][instance.Name] = all[at][instance.Name].and(u)
		}
	}
}

func growthOf(beforeListing, nowListing Listing) Growth {
	before, now := beforeListing.templates(), nowListing.templates()
	for at := range before {
		if now[at] == nil {
			now[at] = map[string]Usage{}
		}
	}
	var changes []UsageChange
	totals := map[archdb.Code]UsageChange{}
	for at := range now {
		c := changeOf(at, before[at], now[at])
		changes = append(changes, c)
		sum := totals[at.arch]
		totals[at.arch] = UsageChange{
			Before: Usage{Arch: at.arch, Bytes: sum.Before.Bytes + c.Before.Bytes},
			Now:    Usage{Arch: at.arch, Bytes: sum.Now.Bytes + c.Now.Bytes},
		}
	}
	slices.SortFunc(changes, func(a, b UsageChange) int {
		return cmp.Or(
			cmp.Compare(b.moreBytes(), a.moreBytes()), cmp.Compare(a.Name, b.Name), a.Now.Arch.Compare(b.Now.Arch))
	})
	g := Growth{Totals: []UsageChange{}, Grown: []UsageChange{}, Shrunk: []UsageChange{}}
	for _, total := range totals {
		g.Totals = append(g.Totals, total)
	}
	slices.SortFunc(g.Totals, func(a, b UsageChange) int { return a.Now.Arch.Compare(b.Now.Arch) })
	g.Grown = append(g.Grown, list.Filter(changes, UsageChange.hasGrown)...)
	g.Shrunk = append(g.Shrunk, list.Filter(changes, func(c UsageChange) bool {
		return !c.hasGrown() && c.Now != c.Before
	})...)
	return g
}

// changeOf compares the instances of one template on one architecture.
func changeOf(at place, before, now map[string]Usage) UsageChange {
	sum := func(instances map[string]Usage) Usage {
		total := Usage{Arch: at.arch}
		for _, u := range instances {
			total = total.and(u)
		}
		return total
	}
	c := UsageChange{Name: at.template, Before: sum(before), Now: sum(now)}
	for name, is := range now {
		was, existed := before[name]
		for _, of := range resources {
			instance := UsageChange{Before: was, Now: is}
			rose := cmp.Or(cmp.Compare(instance.rise(of), c.rise(of)), cmp.Compare(*of(&is), *of(&c.Now)))
			if existed && instance.rise(of) > 0 && rose > 0 {
				*of(&c.Before), *of(&c.Now) = *of(&was), *of(&is)
			}
		}
	}
	return c
}
