package toolkits

import (
	"cmp"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/text"
)

// Machine is all that the choice of a build's compilers is made from.
type Machine struct {
	Mode    policy.Toolkit
	Own     nvcc.Toolkit   // that the build would take; zero if there is none
	BadHome string         // CUDA_HOME, if that leaves the build without one
	IsNamed bool           // the user has named Own to archc
	Others  []nvcc.Toolkit // that are installed, or were fetched
	Fetched []fetch.Item   // also those of which a fetch has failed

	IsJetson bool // it needs its JetPack's runtime, and not conda-forge's for servers

	Usual        UsualCompiler
	Compilers    []HostCompiler // the others
	LibraryMajor int            // see fetch.LibraryMajor

	Trials map[Pair]string // the errors of each trial so far
}

// UsualCompiler is the host compiler that nvcc would take.
type UsualCompiler struct {
	Name    string
	GCC     int  // its major version; zero if it is missing, or is no GCC
	HasCXX  bool // a build would find a C++ compiler
	IsFixed bool // the user's own flags for nvcc name it, so that no other can be given
}

// HostCompiler is a GCC. The zero value stands for the usual compiler.
type HostCompiler struct {
	CC, CXX   string // their paths
	GCC       int
	IsFetched bool
}

// Pair is an nvcc and a host compiler, by their paths.
type Pair struct{ NVCC, CXX string }

// Action is what to do next.
type Action int

// The actions.
const (
	GiveUp Action = iota
	Take          // the step's toolkit and compiler
	Try           // them, and decide again
	Fetch         // the step's item, and decide again
)

// Step is a decision.
type Step struct {
	Action   Action
	Toolkit  nvcc.Toolkit
	Compiler HostCompiler
	Item     fetch.Item
}

// Next decides how to come by a toolkit and a host compiler that work together. It prefers what the build would take,
// then what is installed, and fetches as little as it can.
func (n Needs) Next(m Machine) Step {
	candidates := n.candidates(m)
	for _, k := range candidates {
		for _, c := range n.compilersFor(k, m) {
			errors, isTried := m.Trials[Pair{k.NVCC, c.CXX}]
			if !isTried {
				return Step{Action: Try, Toolkit: k, Compiler: c}
			}
			if errors == "" {
				return Step{Action: Take, Toolkit: k, Compiler: c}
			}
			if !blamesCompiler(errors) {
				break
			}
		}
	}
	item, found := list.Find(n.worthFetching(candidates, m), func(i fetch.Item) bool { return !m.has(i) })
	if !found || m.Mode == policy.ToolkitInstalled {
		return Step{Action: GiveUp}
	}
	return Step{Action: Fetch, Item: item}
}

func (m Machine) has(i fetch.Item) bool { return slices.Contains(m.Fetched, i) }

// candidates lists the toolkits that could serve, the best first.
func (n Needs) candidates(m Machine) []nvcc.Toolkit {
	if m.IsNamed {
		return list.Filter([]nvcc.Toolkit{m.Own}, n.fits)
	}
	others := list.Filter(m.Others, n.fits)
	// One that leaves a target to PTX is passed over for one that could be fetched.
	if best := n.versionToFetch(m); best.CUDA != 0 && m.Mode != policy.ToolkitInstalled && !m.has(best) {
		if n.getsSASSFrom(nvcc.Assumed(best.CUDA)) {
			others = list.Filter(others, n.getsSASSFrom)
		}
	}
	slices.SortStableFunc(others, func(a, b nvcc.Toolkit) int { return slices.Compare(n.merits(b, m), n.merits(a, m)) })
	if m.Own.NVCC == "" || m.Mode == policy.ToolkitManaged || !n.fits(m.Own) {
		return others
	}
	return append([]nvcc.Toolkit{m.Own}, others...)
}

func (n Needs) fits(k nvcc.Toolkit) bool {
	_, isFlawed := n.FlawOf(k)
	return !isFlawed
}

// merits ranks a toolkit among those that fit. An earlier merit outweighs all later ones.
func (n Needs) merits(k nvcc.Toolkit, m Machine) []int {
	torch := cmp.Or(n.Torch, n.Prefers)
	takesItsPTX := func(t archdb.Target) bool {
		return t.Assumed().Meets(archdb.NeedOfPTX(k.Version.Info().ISA)) == archdb.Yes
	}
	var merits []int
	for _, has := range []bool{
		n.getsSASSFrom(k), k.NVCC != "" || fetch.IsTried(k.Version),
		k.Version == torch, k.Version.Matches(torch),
		list.Every(n.Targets, takesItsPTX), m.Usual.GCC <= k.Version.Info().GCC,
	} {
		merits = append(merits, oneIf(has))
	}
	// What an older major makes runs with more drivers, and more source compiles with it.
	return append(merits, -k.Version.Major(), int(k.Version))
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// versionToFetch returns the best toolkit that conda-forge has, or zero if none fits.
func (n Needs) versionToFetch(m Machine) fetch.Item {
	all := list.Filter(list.Map(fetch.Versions(), nvcc.Assumed), n.fits)
	if len(all) == 0 || m.IsJetson {
		return fetch.Item{}
	}
	best := slices.MaxFunc(all, func(a, b nvcc.Toolkit) int { return slices.Compare(n.merits(a, m), n.merits(b, m)) })
	return fetch.Item{Kind: fetch.CUDA, CUDA: best.Version}
}

// compilersFor lists the host compilers that a toolkit may take: the usual one, and then the newest.
func (n Needs) compilersFor(k nvcc.Toolkit, m Machine) (compilers []HostCompiler) {
	if m.Usual.IsFixed {
		return []HostCompiler{{}}
	}
	if !n.isTooOld(m.Usual) {
		compilers = append(compilers, HostCompiler{})
	}
	others := list.Filter(m.Compilers, func(c HostCompiler) bool { return n.takes(k, c.GCC) })
	slices.SortStableFunc(others, func(a, b HostCompiler) int {
		return cmp.Or(oneIf(a.IsFetched)-oneIf(b.IsFetched), b.GCC-a.GCC) // the machine's own goes with its libraries
	})
	return append(compilers, others...)
}

func (n Needs) isTooOld(c UsualCompiler) bool { return c.GCC != 0 && c.GCC < n.OldestGCC() }

// takes reports whether both a toolkit and PyTorch take a version of GCC. One that archc does not know may take any.
func (n Needs) takes(k nvcc.Toolkit, gcc int) bool {
	newest := k.Version.Info().GCC
	return gcc >= n.OldestGCC() && (gcc <= newest || newest == 0)
}

// worthFetching lists what could help, once no pair works: a GCC for a toolkit that lacks only that, or else a toolkit.
func (n Needs) worthFetching(candidates []nvcc.Toolkit, m Machine) (items []fetch.Item) {
	for _, k := range candidates {
		// Another compiler may have got far enough to show that the toolkit is at fault too.
		lacksOnlyGCC := list.Every(n.compilersFor(k, m), func(c HostCompiler) bool {
			return blamesCompiler(m.Trials[Pair{k.NVCC, c.CXX}])
		})
		if gcc := n.gccToFetch(k, m.LibraryMajor); lacksOnlyGCC && gcc != 0 && !m.Usual.IsFixed {
			items = append(items, fetch.Item{Kind: fetch.GCC, GCC: gcc})
		}
	}
	if toolkit := n.versionToFetch(m); toolkit.CUDA != 0 && !m.IsNamed && len(items) == 0 {
		items = append(items, toolkit)
	}
	return items
}

// gccToFetch returns the newest GCC whose code needs nothing that this machine's libstdc++ lacks, or else the oldest.
// It is zero if the toolkit takes none.
func (n Needs) gccToFetch(k nvcc.Toolkit, libraryMajor int) int {
	taken := list.Filter(fetch.Majors(), func(gcc int) bool { return n.takes(k, gcc) })
	best := list.FirstOr(taken, 0)
	for _, gcc := range taken {
		if gcc <= libraryMajor {
			best = gcc
		}
	}
	return best
}

var ofHostCompiler = text.Pattern(`unsupported (GNU|clang) version|cc1plus|host compiler|` +
	`/usr/include/|/include/c\+\+/|\bbits/|(gcc|g\+\+|cc|c\+\+)[-.\d]*: (No such file|not found)|` +
	`\b(features|limits|math|stddef|stdlib|string|time)\.h: No such`)

// blamesCompiler reports whether a trial's errors point at the host compiler or its headers, and not at the toolkit.
func blamesCompiler(errors string) bool { return ofHostCompiler().MatchString(errors) }
