// Package fetch gets compilers from conda-forge through a conda client, and keeps them beside the mirrors.
//
// An Item is made in a hidden folder and renamed into place, so it is whole or absent. Nothing in it depends on its
// path, so it can also be copied to a machine without a network.
package fetch

import (
	"embed"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Kind is what an item is.
type Kind string

// The kinds.
const (
	CUDA    Kind = "cuda"    // nvcc, the runtime, and the headers of the libraries
	Headers Kind = "headers" // only the headers that PyTorch needs, for a toolkit that lacks them
	GCC     Kind = "gcc"
)

// Item is a thing that can be fetched. The zero value is none.
type Item struct {
	Kind Kind
	CUDA archdb.CUDA // of CUDA and of Headers
	GCC  int         // of GCC
}

// Name is the item's folder, and what `archc toolkit` takes.
func (i Item) Name() string {
	if i.Kind == GCC {
		return fmt.Sprintf("%s-%d", i.Kind, i.GCC)
	}
	return fmt.Sprintf("%s-%s", i.Kind, i.CUDA)
}

func (i Item) String() string {
	switch i.Kind {
	case GCC:
		return fmt.Sprint("GCC ", i.GCC)
	case Headers:
		return "the headers of CUDA " + i.CUDA.String() + "'s libraries"
	}
	return "CUDA " + i.CUDA.String()
}

// ItemNamed reads a Name, or a version of CUDA alone.
func ItemNamed(name string) (Item, error) {
	item, ok := parseItem(name)
	if !ok {
		gcc := list.Map(Majors(), func(major int) string { return Item{Kind: GCC, GCC: major}.Name() })
		return item, fix.Advise("name one of %s, %s", text.List(table().Versions), strings.Join(gcc, ", ")).
			Errorf("%q is nothing that archc can fetch", name)
	}
	return item, nil
}

func parseItem(name string) (Item, bool) {
	kind, version, hasKind := strings.Cut(strings.ToLower(name), "-")
	if !hasKind {
		kind, version = string(CUDA), kind
	}
	switch i := (Item{Kind: Kind(kind)}); i.Kind {
	case CUDA, Headers:
		i.CUDA, _ = archdb.ParseCUDA(version)
		return i, slices.Contains(Versions(), i.CUDA)
	case GCC:
		i.GCC, _ = strconv.Atoi(version)
		return i, slices.Contains(Majors(), i.GCC)
	}
	return Item{}, false
}

//go:embed packages.toml
var tableFile embed.FS

type packages struct {
	Versions                       []archdb.CUDA
	Compiler, Headers, Extras, GCC []string
	BesideGCC                      []string `toml:"beside_gcc"`
	Majors                         []major
	Split                          struct {
		Since archdb.CUDA
		Names []string
	}
	Sysroot struct {
		Name     string
		Versions []string
	}
}

type major struct {
	GCC     int
	Library string
}

var table = sync.OnceValue(func() (t packages) {
	archdb.DecodeTable(tableFile, "packages.toml", &t)
	return t
})

// Versions lists the versions of CUDA that conda-forge may have, the oldest first.
func Versions() []archdb.CUDA {
	return list.Filter(archdb.ToolkitVersions(), func(v archdb.CUDA) bool { return v >= table().Versions[0] })
}

// IsTried reports whether a version's packages are known to be there, and to fit together.
func IsTried(v archdb.CUDA) bool { return slices.Contains(table().Versions, v) }

// Majors lists the versions of GCC that can be fetched, the oldest first.
func Majors() []int { return list.Map(table().Majors, func(m major) int { return m.GCC }) }

// specs returns the packages that an item needs, and those that it can do without. sysroot is the version for a GCC.
func (i Item) specs(sysroot string) (needed, extras []string) {
	t, pin := table(), []string{"cuda-version=" + i.CUDA.String()}
	switch i.Kind {
	case GCC:
		versioned := list.Map(t.GCC, func(name string) string { return fmt.Sprint(name, "=", i.GCC) })
		needed = slices.Concat(versioned, t.BesideGCC, []string{t.Sysroot.Name + "=" + sysroot})
	case Headers:
		needed = slices.Concat(pin, t.Headers)
	case CUDA:
		needed = slices.Concat(pin, t.Compiler, t.Headers)
		if i.CUDA >= t.Split.Since {
			needed = append(needed, t.Split.Names...)
		}
		extras = t.Extras
	}
	return list.Map(needed, forThisMachine), list.Map(extras, forThisMachine)
}

func forThisMachine(name string) string {
	platform := "linux-64"
	if runtime.GOARCH == "arm64" {
		platform = "linux-aarch64"
	}
	return strings.ReplaceAll(name, "{platform}", platform)
}

// terms says under what licence an item comes.
func (i Item) terms() string {
	if i.Kind == GCC {
		return "it is under the GNU General Public License"
	}
	return "to use it is to accept NVIDIA's licence, the CUDA Toolkit EULA (docs.nvidia.com/cuda/eula)"
}
