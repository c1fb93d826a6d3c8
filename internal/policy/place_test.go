package policy

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOf(t *testing.T) {
	top := t.TempDir()
	t.Setenv("HOME", top+"/home")
	tree := fstest.MapFS{}
	for name, content := range map[string]string{
		"home/Makefile":                        "",
		"home/attn/setup.py":                   "setup(\n  ext_modules=[Extension(name='_C')],\n  name='flash-attn')",
		"home/attn/hopper/setup.py":            "setup(name=NAME)",
		"home/attn/hopper/fa3.egg-info/RECORD": "",
		"home/ggml/CMakeLists.txt":             "cmake_minimum_required(VERSION 3.14)\nproject(\"ggml\" C CXX)",
		"home/ggml/src/CMakeLists.txt":         "add_library(k k.cu)",
		"home/work/archc.toml":                 "",
		"home/work/ops/pyproject.toml":         "[build-system]\nname = \"no\"\n\n[project]\nversion = \"1\"\nname = \"my_ops\"",
		"home/uv/sdists/.git":                  "",
		"home/uv/sdists/x/src/PKG-INFO":        "Metadata-Version: 2.1\nName: nerfacc\n",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(top, tree); err != nil {
		t.Fatal(err)
	}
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
		got := PlaceOf(home+c.path, home+"loose/build", policy)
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
