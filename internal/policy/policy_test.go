package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"archc/internal/fix"
	"archc/testdata/fixture"

	"pgregory.net/rapid"

	"archc/archdb"
)

func resolve(source string, layers ...Layer) (*Policy, error) {
	file, err := Parse("/p/archc.toml", []byte(source))
	if err != nil {
		return nil, err
	}
	return Resolve(file, nil, layers...)
}

func TestErrorsNameLineAndFix(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"\n\nprun = true", `:3: unknown key "prun"` + "\nfix: did you mean \"prune\""},
		{"targets = [\"t4\"]\nTargets = \"a10\"", ":2: targets is set twice"},
		{"# targets\ntargets = [\"t44\"]", `:2: unknown target "t44"`},
		{"targets = [\"t4\"\nptx = 1", "archc.toml:2: "},
		{"[[rule]]\nmatch = \"a\"\nkeep = true\n[[rule]]\nmatch = \"b\"\nkep = true", `:6: unknown key "kep"`},
		{"[[rule]]\nmatch = \"a\"\nkeep = true\nprune = true", "move it above the first [[rule]]"},
		{"[[rule]]\nkeep = true", ":1: this rule matches nothing"},
		{"\n[[rule]]\nmatch = \"a\"", ":2: this rule does nothing"},
		{"[[rule]]\nmatch = \"[\"\nkeep = true", ":2: \"[\" is not a pattern"},
		{"[targets]\nt4 = true", ":1: targets takes a name"},
		{"\n" + strings.Repeat("a.", 20000) + "a = 1", ":2: this is nested"},
		{"a = " + strings.Repeat("[\n", 1000), ":17: this is nested"},
		{"a = " + strings.Repeat("{a = ", 1000), ":1: this is nested"},
		{strings.Repeat("\n", 30000), "at most 20000 lines"},
		{"ignore = '" + strings.Repeat("{a,b}", 40) + "'", "a pattern has at most"},
		{"[[rule]]\nproject = 'a'\nmatch = 'b'", "this rule does nothing"},
		{"[[rule]]\nproject = 'a'\npackage = 'b'", "has no project"},
		{"driver = 450.80", "put it in quotes"},
		{"memory = 8", "with its unit"},
		{"ptx = \"\"", "no value of ptx"},
		{"jobs = -1", "not a number of jobs"},
		{"prune = \"maybe\"", "neither true nor false"},
		{"add = \"some\"", `"some" is no value of add` + "\nfix: " + `write "all" or "missing"`},
		{"remote = \"pbs\"", `"pbs" is no value of remote` + "\nfix: " + `write "slurm" or "none"`},
		{"ptx = \"topmost\"", "no value of ptx"},
		{"nvcc = [\"a\", \"b\"]", "takes one value"},
		{"a = 1\n\x00\x01", "UTF-16 without a byte-order mark"},
	} {
		_, err := resolve(c.source)
		if err == nil || !strings.Contains(fix.Of(err).String(), c.want) ||
			!strings.Contains(fix.Of(err).String(), "\nfix: ") {
			t.Errorf("%q: got %v, want %q and a fix", c.source, err, c.want)
		}
	}
}

func TestAsPeopleWriteIt(t *testing.T) {
	want, _ := resolve("targets = [\"sm_86\", \"sm_90\"]\nallow_jit = true\n[[rule]]\nmatch = \"a\"\nmin = \"sm_80\"\n")
	for _, source := range []string{
		"\ufefftargets = [8.6, 90]\r\nallow_jit = true\r\n[[rule]]\r\nmatch = 'a'\r\nmin = 8.0\r\n",
		"TARGETS = \"8.6 9.0+PTX\"\nAllow-JIT = \"yes\"\n[Rule]\nMatch = [\"a\"]\nMIN = \"a100\"",
		"targets\u00a0= [8.6, 9.0]\nallow_jit = 1\nrule = [{match = \"a\", min = 80}]",
		"targets = \"86,90\"\nallow_jit = true\n  archc: [[rule]]\n  archc: match = \"a\"\n  archc: min = \"sm_80\"",
	} {
		got, err := resolve(source)
		if err != nil || archdb.Names(got.Targets) != "sm_86,sm_90" || !got.AllowJIT ||
			!reflect.DeepEqual(got.Rules, want.Rules) {
			t.Errorf("%q: got %+v, %v", source, got, err)
		}
	}
}

func TestPinsGiveTheSamePolicy(t *testing.T) {
	variables := map[string]string{
		"ARCHC_TARGETS": "RTX 4090,orin", "ARCHC_DRIVER": "550", "ARCHC_PTX": "75;86", "ARCHC_PRUNE": "1",
		"ARCHC_MEMORY": "1.5GiB", "ARCHC_JOBS": "3", "ARCHC_FAST": "check", "ARCHC_PIPELINE": "off",
		"ARCHC_IGNORE": "*.{a,o},x", "ARCHC_EXPECT": "k<int, 2>", "ARCHC_LAUNCHER": "ccache",
	}
	first, err := resolve("strict = true\njobs = 9", FromEnv(func(name string) string { return variables[name] }, ""))
	if err != nil {
		t.Fatal(err)
	}
	if archdb.Names(first.Targets) != "rtx-4090@550,jetson-agx-orin" || first.Jobs != 3 || first.Memory != 3<<29 ||
		len(first.Ignore) != 2 || len(first.Expect) != 1 {
		t.Errorf("got %+v", first)
	}
	path := filepath.Join(t.TempDir(), PinsFile)
	if err := os.WriteFile(path, first.Pins().Encode(), 0o644); err != nil {
		t.Fatal(err)
	}
	pins, err := ReadPins(path)
	if err != nil || pins[FileVariable] != "/p/archc.toml" || pins["ARCHC_STRICT"] != "" {
		t.Fatalf("pins %v, %v", pins, err)
	}
	second, err := resolve("strict = true\njobs = 9", FromEnv(func(name string) string { return pins[name] }, ""))
	if err != nil || !reflect.DeepEqual(first.Settings(), second.Settings()) {
		t.Errorf("got %+v, %v", second, err)
	}
}

func TestSearch(t *testing.T) {
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", root+"/config")
	t.Setenv(FileVariable, "")
	expect := func(want string) {
		t.Helper()
		if p, err := Load(Sources{}); err != nil || p.File != root+want {
			t.Errorf("got %+v, %v; want %s", p, err, want)
		}
	}
	for _, dir := range []string{"/config/archc", "/a", "/a/b"} {
		fixture.Files{dir + "/" + FileName: "", "a/b/c/k.cu": ""}.Write(t, root)
		t.Chdir(root + "/a/b/c")
		expect(dir + "/" + FileName)
	}
	if os.Chown(root+"/a/b/"+FileName, 4321, -1) == nil { // only root can give a file away
		_, err := Load(Sources{})
		if err == nil || !strings.Contains(fix.Of(err).String(), "export "+FileVariable+"="+root+"/a/b/") {
			t.Errorf("another user's policy gives %v", err)
		}
		p, err := Load(Sources{Flags: Layer{KeyTargets: {Words: []string{"t4"}}}})
		if err != nil || len(p.Warnings) != 1 {
			t.Errorf("with targets of its own, the command gets %+v, %v", p, err)
		}
		if err := os.Chmod(root+"/a/b", 0o777); err != nil {
			t.Fatal(err)
		}
		expect("/a/" + FileName)
	}
	t.Setenv(FileVariable, root+"/config/archc/"+FileName)
	expect("/config/archc/" + FileName)
}

func TestMatchesEnd(t *testing.T) {
	const path = "/tmp/pip-x1/csrc/hopper/deep/k.cu"
	for pattern, want := range map[string]bool{
		"csrc/hopper/**": true, "hopper/": true, "k.cu": true, "*.cu": true, "./deep/k.cu": true, "/tmp/**": true,
		"src/hopper/**": false, "hopper/*.cu": false, "/csrc/**": false, ".cu": false,
	} {
		if MatchesWithin("", pattern, path) != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}

func TestRulesApplyWhereTheirAuthorMeant(t *testing.T) {
	source := Place{
		Path: "/home/hopper/attn/csrc/k.cu",
		Root: "/home/hopper/attn",
		Projects: []Project{
			{Folder: "/home/hopper/attn/csrc"},
			{Folder: "/home/hopper/attn", Packages: []string{"flash_attn"}},
		},
	}
	for rule, want := range map[string]bool{
		"match = './csrc/k.cu'": true, "match = './k.cu'": false, "project = 'csrc'\nmatch = './k.cu'": true,
		"match = 'csrc/**'": true, "match = 'hopper/**'": false, "match = 'attn/csrc/k.cu'": false,
		"match = '/home/hopper/**'": true, "project = 'Flash-Attn'": true,
		"project = 'attn'\nmatch = 'k.cu'": true, "project = 'nms'\nmatch = 'k.cu'": false,
	} {
		p, err := resolve("# " + strings.Repeat("[.", 40) + "\n[[rule]]\nkeep = true\n" + rule)
		if err != nil || (p.Rules.For(source) != nil) != want {
			t.Errorf("%s: want %v; %v", rule, want, err)
		}
	}
}

func TestPrintedRuleExemptsItsSource(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab *?[]{}\\\"'#é\x1b\n,")), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		source := "/x/" + name.Draw(t, "folder") + "/" + name.Draw(t, "file")
		source += rapid.SampledFrom([]string{"", "\xe9"}).Draw(t, "Latin-1")
		rule := Rule{Match: PatternFor(source, "/x"), Min: archdb.Capability(70).Plain()}
		p, err := resolve(rule.String())
		if err != nil {
			t.Fatal(err)
		}
		rules := p.Rules.For(Place{Path: "/elsewhere" + source})
		if rules.Allow(archdb.Capability(53).Plain()) || !rules.Allow(archdb.Capability(75).Plain()) {
			t.Fatalf("%s does not apply to %q", rule, source)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"targets = [8.6, [90]]", "rule = [1]", "rule = 1", "[[rule]]\nmatch = []", "\xff\xfe\x00", "nvcc = []",
		"[[rule.x]]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := resolve(source); err != nil && !strings.Contains(fix.Of(err).String(), "\nfix: ") {
			t.Errorf("no fix in %v", err)
		}
	})
}
