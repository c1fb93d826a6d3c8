package policy

import (
	"slices"
	"strings"
	"testing"

	"archc/testdata/fixture"
)

func TestLocate(t *testing.T) {
	top := t.TempDir()
	t.Setenv("HOME", top+"/home")
	fixture.Files{
		"Makefile":                        "",
		"attn/setup.py":                   "setup(\n  ext_modules=[Extension(name='_C')],\n  name='flash-attn')",
		"attn/hopper/setup.py":            "setup(name=NAME)",
		"attn/hopper/fa3.egg-info/RECORD": "",
		"ggml/CMakeLists.txt":             "cmake_minimum_required(VERSION 3.14)\nproject(\"ggml\" C CXX)",
		"ggml/src/CMakeLists.txt":         "add_library(k k.cu)",
		"work/archc.toml":                 "",
		"work/ops/pyproject.toml":         "[build-system]\nname = 'no'\n\n[project]\nversion = '1'\nname = \"my_ops\"",
		"uv/sdists/.git":                  "",
		"uv/sdists/x/src/PKG-INFO":        "Metadata-Version: 2.1\nName: nerfacc\n",
	}.Write(t, top+"/home")
	for _, c := range []struct{ path, policy, root, names string }{
		{"attn/hopper/k.cu", "", "attn", "fa3 hopper flash-attn attn"},
		{"attn/hopper/k.cu", "attn/hopper/archc.toml", "attn/hopper", "fa3 hopper"},
		{"attn/k.cu", "archc.toml", "attn", "flash-attn attn"},
		{"ggml/src/k.cu", "", "ggml", "ggml ggml"},
		{"work/ops/k.cu", "work/archc.toml", "work", "my_ops ops work"},
		{"uv/sdists/x/src/csrc/k.cu", "", "uv/sdists/x/src", "nerfacc src"},
		{"loose/src/k.cu", "", "loose", ""},
	} {
		home, policy := top+"/home/", ""
		if c.policy != "" {
			policy = home + c.policy
		}
		got := (&Policy{File: policy}).Locate(home+c.path, home+"loose/build")
		if got.Root != home+c.root || !slices.Equal(namesOf(got), strings.Fields(c.names)) {
			t.Errorf("%s under %q: %+v", c.path, c.policy, got)
		}
	}
}

func namesOf(p Place) []string {
	var names []string
	for _, project := range p.Projects {
		names = append(names, project.Names()...)
	}
	return names
}

func TestRuleFor(t *testing.T) {
	top := t.TempDir()
	fixture.Files{
		"named/setup.py": "setup(name='ops')", "named/src/k.cu": "",
		"twice/Makefile": "", "twice/src/k.cu": "", "twice/vendor/src/k.cu": "",
		"pip-req-build-x/Makefile": "", "pip-req-build-x/k[1].cu": "",
	}.Write(t, top)
	p := &Policy{}
	for source, want := range map[string]Rule{
		"named/src/k.cu":          {Project: "ops", Match: "src/k.cu"},
		"twice/src/k.cu":          {Project: "twice", Match: "./src/k.cu"},
		"pip-req-build-x/k[1].cu": {Match: `k\[1\].cu`},
		"loose/k.cu":              {Match: "loose/k.cu"},
	} {
		if got := p.RuleFor(p.Locate(top+"/"+source, top)); got.String() != want.String() {
			t.Errorf("%s: got %s", source, got)
		}
	}
}
