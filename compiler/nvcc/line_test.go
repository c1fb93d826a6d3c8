package nvcc

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"archc/internal/list"
	"archc/internal/text"
)

// world holds variables and files alike.
func world(contents map[string]string) World {
	return World{"/w", func(name string) string { return contents[name] }, func(path string) ([]byte, error) {
		if content, ok := contents[path]; ok {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	}}
}

func TestRequests(t *testing.T) {
	for line, want := range map[string]string{
		"-c k.cu":                                        "sm_52, compute_52",
		"-arch=sm_90a":                                   "sm_90a, compute_90, compute_90a",
		"-arch=sm_35 -arch compute_80":                   "compute_80",
		"-gencode arch=compute_100f,code=sm_103":         "sm_103f",
		"-dc k.cu -dlto -arch=sm_80":                     "compute_80, lto_80",
		"-dlink k.o -dlto -arch=sm_80":                   "sm_80, compute_80",
		"-Xcompiler -arch -Xptxas -arch=sm_80 -lineinfo": "sm_52, compute_52",
		"-gencode arch=compute_80,code=sm_80,compute_80": "",
		"-arch=sm_130x":                                  "",

		"-arch=all-major": "sm_50, sm_60, sm_70, sm_80, sm_90, sm_100, sm_120, compute_120",
	} {
		l, err := Parse(strings.Fields(line), world(nil))
		var gencodes []Gencode
		for _, r := range l.Requests(Assumed(1209), nil).Images {
			gencodes = append(gencodes, r.Gencode)
		}
		if got := text.List(Images(gencodes)); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
		}
	}
}

func TestANewOptionIsNotTakenForAnOldOneWithAValue(t *testing.T) {
	l, _ := Parse(strings.Fields("-t4 -t 2 -tensor-only -Onew -c k.cu"), world(nil))
	if got := l.Without(Threads).Command("").Args; !slices.Equal(got, []string{"-tensor-only", "-Onew", "-c", "k.cu"}) {
		t.Errorf("got %v", got)
	}
}

func TestValueOfANewOptionIsNoSource(t *testing.T) {
	l, _ := Parse(strings.Fields("-x cu --new-option value -Wall k.cpp -c"), world(nil))
	if got := l.Sources(); !slices.Equal(got, []string{"k.cpp"}) {
		t.Errorf("got %v", got)
	}
}

func TestAnOptionInQuotesIsStillThatOption(t *testing.T) {
	for option, has := range map[string]func(*Line) bool{
		"-MMD": (*Line).SkipsSystemHeaders, "-E": (*Line).Preprocesses,
		"--ptx": (*Line).StopsAtPTX, "-cubin": (*Line).StopsAtCubin,
	} {
		with, _ := Parse([]string{"-optf", "f"}, world(map[string]string{"f": `"` + option + `" k.cu`}))
		without, _ := Parse([]string{"-MD", "-optix-ir", "k.cu"}, world(nil))
		if !has(with) || has(without) {
			t.Errorf("%s: %v with it, and %v without", option, has(with), has(without))
		}
	}
}

func TestWhatALineWrites(t *testing.T) {
	for line, want := range map[string]string{ // its outputs, loose outputs, dependency files and intermediates
		"-c src/a.cu b.cu -odir out":     "[/w/out/a.o /w/out/b.o] [] [] []",
		"-c k.cu -MD -o x/k.obj":         "[/w/x/k.obj] [] [/w/x/k.d] []",
		"-fatbin k.cu -keep-dir t -keep": "[/w/k.fatbin] [] [] [/w/t/k.]",
		"-cuda k.cu":                     "[/w/k.cu.cpp.ii] [] [] []",
		"-dlink k.o":                     "[/w/a_dlink.o] [] [] []",
		"-lib k.o":                       "[/w/a.a] [] [] []",
		"k.cu -o app --save-temps":       "[/w/app] [] [] [/w/k. /w/app. /w/app_dlink.]",
		"-ptx a.cu b.cu":                 "[/w/a.out] [/w/a.ptx /w/b.ptx] [] []",
	} {
		l, _ := Parse(strings.Fields(line), world(nil))
		if got := fmt.Sprint(l.Outputs(), l.LooseOutputs(), l.DependencyFiles(), l.Intermediates()); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for line, want := range map[string]string{
		"-c a.cu b.cpp":       "[[-c a.cu] [-c b.cpp]]",
		"a.cu c.o -o app -MD": "[[a.cu -MD -c -o /s/0_a.o -MF /w/app.d -MT app] [/s/0_a.o c.o -o app]]",
	} {
		l, _ := Parse(strings.Fields(line), world(nil))
		if got := fmt.Sprint(list.Map(l.Split("/s"), (*Line).Words)); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestOptionsFileThatNamesItselfEnds(t *testing.T) {
	if _, err := Parse([]string{"-optf", "a"}, world(map[string]string{"a": "-optf a,a"})); err == nil {
		t.Error("no error")
	}
}

func TestTableHasEachSpellingOnce(t *testing.T) {
	rows := 0
	for _, group := range table {
		rows += len(group.options)
	}
	if got := len(bySpelling()); got != 2*rows {
		t.Errorf("%d spellings for %d rows", got, rows)
	}
}

// Wherever an option stands, removing it leaves the others as they were, and the user's files alone.
func TestEditsReadBack(t *testing.T) {
	option := rapid.SampledFrom([]string{
		"-arch=sm_80", "-arch sm_75", `"-DA=b c"`, `-DB=\"x\"`, "-I 'q", "k.cu", "-c", "-Xcompiler -arch", "-t4",
	})
	part := rapid.Map(rapid.SliceOfN(option, 0, 4), func(o []string) string { return strings.Join(o, " ") })
	rapid.Check(t, func(t *rapid.T) {
		contents := map[string]string{
			"in": part.Draw(t, "in"), "out": part.Draw(t, "out") + "\n-optf in", "other": part.Draw(t, "other"),
			PrependVariable: part.Draw(t, "prepend"), AppendVariable: part.Draw(t, "append") + " -optf other",
		}
		args := list.Map(splitWords(part.Draw(t, "args")), func(w word) string { return w.text })
		args = append(args, "--options-file=out,other")
		l, err := Parse(args, world(contents))
		if c := l.Command("/c"); err != nil || !slices.Equal(c.Args, args) || len(c.Env)+len(c.Files) > 0 {
			t.Fatalf("an unedited line became %+v, %v", c, err)
		}
		c := l.Without(Architecture).Command("/my cache")
		maps.Copy(contents, c.Files)
		maps.Copy(contents, c.Env)
		again, err := Parse(c.Args, world(contents))
		want := list.Filter(l.all, func(o Option) bool { return o.Name != Architecture })
		areAlike := func(a, b Option) bool { return slices.Equal(a.words, b.words) }
		if err != nil || !slices.EqualFunc(again.all, want, areAlike) {
			t.Fatalf("got %v, %v; want %v", again.all, err, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`-gencode "arch=compute_80,code=[sm_80" -arch= -optf , \`)
	f.Add("-dlto -x cu - -o -MD -code=,")
	f.Fuzz(func(t *testing.T, content string) {
		l, _ := Parse([]string{"-optf", "f"}, world(map[string]string{"f": content}))
		l.Requests(Assumed(1209), nil)
		if l.Compiles() && len(l.Outputs()) != len(l.Sources()) {
			t.Errorf("%d outputs for %d sources", len(l.Outputs()), len(l.Sources()))
		}
		l.Split("/s")
	})
}
