package plugins

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/list"
	"archc/internal/text"
)

// describe writes what the gate will look at after a step.
func describe(s Step) string {
	words := map[Makes]string{
		Anything: "anything from " + s.Dir, Nothing: "nothing", InFolder: "all in " + s.Folder,
		NewFiles: fmt.Sprint("new in ", s.New), Installs: fmt.Sprint("installs ", s.Named),
	}[s.Makes]
	if s.MayBeIdle {
		words += ", or idle"
	}
	if s.Elsewhere != nil {
		words += ", elsewhere"
	}
	return words
}

func checkScripts(t *testing.T, cases map[string]string) {
	t.Helper()
	for script, want := range cases {
		steps := Steps([]string{"bash", "-euo", "pipefail", "-c", script}, "/w")
		if got := strings.Join(list.Map(steps, describe), "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestCommands(t *testing.T) {
	checkScripts(t, map[string]string{
		"pip --proxy http://p install ops":                                 "installs [ops]",
		"pip install --prefix p ops":                                       "new in [/w/p]",
		"python3.12 -u -m pip install -t d 'Flash_Attn>=2' -f w 'mmcv[x]'": "installs [flash-attn mmcv]",
		"pip wheel -w dist git+https://host/owner/tiny-cuda-nn.git@v1":     "new in [/w/dist]",
		"uv pip install https://host/my_ops-1.0.tar.gz":                    "installs [my-ops]",
		"python setup.py bdist_wheel; python setup.py sdist":               "new in [/w/dist]; nothing",
		"timeout 60 ninja -Cout clean":                                     "nothing",
		"./configure && make clean all":                                    "nothing; all in /w",
		"pip list":                                                         "nothing",
		"pip3.12 list; gmake":                                              "nothing; all in /w",
		"uv --directory d pip install ops":                                 "installs [ops]",
		"uv build -o out":                                                  "new in [/w/out]",
		"python -m build --sdist":                                          "nothing",
		"python setup.py build_ext --inplace":                              "all in /w",
		"python setup.py clean":                                            "nothing",
		"cmake -B b":                                                       "nothing",
		"cmake --build b --target clean":                                   "nothing",
		"cmake --build b --target clean all":                               "all in /w/b",
		"meson setup --buildtype release out":                              "nothing",
		"meson -C out compile":                                             "all in /w/out",
		"meson compile --clean":                                            "nothing",
		"cargo build -j 2 --release":                                       "all in /w/target/release",
		"cargo check --target-dir t":                                       "all in /w/t/debug, or idle",
		"cargo install --root r --path .":                                  "new in [/w/r/bin]",
		"cargo clean -p k":                                                 "nothing",
		"ninja -t targets":                                                 "nothing",
		"make -C sub -j 8 distclean":                                       "nothing",
		"env -u X A=1 /usr/bin/time make -Cb":                              "all in /w/b",
		"pip --new-option value install":                                   "installs []",
		"uv --new-option value pip --another value list":                   "nothing",
		"micromamba run -n env make":                                       "anything from /w, elsewhere",
		"docker run img make":                                              "anything from /w, elsewhere",
		"sh -c 'cd b; bash -c \"ninja -C c\"'":                             "all in /w/b/c",
	})
}

func TestWhatIsNotUnderstoodMayBuild(t *testing.T) {
	checkScripts(t, map[string]string{
		"frobnicate clean":                  "anything from /w",
		"uv frobnicate":                     "anything from /w",
		"pipx list; ./build --sdist":        "anything from /w; anything from /w",
		"uv run make":                       "anything from /w",
		"python setup.py frobnicate":        "anything from /w",
		"python -c 'import torch'":          "anything from /w",
		"cmake --workflow --preset all":     "anything from /w",
		"cmake --build --preset all":        "anything from /w",
		"make build-clean":                  "anything from /w, or idle",
		"env -C b make":                     "anything from /w",
		"for d in a b; do make -C $d; done": "anything from /w",
		"make clean; if (":                  "nothing; anything from /w",
		"echo only":                         "anything from /w",
		"":                                  "anything from /w",
	})
}

func TestScriptsAreReadAsAShellWould(t *testing.T) {
	t.Setenv("ARCHC_TEST_FOLDER", "/from env")
	checkScripts(t, map[string]string{
		`make -C 'a;b' # && ninja`:                  "all in /w/a;b",
		"make \\\n -C a\\ b >log 2>&1 </dev/null":   "all in /w/a b",
		"cat >Makefile <<END\nninja\nEND\nmake":     "anything from /w; all in /w",
		`(cd a && make); make`:                      "all in /w/a; all in /w",
		`{ cd a; }; make`:                           "all in /w/a",
		`d=b; export e="$d/c"; make -C "$PWD/$e"`:   "all in /w/b/c",
		`make -C "$ARCHC_TEST_FOLDER"`:              "all in /from env",
		`make -C "${ARCHC_TEST_UNSET:-b}"`:          "all in /w/b",
		`make -j$(nproc) -C b`:                      "all in /w/b",
		`cmake -B b -DP=$(python -c 'print(1)')`:    "anything from /w, or idle; nothing",
		`make -C "$(cat folder)"`:                   "anything from /w, or idle; anything from /w",
		`make -C "$ARCHC_TEST_UNSET/.."`:            "anything from /w",
		`cd "$ARCHC_TEST_UNSET"; make; cd /b; make`: "anything from /w; all in /b",
		`d=a; if true; then d=b; fi; make -C $d`:    "anything from /w; anything from /w",
		`make -C {1..9999}{1..9999}{1..9999}`:       "anything from /w",
	})
}

// However a folder is named, its name comes back from a script in which it is quoted.
func TestQuotedFoldersComeBack(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab $`'\"\\;&|()<>{},*?#~!=\n\té")), 1, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		folder := "/" + name.Draw(t, "name")
		script := text.Command("cd", folder) + " && " + text.Command("ninja", "-C", "."+folder)
		if steps := Steps([]string{"sh", "-c", script}, "/w"); len(steps) != 1 || steps[0].Folder != folder+folder {
			t.Fatalf("%s: %+v", script, steps)
		}
	})
}

// Whatever else a script holds, a build that it starts with is never taken for a command that makes nothing.
func TestNoScriptHidesABuild(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields("make clean cd a=1 $a ${a:-b} $( ` ) ( { } if then fi for in do done " +
		`&& ; | <<E > " ' \ export time ! [[ ]] (( ))`))
	rapid.Check(t, func(t *rapid.T) {
		script := "ninja all " + strings.Join(rapid.SliceOfN(word, 0, 12).Draw(t, "words"), " ")
		for _, s := range Steps([]string{"sh", "-c", script}, "/w") {
			if s.Makes != Nothing && !s.MayBeIdle {
				return
			}
		}
		t.Fatalf("%s builds nothing", script)
	})
}

func TestRequirementsAreReadFromFiles(t *testing.T) {
	dir := tree(t,
		"all.txt", "mmcv>=2\n# -r hidden.txt\n-r sub/more.txt\n",
		"hidden.txt", "hidden\n",
		"sub/more.txt", "-r ../all.txt\nmmcv>=2\n-e ./ops\n",
		"ops/setup.py", `setup(name="My_Ops")`,
	)
	for _, line := range []string{"pip install -r all.txt", "uv pip sync all.txt"} {
		s := Steps(strings.Fields(line), dir)[0]
		if got, want := fmt.Sprint(s.Named, s.Local), "[mmcv my-ops] ["+dir+"/ops]"; got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestFromSource(t *testing.T) {
	for _, c := range [][2][]string{
		{{"pip", "install", "ops"}, {"pip", "install", "ops"}},
		{{"uv", "pip", "install", "ops"}, {"uv", "pip", "install", "ops", "--no-binary=ops"}},
		{
			{"sh", "-c", "uv pip install a && uv pip install b >log"},
			{"sh", "-c", "uv pip install a --no-binary=a && uv pip install b --no-binary=b >log"},
		},
		{{"env", "A=1"}, {"env", "A=1"}},
	} {
		if got := FromSource(c[0], "/w"); !slices.Equal(got, c[1]) {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}
