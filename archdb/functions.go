package archdb

import (
	"strings"
	"sync"
)

// functionsRow is a row of data/functions.toml.
type functionsRow struct {
	Since CUDA
	Names []string
	Sourced
}

var functionVersions = sync.OnceValue(func() map[string]CUDA {
	since := map[string]CUDA{}
	for _, row := range functionsDB().Functions {
		for _, name := range row.Names {
			since[name] = row.Since
		}
	}
	return since
})

// NeedOfFunction is the oldest driver whose libcuda has a function. Any driver meets that of a name which archc does
// not know.
func NeedOfFunction(name string) Need {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "_ptsz"), "_ptds")
	return Need{CUDA: functionVersions()[name]}
}
