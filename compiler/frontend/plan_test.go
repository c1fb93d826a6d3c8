package frontend

import (
	"fmt"
	"strings"
	"testing"

	"archc/archdb"
)

var measured = Release{12, 9, 86}

// sources reads "80:ab": an architecture, a letter for its branches and one for its trimmed text; "!" fixes it.
func sources(list string) (all []Source) {
	for item := range strings.FieldsSeq(list) {
		number, letters, _ := strings.Cut(item, ":")
		arch, _ := archdb.ParseArch(number)
		all = append(all, Source{arch, Shape{Before: 15e6, After: 5e6, Branches: Digest{letters[0]}, Trimmed: Digest{letters[1]}, AsksArch: letters[1] == '?'}, strings.HasSuffix(item, "!")})
	}
	return all
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		release    Release
		list, want string
	}{
		{measured, "75:ax 86:ax 80:ax 89:ay 90:ax 100:ax 120:ax", "[75 80 86<80 89 90 100 120<100!]"},
		{Release{13, 2, 51}, "100:ax 120:ax", "[100 120!]"},
		{Release{12, 9, 41}, "80:ax 86:ax", "[80 86!]"},
		{measured, "100:ax 100a:ax 100f:ax 120a:ax", "[100 100a 100f 120a!]"},
		{measured, "80:a? 86:a?", "[80 86!]"},
		{measured, "80:ax! 86:ax 89:by 90:by", "[80! 86<80][89 90!]"},
	} {
		got := ""
		for _, class := range Classify(sources(c.list), c.release) {
			var members []string
			for _, m := range class {
				members = append(members, m.Arch.Number()+map[bool]string{true: "<" + m.From.Number()}[m.From != m.Arch]+map[bool]string{true: "!"}[m.Witness])
			}
			got += fmt.Sprint(members)
		}
		if got != c.want {
			t.Errorf("%s on %v: %s, want %s", c.list, c.release, got, c.want)
		}
	}
}

func TestPays(t *testing.T) {
	for _, c := range []struct {
		list string
		ptx  int
		want bool
	}{{"80:ax", 0, false}, {"80:ax 90:ay", 100e3, true}, {"80:ax 90:ay", 5e6, false}, {"80:ax 86:ax 89:ax", 50e6, true}} {
		if got := Classify(sources(c.list), measured)[0].Pays(c.ptx); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestJudge(t *testing.T) {
	class := Classify(sources("75:ax 80:ay 86:ay"), measured)[0]
	result := func(m Member, stub, said string) Result {
		return Result{true, []byte("\n.target " + m.Arch.String() + "\nret;"), []byte(stub), []byte(said)}
	}
	judge := func(i int, damage func(*Result)) (Results, error) {
		trimmed := Results{}
		for j, m := range class[:2] {
			r := result(m, "# 1 \"a.stub.c\"\ntypedef A a;\ntypedef B b;\nf(__T1);", "")
			if j == i {
				damage(&r)
			}
			trimmed[m.Arch] = r
		}
		return class.Judge(trimmed, Results{class[2].Arch: result(class[2], "# 1 \"b.stub.c\"\ntypedef B b;\ntypedef A a;\nf(__T97);", "warning")})
	}
	derived, err := judge(-1, nil)
	for _, m := range class {
		if got := derived[m.Arch]; err != nil || string(got.PTX) != string(result(m, "", "").PTX) || string(got.Diagnostics) != "warning" {
			t.Errorf("%v: %+v, %v", m.Arch, got, err)
		}
	}
	for want, c := range map[string]struct {
		member int
		damage func(*Result)
	}{
		"does not compile for compute_75":  {0, func(r *Result) { r.OK = false }},
		"compute_75 calls a host function": {0, func(r *Result) { r.PTX = append(r.PTX, poison...) }},
		"warnings for compute_75":          {0, func(r *Result) { r.Diagnostics = []byte("new") }},
		"PTX for compute_86 differs":       {1, func(r *Result) { r.PTX = append(r.PTX, ' ') }},
		"stubs for compute_86 differ":      {1, func(r *Result) { r.Stub = []byte("g(__T1);") }},
	} {
		if _, err := judge(c.member, c.damage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
