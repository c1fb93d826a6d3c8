package mirror

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/compiler/nvcc"
	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/testdata/fixture"
)

// specFor makes up a toolkit with some files besides nvcc and its header, and a home for the stores.
func specFor(t *testing.T, names string) Spec {
	root := files.Real(t.TempDir())
	for name := range strings.FieldsSeq("bin/nvcc bin/nvcc.profile bin/ptxas include/cuda_runtime.h " + names) {
		fixture.Files{name: ""}.Write(t, root)
	}
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv(record.UnpinnedVariable, "")
	running := program
	t.Cleanup(func() { program = running })
	program = func() ([]byte, error) { return []byte("this archc"), nil }
	return Spec{
		Toolkit: nvcc.Toolkit{NVCC: filepath.Join(root, "bin/nvcc")},
		Pins:    policy.Pins{"ARCHC_TARGETS": "t4"}, Fingerprint: "for t4",
	}
}

func made(t *testing.T, spec Spec, dir string) Mirror {
	t.Helper()
	m, err := Make(spec, dir)
	fixture.Check(t, err)
	return m
}

func TestEachKindOfToolkitLooksLikeNVIDIAs(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mirror") // the same for all, so each layout replaces another
	for _, c := range []struct{ kind, files, has, lacks, libraries string }{
		{kind: "installer", files: "lib64/libcudart.so extras/a", has: "extras/a", libraries: "lib64"},
		{kind: "conda", files: "conda-meta/a bin/gcc lib/libcudart.so", lacks: "bin/gcc extras", libraries: "lib"},
		{kind: "wheels", files: "lib/libcudart.so.13", has: "lib/libcudart.so.13", libraries: "lib"},
		{
			kind: "system", files: "bin/sh include/stdio.h lib/libcudart.so lib/libc.so",
			lacks: "bin/sh include/stdio.h lib64/libc.so", libraries: "lib",
		},
		{kind: "installer again", files: "lib64/libcudart.so", lacks: "lib", libraries: "lib64"},
	} {
		spec := specFor(t, c.files)
		m := made(t, spec, dir)
		const always = "bin/ptxas lib64/libcudart.so no-libraries/include/cuda_runtime.h "
		for name := range strings.FieldsSeq(always + c.has) {
			fixture.WantEqual(t, c.kind+" has "+name, m.has(name), true)
		}
		for name := range strings.FieldsSeq("bin/nvcc.profile " + c.lacks) {
			fixture.WantEqual(t, c.kind+" has "+name, m.has(name), false)
		}
		fixture.WantEqual(t, c.kind+" needs a folder to link", m.LinkFolder() != "", c.kind == "wheels")
		fixture.WantEqual(t, c.kind+"'s run path",
			DirectRunPath(m.path("lib64")), prefixOf(spec.Toolkit).path(c.libraries))
	}
}

func TestAFolderOfTheUsersIsRefused(t *testing.T) {
	dir := t.TempDir()
	fixture.Files{"notes.txt": ""}.Write(t, dir)
	if _, err := Make(specFor(t, ""), dir); err == nil || !strings.Contains(err.Error(), "not archc's") {
		t.Error(err)
	}
}

func dateOfShim(t *testing.T, m Mirror) int64 {
	info, err := os.Stat(m.NVCC())
	fixture.Check(t, err)
	return info.ModTime().Unix()
}

func TestMirrorsInAStoreShareOneProgram(t *testing.T) {
	spec := specFor(t, "")
	first := made(t, spec, "")
	spec.Pins["ARCHC_JOBS"] = "3"
	fixture.WantEqual(t, "the mirror for other jobs", made(t, spec, ""), first)

	spec.Pins["ARCHC_TARGETS"], spec.Fingerprint = "h100", "for h100"
	second := made(t, spec, "")
	fixture.WantEqual(t, "stored", len(Stored()), 2)
	fixture.WantEqual(t, "one program", files.IsSame(first.Own("nvcc"), second.Own("nvcc")), true)
	fixture.WantEqual(t, "a cache could confuse the shims", dateOfShim(t, first) == dateOfShim(t, second), false)
	fixture.WantEqual(t, "mentioned", slices.Equal(MentionedIn("CXX="+second.NVCC()), []Mirror{second}), true)

	program = func() ([]byte, error) { return []byte("a newer archc"), nil }
	fixture.Check(t, os.RemoveAll(string(second)))
	for _, m := range []Mirror{first, second} {
		fixture.Check(t, Revive(spec, m))
		content, _ := os.ReadFile(m.Own("nvcc"))
		fixture.WantEqual(t, "the program", string(content), "a newer archc")
	}
	pins, _ := first.Pins()
	fixture.WantEqual(t, "a whole mirror's targets", pins["ARCHC_TARGETS"], "t4")
	fixture.WantEqual(t, "other programs", len(OtherPrograms()), 1)
}

func TestAFoldersPinsBeatItsMirrors(t *testing.T) {
	spec := specFor(t, "")
	spec.Pins[record.ExportsVariable] = "configured"
	shim := files.Real(made(t, spec, "").NVCC())
	other := made(t, spec, t.TempDir()).NVCC()
	folder := t.TempDir()
	fixture.Files{"build.ninja": ""}.Write(t, folder)
	pinsOf := func(shim string) string {
		pins, err := PinsOf(shim, filepath.Join(folder, "sub"))
		fixture.Check(t, err)
		return pins["ARCHC_TARGETS"] + ", " + pins[record.ExportsVariable]
	}
	fixture.Check(t, PinFolder(folder, shim, policy.Pins{"ARCHC_TARGETS": "h100", record.ExportsVariable: "later"}))
	fixture.WantEqual(t, "pinned", pinsOf(shim), "h100, later configured")
	fixture.WantEqual(t, "another shim's", pinsOf(other), "t4, configured")
	fixture.Check(t, UnpinFolder(folder))
	fixture.WantEqual(t, "unpinned", pinsOf(shim), "t4, configured")

	t.Setenv("CUDA_HOME", filepath.Dir(filepath.Dir(shim)))
	fixture.WantEqual(t, "the shim in effect", ShimInEffect(), shim)
}

func TestAShimOutlivesItsPolicyFile(t *testing.T) {
	t.Setenv(record.UnpinnedVariable, "")
	pins := policy.Pins{policy.FileVariable: "/gone/archc.toml", "ARCHC_TARGETS": "t4"}
	p, lost, err := LoadPolicy(pins, policy.Sources{})
	fixture.Check(t, err)
	fixture.WantEqual(t, "lost", lost, "/gone/archc.toml")
	fixture.WantEqual(t, "targets", len(p.Targets), 1)

	t.Setenv(record.UnpinnedVariable, "1")
	p, _, err = LoadPolicy(pins, policy.Sources{File: policy.NoFile})
	fixture.Check(t, err)
	fixture.WantEqual(t, "targets under archc run", len(p.Targets), 0)
}

func TestTheCatchingLibraryReadsTheListedVariables(t *testing.T) {
	for _, name := range []string{record.CatchVariable, record.CalledVariable} {
		fixture.WantEqual(t, name, strings.Contains(catchSource, `getenv("`+name+`")`), true)
	}
}
