package patch

import (
	"sync"

	"archc/archdb"
	"archc/internal/elfedit"
)

// Prospect is whether a repair would work for a target, given the ptxas of some toolkit.
type Prospect struct {
	Works    bool
	Toolkits []archdb.CUDA // none if it only repacks
}

// Prospects returns one for each target. It runs nothing.
func Prospects(in Input, targets []archdb.Target) []Prospect {
	canEdit := sync.OnceValue(func() bool {
		_, err := elfedit.Open(in.File.Bytes(), offsetsOf(in.File))
		return err == nil
	})
	var prospects []Prospect
	for _, t := range targets {
		p := planRepair(in, []archdb.Target{t}, conceivable)
		prospects = append(prospects, Prospect{p.Changes() && p.Refusals == nil && canEdit(), p.Toolkits()})
	}
	return prospects
}
