package verdict

import (
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/record"
)

// judge reads one file for one target, and remembers what was costly to learn of the file.
type judge struct {
	Options
	file      *fatbin.File
	units     []unit                // of its own code
	libraries [][]*fatbin.Container // of each library in it that picks its code by the GPU
	runtime   archdb.CUDA           // see fatbin.File.Runtime
	target    archdb.Target

	entries *memo[*fatbin.Container, record.Entry]
	kernels *memo[*fatbin.Container, []string]
	found   *memo[*fatbin.Image, gaps]
}

func newJudge(f *fatbin.File, o Options) judge {
	return judge{
		Options: o,
		file:    f,
		runtime: f.Runtime(),
		entries: &memo[*fatbin.Container, record.Entry]{},
		kernels: &memo[*fatbin.Container, []string]{},
		found:   &memo[*fatbin.Image, gaps]{},
	}
}

func (j judge) on(t archdb.Target) judge {
	j.target = t
	return j
}

// entry hashes a container only when asked, and only if there is a record.
func (j judge) entry(c *fatbin.Container) record.Entry {
	if j.Record == nil {
		return record.Entry{}
	}
	return j.entries.get(c, func() (e record.Entry) {
		if hash, err := c.Hash(); err == nil {
			e, _ = j.Record(hash)
		}
		return e
	})
}

func (j judge) kernelsOf(c *fatbin.Container) []string { return j.kernels.get(c, c.Kernels) }

// forEach does some work for each unit, and then frees what was read of it. It does several at once, unless they share
// the images of a device link.
func forEach(all []unit, work func(i int, u unit)) {
	do := func(i int) {
		work(i, all[i])
		all[i].Forget()
	}
	if !slices.ContainsFunc(all, func(u unit) bool { return u.linked != nil }) {
		fatbin.InParallel(list.Map(all, func(u unit) *fatbin.Container { return u.Container }), do)
		return
	}
	for i := range all {
		do(i)
	}
}

// memo holds values that are worked out once. Different keys may be asked for at once.
type memo[K comparable, V any] struct{ known sync.Map }

func (m *memo[K, V]) get(key K, workOut func() V) V {
	stored, _ := m.known.Load(key)
	if value, isKnown := stored.(V); isKnown {
		return value
	}
	value := workOut()
	m.known.Store(key, value)
	return value
}
