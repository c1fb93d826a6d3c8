package trim

import (
	"fmt"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/list"
)

// classify reads "80a 86a! 90b": architectures, each with a letter for its branches; "!" marks a witness.
func classify(list string) []Class {
	var sources []Source
	for item := range strings.FieldsSeq(list) {
		item, witness := strings.CutSuffix(item, "!")
		arch, _ := archdb.ParseArch(item[:len(item)-1])
		sources = append(sources, Source{arch, Shape{Before: 15e6, After: 5e6, Branches: Digest{item[len(item)-1]}}, witness})
	}
	return Classify(sources)
}

func TestClassify(t *testing.T) {
	for sources, want := range map[string]string{"86x 75x 120x": "[[75 86 120!]]", "80x! 86x 89y 90y": "[[80! 86] [89 90!]]", "80x 90y 100x": "[[80 100!] [90!]]"} {
		var got [][]string
		for _, class := range classify(sources) {
			got = append(got, list.Map(class, func(s Source) string { return s.Arch.Number() + map[bool]string{true: "!"}[s.Witness] }))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: %s, want %s", sources, got, want)
		}
	}
}

func TestPays(t *testing.T) {
	for _, c := range []struct {
		list string
		ptx  int
		want bool
	}{{"80x", 0, false}, {"80x 90x", 100e3, true}, {"80x 90x", 600e3, false}, {"80x 86x 89x 90x", 500e3, true}, {"80x 86x 89x 90x", 5e6, false}} {
		if classify(c.list)[0].Pays(c.ptx) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestJudge(t *testing.T) {
	class := classify("75x 80x")[0]
	judge := func(damaged int, damage func(*Result)) error {
		trimmed := Results{}
		for i, s := range class {
			r := Result{true, []byte(s.Arch.String()), []byte("# 1 \"a.stub.c\"\ntypedef A a;\ntypedef B b;\nf(__T1);"), nil}
			if i == damaged {
				damage(&r)
			}
			trimmed[s.Arch] = r
		}
		return class.Judge(trimmed, Results{class.Witness(): {true, []byte("sm_80"), []byte("# 1 \"b.stub.c\"\ntypedef B b;\ntypedef A a;\nf(__T97);"), []byte("warning")}})
	}
	if err := judge(-1, nil); err != nil {
		t.Error(err)
	}
	for want, c := range map[string]struct {
		member int
		damage func(*Result)
	}{
		"does not compile for compute_75":  {0, func(r *Result) { r.OK = false }},
		"compute_75 calls a host function": {0, func(r *Result) { r.PTX = append(r.PTX, poison...) }},
		"warnings for compute_75":          {0, func(r *Result) { r.Diagnostics = []byte("new") }},
		"PTX for compute_80 differs":       {1, func(r *Result) { r.PTX = append(r.PTX, ' ') }},
		"stubs for compute_80 differ":      {1, func(r *Result) { r.Stub = append(r.Stub, "g();"...) }},
	} {
		if err := judge(c.member, c.damage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
