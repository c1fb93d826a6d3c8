package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"archc/internal/text"
)

// TestNeverWorseThanPlainNVCC builds a small project through archc on machines as people have them, and edits it in
// several ways. After each build, the program must hold the code and symbols that plain nvcc makes of the same files.
//
// RAPID_SEED chooses which traits meet on a machine, and the order of the edits. Every seed has each trait at least
// once.
func TestNeverWorseThanPlainNVCC(t *testing.T) {
	t.Parallel()
	random := seededRandom(t)
	for number, m := range drawMachines(random) {
		edits := shuffled(random, projectEdits)
		t.Run(strconv.Itoa(number), func(t *testing.T) {
			t.Parallel()
			testMachine(t, m, edits)
		})
	}
}

func testMachine(t *testing.T, m machine, edits []string) {
	t.Log(m)
	s := newSandbox(t, "DEV_TOOLS")
	s.useOwnSccache()
	s.run("cp -r $TESTDATA/differential project; mkdir bin home")
	s.run(m.folder.prepare + "\n" + m.home.prepare)
	inProject := func(line string) string { return s.run(m.setUp() + line) }
	var want string
	for i, edit := range append([]string{"true"}, edits...) {
		inProject(edit)
		if i == 2 {
			inProject(m.mishap.prepare)
		}
		inProject(m.way.build(m.system.enter))
		if edit != remarkInPolicy { // plain nvcc does not read the policy
			inProject(plainBuild)
			want = withoutPaths(inProject(describe("plain/app")))
		}
		if got := withoutPaths(inProject(describe("out/app"))); got != want {
			t.Fatalf("after %q, archc made\n%s\nand nvcc\n%s", edit, got, want)
		}
	}
}

// trait is one way in which a machine can be. Each line of shell runs in the sandbox.
type trait struct {
	name    string
	prepare string // once
	enter   string // before each command
}

// way is how the build meets the shim.
type way struct {
	name  string
	build func(command string) string
}

const (
	ccacheAsGCC    = `ln -sf $(command -v ccache) "$TOP/bin/g++"; HOST=$TOP/bin/g++`
	remarkInPolicy = "echo '# a remark' >>archc.toml"
)

var (
	ways = []way{
		{name: "run", build: func(command string) string {
			return "archc run --policy archc.toml -- bash -ec " + text.Quote(command)
		}},
		{name: "env", build: func(command string) string {
			return `eval "$(archc env --policy archc.toml)"; ` + command
		}},
		{name: "home", build: func(command string) string {
			return `export CUDA_HOME=$(archc home --policy archc.toml); PATH=$CUDA_HOME/bin:$PATH; ` + command
		}},
	}
	buildSystems = []trait{
		{name: "make", enter: "make -s -j2"},
		{name: "ninja", enter: `sh configure.sh; ninja -C out`},
		{
			name:  "cmake",
			enter: `cmake -B out -G Ninja -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=$FRONT >/dev/null; cmake --build out`,
		},
	}
	compilerCaches = []trait{
		{name: "no cache"},
		{name: "ccache as gcc", enter: ccacheAsGCC},
		{name: "sccache as gcc", enter: `ln -sf $(command -v sccache) "$TOP/bin/g++"; HOST=$TOP/bin/g++`},
		{name: "ccache in front", enter: "FRONT=ccache"},
		{name: "sccache in front", enter: "FRONT=sccache"},
		{name: "ccache as the launcher", enter: "export ARCHC_LAUNCHER=ccache"},
		{name: "sccache as the launcher", enter: "export ARCHC_LAUNCHER=sccache"},
		{name: "ccache as both", enter: "export ARCHC_LAUNCHER=ccache; " + ccacheAsGCC},
	}
	wrappers = []trait{
		{name: "no wrapper"},
		{
			name:  "g++ adds flags",
			enter: `wrap wrapped-g++ "$HOST" -DWRAPPED=5 -fvisibility=hidden; HOST=$TOP/wrappers/wrapped-g++`,
		},
		{name: "nvcc adds flags", enter: `wrap nvcc $DEV_TOOLS/bin/nvcc -DWRAPPED=6; PATH=$TOP/wrappers:$PATH`},
	}
	workFolders = []trait{
		{name: "plain folder", enter: "cd project"},
		{
			name:    "linked folder",
			prepare: "mkdir -p disk/deep; mv project disk/deep; ln -s disk/deep/project link", enter: "cd link",
		},
		{name: "folder with spaces", prepare: "mv project 'my research'", enter: "cd 'my research'"},
		{name: "folder in Latin-1", prepare: `mv project $'caf\351'`, enter: `cd $'caf\351'`},
		{name: "another user's folder", prepare: `test $(id -u) != 0 || chown -R 1234 project`, enter: "cd project"},
	}
	homes = []trait{
		{name: "plain home"},
		{name: "home with spaces", prepare: "mkdir 'home/Ana Ruiz'", enter: `HOME="$TOP/home/Ana Ruiz"`},
		{name: "home with arch", prepare: "mkdir home/archie", enter: "HOME=$TOP/home/archie"},
		{name: "home in Latin-1", prepare: `mkdir home/$'ren\351'`, enter: `HOME=$TOP/home/$'ren\351'`},
	}
	mishaps = []trait{
		{name: "no mishap"},
		{name: "cache deleted", prepare: `rm -rf "$HOME/.cache/archc"`},
		{name: "cache cleaned", prepare: "archc cache --clean"},
	}

	projectEdits = []string{
		"sed -i s/1111/2222/ a.cu",    // a kernel
		"sed -i s/3333/4444/ value.h", // a header, in a branch that only the added architecture takes
		"sed -i s/5555/6666/ value.h", // and in a line that only the C++ source uses
		"echo -DSCALE=7 >flags",       // a flag
		remarkInPolicy,                // nothing that matters
	}
)

type machine struct {
	way                                          way
	system, cache, wrapper, folder, home, mishap trait
}

// drawMachines deals the traits of each kind out to as many machines as it takes to use them all.
func drawMachines(random *rand.Rand) []machine {
	count := len(compilerCaches)
	ways := deal(random, ways, count)
	systems := deal(random, buildSystems, count)
	caches := deal(random, compilerCaches, count)
	wrappers := deal(random, wrappers, count)
	folders := deal(random, workFolders, count)
	homes := deal(random, homes, count)
	mishaps := deal(random, mishaps, count)
	var machines []machine
	for i := range count {
		machines = append(machines, machine{
			way: ways[i], system: systems[i], cache: caches[i], wrapper: wrappers[i],
			folder: folders[i], home: homes[i], mishap: mishaps[i],
		})
	}
	return machines
}

func deal[T any](random *rand.Rand, traits []T, count int) []T {
	return shuffled(random, slices.Repeat(traits, count)[:count])
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (m machine) String() string {
	return strings.Join([]string{
		m.way.name, m.system.name, m.cache.name, m.wrapper.name, m.folder.name, m.home.name, m.mishap.name,
	}, ", ")
}

// setUp is the shell that leads into the project. The build files read HOST, CXX and FRONT. PATH has the
// host compiler, so that it gets a launcher.
func (m machine) setUp() string {
	const start = `export TOP=$PWD HOST=$DEV_TOOLS/bin/g++ FRONT= CCACHE_DIR=$PWD/ccache SCCACHE_DIR=$PWD/sccache
wrap() {
  mkdir -p "$TOP/wrappers"; local file=$TOP/wrappers/$1; shift
  test -e "$file" || { printf '#!/bin/sh\nexec %s "$@"\n' "$*" >"$file"; chmod +x "$file"; }
}`
	const hostAsCXX = `export CXX=$HOST; PATH=$(dirname $HOST):$PATH`
	lines := []string{start, m.home.enter, m.cache.enter, hostAsCXX, m.wrapper.enter, hostAsCXX, m.folder.enter, ""}
	return strings.Join(lines, "\n")
}

// plainBuild asks nvcc for the project's architecture and the policy's, past every cache.
const plainBuild = `mkdir -p plain
export CCACHE_DISABLE=1 SCCACHE_RECACHE=1
"$CXX" $(cat flags) -c c.cpp -o plain/c.o
nvcc -ccbin "$HOST" $(cat flags) a.cu b.cu plain/c.o -o plain/app \
  -gencode arch=compute_75,code=[sm_75,compute_75] -gencode arch=compute_80,code=sm_80`

// describe prints what a program's host side computes, its own symbols, and each image of its kernels.
func describe(program string) string {
	return fmt.Sprintf(`./%[1]s; nm -C %[1]s | grep -E ' [A-Za-z] (project_|__device_stub__)' | cut -c18- | sort
for arch in 75 80; do cuobjdump -sass -arch sm_$arch %[1]s | grep -E 'Function|/\*[0-9a-f]{4}\*/'; done
cuobjdump -ptx %[1]s | grep -E '^\s|\.target|\.entry'`, program)
}

var pathHash = regexp.MustCompile(`_[0-9a-f]{8}_`)

func withoutPaths(description string) string { return pathHash.ReplaceAllString(description, "_") }
