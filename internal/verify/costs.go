package verify

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/verdict"
)

// Usage is what some kernels take on one architecture: the sum of their bytes, and the most of each other resource.
type Usage struct {
	Arch      archdb.Code `json:"arch"`
	Bytes     int64       `json:"bytes"`
	Registers int64       `json:"registers"`
	Stack     int64       `json:"stack"` // -1 if it has no known bound
	Shared    int64       `json:"shared"`
}

func (u Usage) and(v Usage) Usage {
	stack := max(u.Stack, v.Stack)
	if min(u.Stack, v.Stack) == fatbin.UnknownStack {
		stack = fatbin.UnknownStack
	}
	return Usage{v.Arch, u.Bytes + v.Bytes, max(u.Registers, v.Registers), stack, max(u.Shared, v.Shared)}
}

// usages has one Usage for each architecture.
type usages map[archdb.Code]Usage

func (all usages) add(more ...Usage) {
	for _, u := range more {
		all[u.Arch] = all[u.Arch].and(u)
	}
}

func (all usages) sorted() []Usage {
	return slices.SortedFunc(maps.Values(all), func(a, b Usage) int { return a.Arch.Compare(b.Arch) })
}

// KernelCost is what a kernel takes, or all the instances of a template together.
type KernelCost struct {
	Name      string       `json:"name"`
	Symbol    string       `json:"symbol,omitempty"` // of an instance
	Bytes     int64        `json:"bytes"`            // on all architectures
	Usages    []Usage      `json:"archs"`
	Instances []KernelCost `json:"instances,omitempty"` // a kernel that is no template is its own
}

func costOf(name string, all usages) KernelCost {
	c := KernelCost{Name: name, Usages: all.sorted()}
	for _, u := range c.Usages {
		c.Bytes += u.Bytes
	}
	return c
}

func largestFirst(a, b KernelCost) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Symbol, b.Symbol))
}

// readCosts opens every image of a file. It returns the first damage that it meets, and the costs in all the rest.
func readCosts(f *fatbin.File) (costs []KernelCost, damage error) {
	var mu sync.Mutex
	bySymbol, faults := map[string]usages{}, make([]error, len(f.Containers))
	isDeviceLinked := f.Linked && slices.ContainsFunc(f.Containers, func(c *fatbin.Container) bool {
		return c.DeviceLinked && c.HoldsCode()
	})
	fatbin.InParallel(f.Containers, func(i int) {
		for _, img := range f.Containers[i].Readable() {
			if isDeviceLinked && f.Containers[i].Relocatable && img.Kind == archdb.SASS {
				continue // the link's image has these kernels as they run
			}
			found, err := img.Costs()
			faults[i] = cmp.Or(faults[i], err)
			mu.Lock()
			for _, c := range found {
				if bySymbol[c.Kernel] == nil {
					bySymbol[c.Kernel] = usages{}
				}
				bySymbol[c.Kernel].add(Usage{img.Code, c.Bytes, c.Registers, c.Stack, c.Shared})
			}
			mu.Unlock()
		}
	})
	return byTemplate(bySymbol), cmp.Or(faults...)
}

// byTemplate sums kernels under the names of their templates, the largest first.
func byTemplate(bySymbol map[string]usages) []KernelCost {
	var instances []KernelCost
	for symbol, all := range bySymbol {
		c := costOf(fatbin.StableName(symbol), all)
		c.Symbol = symbol
		instances = append(instances, c)
	}
	slices.SortFunc(instances, largestFirst)
	kin := list.Groups(instances, func(c KernelCost) string { return verdict.Brief(c.Name) })
	templates := list.Map(kin, func(instances []KernelCost) KernelCost {
		sum := usages{}
		for _, c := range instances {
			sum.add(c.Usages...)
		}
		c := costOf(verdict.Brief(instances[0].Name), sum)
		c.Instances = instances
		return c
	})
	slices.SortFunc(templates, largestFirst)
	return templates
}
