package project

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/archdb/text"
)

func describe(s Step) string {
	parts := []string{string(s.Tool)}
	for _, field := range []struct {
		has   bool
		value string
	}{
		{s.NoOutput, "no-output"}, {s.Installs, "installs"}, {s.Folder != "", "in=" + s.Folder}, {s.Site != "", "site=" + s.Site},
		{s.New != nil, fmt.Sprint("new=", s.New)}, {s.Named != nil, fmt.Sprint(s.Named)},
	} {
		if field.has {
			parts = append(parts, field.value)
		}
	}
	return strings.Join(parts, " ")
}

func TestSteps(t *testing.T) {
	for script, want := range map[string]string{
		"cmake -S . -B b -G Ninja && cmake --build b -j 8":                 "cmake no-output in=/w/b; cmake in=/w/b",
		"mkdir b; cd b\nFOO=1 nice -n 5 make -j4 2>&1 >log | tee out":      "make in=/w/b",
		"timeout 60 ninja -Cout clean":                                     "ninja no-output in=/w/out",
		"./configure && make clean all":                                    "other no-output; make in=/w",
		"meson setup out && meson compile -C out":                          "meson no-output in=/w/out; meson in=/w/out",
		"python3.12 -u -m pip install -t d 'Flash_Attn>=2' -f w 'mmcv[x]'": "pip installs site=/w/d [flash-attn mmcv]",
		"pip wheel -w dist git+https://host/owner/tiny-cuda-nn.git@v1":     "pip new=[/w/dist] [tiny-cuda-nn]",
		"uv pip install https://host/my_ops-1.0.tar.gz":                    "uv installs [my-ops]",
		"python setup.py bdist_wheel; python setup.py sdist":               "setup.py new=[/w/dist]; setup.py no-output",
		"python -m build -w -o out":                                        "build new=[/w/out]",
		"sudo make install":                                                "elsewhere",
		"(cd b && make)":                                                   "make in=/w/b",
	} {
		if got := strings.Join(text.Map(Steps([]string{"bash", "-ec", script}, "/w"), describe), "; "); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

// Whatever a script holds, a program that starts it is seen.
func TestAnyScriptIsRead(t *testing.T) {
	words := strings.Fields(`make cmake pip install python -m uv --build -B -C -e env -u cd && ; | > 2>&1 "a ' $( ) \ é`)
	rapid.Check(t, func(t *rapid.T) {
		script := "ninja; " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 8).Draw(t, "words"), " ")
		if steps := Steps([]string{"sh", "-c", script}, "/w"); len(steps) == 0 || steps[0].Tool != Ninja {
			t.Fatalf("got %+v", steps)
		}
	})
}

func TestSource(t *testing.T) {
	for _, c := range [][3]string{
		{"mmcv", "2.1.0+cu121", "mmcv==2.1.0"}, {"ops", "", "ops"},
		{"torchvision", "0.20.1+cu121", "git+https://github.com/pytorch/vision@v0.20.1"},
		{"torchvision", "0.9.0a0+01dfa8e", "git+https://github.com/pytorch/vision@01dfa8e"},
	} {
		if got := Source(c[0], c[1]); got != c[2] {
			t.Errorf("%v: %s", c, got)
		}
	}
}
