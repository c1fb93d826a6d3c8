package toolkits

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/policy"
	"archc/testdata/fixture"
)

// world is a made-up machine, on which a test follows Next to its end.
type world struct {
	targets, torch string
	release        string // PyTorch's own version
	own, others    string // versions of CUDA; a ! after one says that it cannot compile
	gcc            int    // the usual one's major version; -1 for none
	otherGCCs      string
	mode           policy.Toolkit
	isNamed        bool
	isGCCFixed     bool
	hasNewGlibc    bool // whose headers no nvcc can read
	isJetson       bool
}

func toolkitAt(word, folder string) nvcc.Toolkit {
	version, _ := archdb.ParseCUDA(strings.TrimSuffix(word, "!"))
	k := nvcc.Assumed(version)
	k.NVCC = folder + " " + word
	return k
}

func (w world) machine() Machine {
	gcc := cmp.Or(w.gcc, 12)
	m := Machine{
		Mode: cmp.Or(w.mode, policy.ToolkitAuto), IsNamed: w.isNamed, IsJetson: w.isJetson, LibraryMajor: 12,
		Usual:  UsualCompiler{Name: "gcc", GCC: max(gcc, 0), HasCXX: gcc > 0, IsFixed: w.isGCCFixed},
		Trials: map[Pair]string{},
	}
	if w.own != "" {
		m.Own = toolkitAt(w.own, "own")
	}
	for word := range strings.FieldsSeq(w.others) {
		m.Others = append(m.Others, toolkitAt(word, "other"))
	}
	for word := range strings.FieldsSeq(w.otherGCCs) {
		major, _ := strconv.Atoi(word)
		m.Compilers = append(m.Compilers, HostCompiler{CXX: "g++-" + word, GCC: major})
	}
	return m
}

// trial returns what nvcc would say.
func (w world) trial(s Step, m Machine) string {
	switch gcc := cmp.Or(s.Compiler.GCC, m.Usual.GCC); {
	case gcc == 0:
		return "gcc: No such file or directory"
	case gcc > s.Toolkit.Version.Info().GCC:
		return "error: #error -- unsupported GNU version!"
	case strings.HasSuffix(s.Toolkit.NVCC, "!"):
		return "fatal error: crt/host_config.h: No such file or directory"
	case w.hasNewGlibc && !s.Compiler.IsFetched:
		return "/usr/include/bits/mathcalls.h(79): error: exception specification is incompatible"
	}
	return ""
}

// outcome returns what is fetched, and then what is taken.
func (w world) outcome(t *testing.T) string {
	n := Needs{Targets: fixture.Targets(t, cmp.Or(w.targets, "t4")), Release: archdb.ParseTorchRelease(w.release)}
	n.Torch, _ = archdb.ParseCUDA(w.torch)
	m := w.machine()
	var story []string
	for range 100 {
		switch s := n.Next(m); s.Action {
		case Try:
			m.Trials[Pair{s.Toolkit.NVCC, s.Compiler.CXX}] = w.trial(s, m)
		case Fetch:
			story = append(story, "fetch "+s.Item.Name())
			m.Fetched = append(m.Fetched, s.Item)
			if s.Item.Kind == fetch.CUDA {
				m.Others = append(m.Others, toolkitAt(s.Item.CUDA.String(), "fetched"))
			} else {
				m.Compilers = append(m.Compilers, HostCompiler{CXX: s.Item.Name(), GCC: s.Item.GCC, IsFetched: true})
			}
		case Take:
			taken := strings.TrimSpace(fmt.Sprint(s.Toolkit.NVCC, " ", s.Compiler.CXX))
			return strings.Join(append(story, taken), ", ")
		default:
			return strings.Join(append(story, "give up"), ", ")
		}
	}
	return "no end"
}

func TestNext(t *testing.T) {
	for _, c := range []struct {
		why  string
		on   world
		want string
	}{
		{"the build's own comes first", world{own: "12.4", others: "12.9"}, "own 12.4"},
		{"even if it leaves a target to PTX", world{targets: "b200", own: "12.4", others: "12.9"}, "own 12.4"},
		{"an installed one beats a fetch", world{others: "12.4"}, "other 12.4"},
		{"but not one that gives no SASS", world{targets: "b200", others: "12.4"}, "fetch cuda-12.9, fetched 12.9"},
		{"a broken one is passed over", world{own: "12.9!", others: "12.8! 12.4"}, "other 12.4"},
		{"or replaced", world{own: "12.9!"}, "fetch cuda-12.9, fetched 12.9"},

		{"a V100 gets CUDA 12", world{targets: "v100", own: "13.0"}, "fetch cuda-12.9, fetched 12.9"},
		{"a PyTorch for 12 gets a 12", world{torch: "12.8", own: "13.0", others: "12.4"}, "other 12.4"},
		{"its very version, if one is fetched", world{torch: "12.6", own: "13.0"}, "fetch cuda-12.6, fetched 12.6"},
		{"unless a target needs more", world{targets: "b200", torch: "12.6"}, "fetch cuda-12.9, fetched 12.9"},
		{"a PyTorch for 13 gets a 13", world{torch: "13.0", own: "12.9"}, "fetch cuda-13.0, fetched 13.0"},
		{"an old driver gets PTX that it takes", world{targets: "t4@550"}, "fetch cuda-12.4, fetched 12.4"},
		{"a driver for 11 gets nothing", world{targets: "t4@470"}, "give up"},
		{"nor does a PyTorch for 11", world{torch: "11.8", own: "12.9"}, "give up"},
		{"nor a V100 beside a PyTorch for 13", world{targets: "v100", torch: "13.0"}, "give up"},
		{"nor a Jetson, whose runtime is its own", world{targets: "orin", isJetson: true}, "give up"},

		{"GCC 15 is passed over", world{own: "12.9", gcc: 15, otherGCCs: "12 14 16"}, "own 12.9 g++-14"},
		{"for a toolkit that takes it", world{own: "12.9", others: "13.0", gcc: 15}, "other 13.0"},
		{"or for a fetched GCC", world{own: "12.9", gcc: 15}, "fetch gcc-12, own 12.9 gcc-12"},
		{"a fetched toolkit suits the GCC", world{gcc: 15}, "fetch cuda-13.2, fetched 13.2"},
		{"no compiler at all", world{gcc: -1}, "fetch cuda-12.9, fetch gcc-12, fetched 12.9 gcc-12"},
		{"a new glibc", world{own: "12.9", hasNewGlibc: true, otherGCCs: "11"}, "fetch gcc-12, own 12.9 gcc-12"},
		{
			"PyTorch needs a newer GCC",
			world{own: "12.9", torch: "12.9", release: "2.14.0", gcc: 9, otherGCCs: "10 11"}, "own 12.9 g++-11",
		},
		{
			"the user's flags fix the GCC",
			world{own: "12.0", gcc: 14, otherGCCs: "12", isGCCFixed: true}, "fetch cuda-12.9, fetched 12.9",
		},

		{"a named nvcc stays", world{targets: "v100", own: "13.0", others: "12.9", isNamed: true}, "give up"},
		{"and still gets a GCC", world{own: "12.0", gcc: 14, isNamed: true}, "fetch gcc-12, own 12.0 gcc-12"},
		{"installed fetches no toolkit", world{mode: policy.ToolkitInstalled}, "give up"},
		{"and no GCC", world{own: "12.0", gcc: 14, mode: policy.ToolkitInstalled}, "give up"},
		{"managed always fetches", world{own: "12.9", mode: policy.ToolkitManaged}, "fetch cuda-12.9, fetched 12.9"},
	} {
		if got := c.on.outcome(t); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}
