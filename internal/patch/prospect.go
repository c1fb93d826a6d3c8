package patch

import (
	"sync"

	"archc/archdb"
	"archc/internal/list"
)

// Prospect is whether a repair would work for a target, given the ptxas of some toolkit.
type Prospect struct {
	Works    bool
	Toolkits []archdb.CUDA // none if it only repacks
}

// Prospects returns one for each target. It runs nothing.
func Prospects(in Input, targets []archdb.Target) []Prospect {
	canEdit := sync.OnceValue(func() bool {
		_, err := editorOf(in.File)
		return err == nil
	})
	return list.Map(targets, func(t archdb.Target) Prospect {
		p, err := planRepair(in, []archdb.Target{t}, everyReleased)
		if err != nil {
			return Prospect{}
		}
		versions := list.Map(p.added(), func(e *entry) archdb.CUDA { return e.sass.with.Version })
		return Prospect{Works: p.Changes() && len(p.Refusals) == 0 && canEdit(), Toolkits: list.Distinct(versions)}
	})
}
