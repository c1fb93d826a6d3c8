package pipeline

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A guess lets a step start before one of the files that it reads is there, by making that file itself. If the
// real file turns out to differ, the step runs again as usual.
type guess struct {
	step      *Step  // what runs meanwhile
	real, own string // the file that the step should read, and the one that it makes
}

// startCiccEarly frees each cicc from waiting for cudafe++, from which it takes only the module id: it may make
// its own, as a guess.
func startCiccEarly(g *Graph, scratch string) *Graph {
	front, ok := g.only(FrontEnd)
	if !ok {
		return g
	}
	id := front.value(idFile)
	changed := map[*Step][]*Step{}
	for i, cicc := range g.all(Cicc) {
		own := filepath.Join(scratch, fmt.Sprint("module_id.", i))
		early, ok := cicc.withFile(id, own)
		option := slices.Index(early.Args, idFile)
		if !ok || option < 0 || !slices.Contains(cicc.Needs, front) {
			continue
		}
		early.Args = slices.Insert(early.Args, option, generateID)
		early.Reads = without(early.Reads, own)
		early.Writes = append(early.Writes, own)
		s := cicc.clone()
		s.guess = &guess{step: early, real: id, own: own}
		changed[cicc] = []*Step{s}
	}
	return g.replace(changed)
}

func (g *guess) wasRight() bool {
	want, errReal := os.ReadFile(g.real)
	got, errOwn := os.ReadFile(g.own)
	return errReal == nil && errOwn == nil && bytes.Equal(want, got)
}
