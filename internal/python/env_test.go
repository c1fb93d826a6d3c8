package python

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"archc/internal/files"
	"archc/testdata/fixture"
)

// tree writes files, in which TOP stands for their folder, and returns that folder.
func tree(t *testing.T, name string, content fixture.Files) string {
	t.Helper()
	top := filepath.Join(files.Real(t.TempDir()), name)
	for path := range content {
		content[path] = strings.ReplaceAll(content[path], "TOP", top)
	}
	content.Write(t, top)
	return top
}

// under lists paths from a folder.
func under(top string, paths []string) string {
	return strings.ReplaceAll(strings.Join(paths, " "), top+"/", "")
}

func TestFind(t *testing.T) {
	const site, config = "/lib/python3.12/site-packages", "home = TOP/base/bin\nversion = 3.12.1\n"
	top := tree(t, "[a]", fixture.Files{
		"base/bin/python3": "", "base/conda-meta/history": "", "base" + site + "/a": "", "user" + site + "/a": "",
		"venv/bin/python": "", "venv/pyvenv.cfg": config + "uv = 0.9\n", "venv" + site + "/a": "",
		"open/bin/python": "", "open/pyvenv.cfg": config + "include-system-site-packages = True\n",
		"win/python.exe": "", "win/python311.dll": "", "win/Lib/site-packages/a": "",
		"bare/bin/python": "",
	})
	t.Setenv("PYTHONPATH", "")
	t.Setenv("PYTHONNOUSERSITE", "")
	t.Setenv("PYTHONUSERBASE", top+"/user")
	for folder, want := range map[string]Env{
		"base": {Version: "3.12", Sites: []string{"user" + site, "base" + site}, Conda: top + "/base"},
		"open": {Version: "3.12", Sites: []string{"user" + site, "base" + site}, Conda: top + "/base"},
		"venv": {Version: "3.12", Sites: []string{"venv" + site}, IsUV: true},
		"win":  {Version: "3.11", Sites: []string{"win/Lib/site-packages"}, IsWindows: true},
	} {
		got, err := Find(top + "/" + folder)
		if err != nil {
			t.Fatal(err)
		}
		want.Interpreter = got.Interpreter
		want.Sites = within(top, want.Sites...)
		if !reflect.DeepEqual(*got, want) {
			t.Errorf("%s: got %+v", folder, got)
		}
	}
	if _, err := Find(top + "/bare"); err == nil || !strings.Contains(err.Error(), "no site-packages") {
		t.Errorf("without a site: %v", err)
	}
}

func TestImportable(t *testing.T) {
	for _, name := range []string{"site", "[a]*", `back\slash`} {
		top := tree(t, name, fixture.Files{
			"ops/k.so": "", "ops/libk.so.1": "", "ops/libk.a": "", "ops/k.pyd": "", "old.egg": "",
			"ops/build/copy.so": "", "ops/.libs/listed.so": "", "ops/.libs/stray.so": "",
			"my_ops-1.0.dist-info/RECORD": "ops/.libs/listed.so,,\nops/gone.so,,\n",
		})
		e := &Env{Sites: []string{top}}
		got := under(top, e.Importable(Installed(top)))
		if want := "old.egg ops/.libs/listed.so ops/k.pyd ops/k.so ops/libk.so.1"; got != want {
			t.Errorf("in %s: got %s", name, got)
		}
		if !e.Has("My.Ops") || e.Has("ops") {
			t.Errorf("in %s: the distributions are not told by name", name)
		}
	}
}

func TestEditable(t *testing.T) {
	const editable = `{"url": "file://TOP/project", "dir_info": {"editable": true}}`
	top := tree(t, "a", fixture.Files{
		"site/a-1.dist-info/direct_url.json": editable, "site/a-1.dist-info/RECORD": "a.pth,,\n",
		"site/b-1.dist-info/direct_url.json": editable, "site/b-1.dist-info/RECORD": "__editable__b.py,,\n",
		"site/c-1.dist-info/direct_url.json": editable,
		"site/tvm.egg-link":                  "TOP/project/python\n.",
		"site/a.pth":                         "TOP/project/src\n",
		"site/__editable__b.py":              "MAPPING = {'b': 'TOP/project/src/b'}",
		"project/src/b.py":                   "",
		"project/python/tvm/libtvm_own.so":   "",
		"project/build/libtvm_own.so":        "",
		"project/build/libtvm_runtime.so":    "",
		"project/build/libother.so":          "",
		"project/lib/libany.so":              "",
	})
	var got []string
	for _, d := range Installed(top + "/site") {
		got = append(got, d.Name+": "+under(top, slices.Concat(d.Editable, d.Beside)))
	}
	want := []string{
		"a: project/src", "b: project/src", "c: project",
		"tvm: project/python project/lib/libany.so project/build/libtvm_runtime.so",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTorch(t *testing.T) {
	top := tree(t, "a", fixture.Files{
		"torch/version.py":               "__version__ = '2.8.0+cu128'\ncuda = '12.8'\n",
		"torch/utils/cpp_extension.py":   "supported_arches = ['7.5',\n '9.0a']",
		"torch_extensions/py312_cu128/a": "", "torch_extensions/py312_cu126/a": "",
	})
	e := &Env{Version: "3.12", Sites: []string{top}}
	if got := fmt.Sprint(e.Torch().Architectures()); got != "[sm_75 sm_90a]" {
		t.Errorf("its architectures are %s", got)
	}
	t.Setenv("TORCH_EXTENSIONS_DIR", "")
	t.Setenv("XDG_CACHE_HOME", top)
	if got := under(top, e.JITFolders()); got != "torch_extensions/py312_cu128" {
		t.Errorf("it builds into %s", got)
	}
	for version, want := range map[string]bool{"2.8.0+cu128": true, "2.6.0+cu128": false, "2.8.0a0+nv25.06": false} {
		if (Torch{Version: version, CUDA: 1208}).IsFromIndex() != want {
			t.Errorf("%s is from an index: want %v", version, want)
		}
	}
}

func TestOfScript(t *testing.T) {
	top := tree(t, "a", fixture.Files{
		"env": "#!/usr/bin/env python3.12\n", "long": "#!/bin/sh\n'''exec' ...\n", "sh": "#!/bin/sh\n", "python": "",
	})
	for script, want := range map[string]string{"env": "python3.12", "long": top + "/python", "sh": ""} {
		if got, ok := OfScript(top + "/" + script); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %v", script, got, ok)
		}
	}
}
