package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// These tests edit a file f that is built from testdata/edit, and then load it. No GPU is needed: registration.c takes
// the place of the CUDA runtime's registration, and writes out the containers that it is given.

const (
	withRuntime = " -L$DEV_TOOLS/lib -lcudart -Wl,-rpath,$DEV_TOOLS/lib"
	asLibrary   = "g++ -shared ../first.o ../second.o -Wl,-soname,f -o f" + withRuntime
	asProgram   = "g++ ../main.o ../first.o ../second.o -o f" + withRuntime
	withLLD     = " -B$DEV_LINKERS/bin -fuse-ld=lld"
	withGold    = " -B../gold"
	addRPath    = "$DEV_LINKERS/bin/patchelf --add-rpath " +
		"/a/folder/whose/name/is/longer/than/any/room/in/the/table/of/strings"

	crossPrefix = "$DEV_CROSS/bin/aarch64-conda-linux-gnu-"
)

var editArchs = sass("61", "60") + " -gencode arch=compute_75,code=[sm_75,compute_75] -Wno-deprecated-gpu-targets"

// linkage is one way to link the objects into f. A library is then loaded by a program.
type linkage struct {
	link           string
	isProgram      bool
	isDeviceLinked bool
}

var linkages = map[string]linkage{
	"ld":              {link: asLibrary},
	"ld, one segment": {link: asLibrary + " -Wl,-z,noseparate-code,-z,max-page-size=0x200000,--hash-style=both"},
	"gold":            {link: asLibrary + withGold},
	"lld":             {link: asLibrary + withLLD},
	"lld, RELR":       {link: asLibrary + withLLD + " -Wl,-z,pack-relative-relocs; readelf -d f | grep -q RELR"},
	"patchelf":        {link: asLibrary + "; " + addRPath + " f"},

	"program":                   {link: asProgram + " -pie", isProgram: true},
	"program, lld":              {link: asProgram + " -pie" + withLLD, isProgram: true},
	"program, no PIE":           {link: asProgram + " -no-pie", isProgram: true},
	"program, no PIE, gold":     {link: asProgram + " -no-pie" + withGold, isProgram: true},
	"program, no PIE, patchelf": {link: asProgram + " -no-pie; " + addRPath + " f", isProgram: true},

	"device-linked": {
		link:           "g++ -shared ../rdc/{first,second,link}.o -Wl,-soname,f -o f" + withRuntime,
		isDeviceLinked: true,
	},
	"device-linked program, lld": {
		link:      "g++ ../main.o ../rdc/{first,second,link}.o -o f" + withLLD + withRuntime,
		isProgram: true, isDeviceLinked: true,
	},
}

// layoutEdit is an edit that writes a folder, with the images that should then be in each kind of container.
type layoutEdit struct {
	command, input, folder string
	plain                  string // of a source that needs no device link
	link, relocatable      string // of a device link, and of each source that went into it
}

var layoutEdits = []layoutEdit{
	{
		command: "slim --target t4", input: "f", folder: "slim",
		plain: "sm_75 compute_75", link: "sm_75", relocatable: "sm_75 compute_75",
	},
	{
		command: "repair --target a100,h100", input: "f", folder: "repaired",
		plain: "sm_61 sm_60 sm_75 sm_80 sm_90 compute_75",
		link:  "sm_61 sm_60 sm_75 sm_80 sm_90", relocatable: "sm_61 sm_60 sm_75 compute_75",
	},
	{
		command: "slim --target t4,h100 --ptx none", input: "repaired/f", folder: "both",
		plain: "sm_75 sm_90", link: "sm_75 sm_90", relocatable: "sm_75 compute_75",
	},
}

// What packagers do to a file after an edit: with the usual tools, and with every tool.
var (
	usualPackaging = []string{"true", "strip t/f"}
	everyPackaging = slices.Concat(usualPackaging, []string{
		"$DEV_LINKERS/bin/x86_64-conda-linux-gnu-strip t/f",
		"$DEV_LINKERS/bin/llvm-strip t/f",
		addRPath + " t/f",
		"strip t/f; " + addRPath + " t/f",
	})
)

func sandboxWithObjects(t *testing.T) *sandbox {
	s := newSandbox(t, "DEV_TOOLS")
	s.run("nvcc -c -Xcompiler -fPIC $TESTDATA/edit/{first,second}.cu" + editArchs + `
		g++ -c -fPIE $TESTDATA/edit/main.cpp
		gcc -shared -fPIC $TESTDATA/edit/registration.c -ldl -o registration.so`)
	return s
}

// TestEditedLibraryLoads is the one case of TestEditedFilesRun that needs no further linker.
func TestEditedLibraryLoads(t *testing.T) {
	t.Parallel()
	testLinkage(t, sandboxWithObjects(t), linkages["ld"], usualPackaging)
}

// goldLinker is gold as ld. conda's GCC writes one option with a single dash, which gold does not take.
const goldLinker = `#!/bin/bash
exec $DEV_LINKERS/bin/x86_64-conda-linux-gnu-ld.gold "${@/#-disable-new-dtags/--disable-new-dtags}"
`

func TestEditedFilesRun(t *testing.T) {
	t.Parallel()
	objects := sandboxWithObjects(t)
	objects.write("gold/ld", goldLinker)
	objects.run("mkdir rdc; nvcc -dc -Xcompiler -fPIC $TESTDATA/edit/{first,second}.cu -odir rdc" + editArchs)
	objects.run("nvcc -dlink -Xcompiler -fPIC -cudadevrt none rdc/{first,second}.o -o rdc/link.o" + editArchs)
	for name, l := range linkages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testLinkage(t, objects, l, everyPackaging)
		})
	}
}

// testLinkage links f in a new folder beside the objects, and runs it after each edit and each kind of packaging.
func testLinkage(t *testing.T, objects *sandbox, l linkage, packaging []string) {
	s := objects.in(t)
	s.dir = must(os.MkdirTemp(objects.dir, ""))
	s.run(l.link)
	program := "t/f"
	if !l.isProgram {
		s.run("g++ ../main.o -L. -l:f -o main")
		program = "./main"
	}
	for _, e := range layoutEdits {
		s.run(fmt.Sprintf("archc %s %s -o %s/", e.command, e.input, e.folder))
		before, after := s.size(e.input), s.size(e.folder+"/f")
		if hasGrown := after > before; hasGrown != strings.HasPrefix(e.command, "repair") {
			t.Errorf("%s went from %d to %d bytes", e.command, before, after)
		}
		want := e.plain + " " + e.plain
		if l.isDeviceLinked {
			want = e.link + " " + e.relocatable + " " + e.relocatable
		}
		for _, line := range packaging {
			s.checkPackaged(e.folder, line, program, want)
		}
	}
}

// checkPackaged copies a folder to t, runs a packager's line on the copy, and then a program that loads t/f.
func (s *sandbox) checkPackaged(folder, line, program, want string) {
	s.t.Helper()
	said := s.try(fmt.Sprintf("rm -rf t; cp -r %s t; %s; readelf -lSdrsVW t/f >/dev/null", folder, line))
	if said != (result{}) {
		s.t.Fatalf("%s, then %s: %+v", folder, line, said)
	}
	if got := s.registered("LD_PRELOAD=../registration.so LD_LIBRARY_PATH=t " + program); got != want {
		s.t.Fatalf("%s, then %s: it registers %s, and should %s", folder, line, got, want)
	}
}

// registered runs a line that loads registration.c, and lists the images of the containers that were registered.
func (s *sandbox) registered(line string) string {
	s.t.Helper()
	if said := s.run("rm -f registered.fatbin; export REGISTERED=registered.fatbin; " + line); said != "it ran 42\n" {
		s.t.Fatalf("%s printed %q", line, said)
	}
	return strings.Join(dumpedImages(s.t, s.path("registered.fatbin")), " ")
}

func TestEditedFilesLoadOnAarch64(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	const setCross = "cross=" + crossPrefix + "\n"
	s.run(setCross + `nvcc -c -Xcompiler -fPIC -ccbin ${cross}g++ -target-dir x86_64-linux \
			$TESTDATA/edit/{first,second}.cu` + sass("53", "62") + editArchs + `
		${cross}gcc -shared -fPIC -DALONE $TESTDATA/edit/registration.c -o libcudart.so
		${cross}g++ -shared first.o second.o -L. -lcudart -Wl,-soname,f -o f
		${cross}g++ $TESTDATA/edit/main.cpp -L. -l:f -lcudart -o main
		archc slim --target sm_75 f -o slim/
		archc repair --target orin f -o repaired/
		cp -r repaired stripped; ${cross}strip stripped/f`)
	const emulate = setCross + `$DEV_LINKERS/bin/qemu-execve-aarch64 -L $DEV_CROSS/aarch64-conda-linux-gnu/sysroot \
		-E LD_LIBRARY_PATH=%s:.:$(dirname $(${cross}g++ -print-file-name=libstdc++.so.6)) ./main`
	const slim, repaired = "sm_75 compute_75", "sm_53 sm_62 sm_61 sm_60 sm_75 sm_87 compute_75"
	for folder, want := range map[string]string{"slim": slim, "repaired": repaired, "stripped": repaired} {
		if got := s.registered(fmt.Sprintf(emulate, folder)); got != want+" "+want {
			t.Errorf("%s registers %s", folder, got)
		}
	}
	if s.size("slim/f") >= s.size("f") {
		t.Error("it did not shrink")
	}
}
