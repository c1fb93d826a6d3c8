package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// linkage is one way to link testdata/edit. The line makes a file f; a library's is then loaded by a program.
type linkage struct {
	link      string
	isProgram bool
}

const (
	withRuntime = " -L$DEV_TOOLS/lib -lcudart -Wl,-rpath,$DEV_TOOLS/lib"
	asLibrary   = "g++ -shared ../first.o ../second.o -Wl,-soname,f -o f" + withRuntime
	asProgram   = "g++ ../main.o ../first.o ../second.o -o f" + withRuntime
	longRPath   = "$DEV_LINKERS/bin/patchelf --add-rpath /a/folder/whose/name/is/longer/than/any/room/in/the/table/of/strings "
)

var linkages = map[string]linkage{
	"ld":                         {link: asLibrary},
	"ld, one segment":            {link: asLibrary + " -Wl,-z,noseparate-code,-z,max-page-size=0x200000,--hash-style=both"},
	"lld, RELR":                  {link: asLibrary + " -Wl,-z,pack-relative-relocs -B$DEV_LINKERS/bin -fuse-ld=lld; readelf -d f | grep -q RELR"},
	"gold":                       {link: asLibrary + " -B../gold"},
	"lld":                        {link: asLibrary + " -B$DEV_LINKERS/bin -fuse-ld=lld"},
	"patchelf":                   {link: asLibrary + "; " + longRPath + "f"},
	"program":                    {link: asProgram + " -pie", isProgram: true},
	"program, lld":               {link: asProgram + " -pie -B$DEV_LINKERS/bin -fuse-ld=lld", isProgram: true},
	"program, no PIE":            {link: asProgram + " -no-pie", isProgram: true},
	"program, no PIE, gold":      {link: asProgram + " -no-pie -B../gold", isProgram: true},
	"program, no PIE, patchelf":  {link: asProgram + " -no-pie; " + longRPath + "f", isProgram: true},
	"device-linked":              {link: "g++ -shared ../rdc/{first,second,link}.o -Wl,-soname,f -o f" + withRuntime},
	"device-linked program, lld": {link: "g++ ../main.o ../rdc/{first,second,link}.o -B$DEV_LINKERS/bin -fuse-ld=lld -o f" + withRuntime, isProgram: true},
}

const editArchs = " -gencode arch=compute_61,code=sm_61 -gencode arch=compute_60,code=sm_60 -gencode arch=compute_75,code=[sm_75,compute_75] -Wno-deprecated-gpu-targets"

// registered runs a line under the stand-in for registration, and lists the images of the containers that it got.
func (s *sandbox) registered(line string) string {
	s.t.Helper()
	if said := s.run("rm -f registered.fatbin; export REGISTERED=registered.fatbin; " + line); said != "it ran 42\n" {
		s.t.Fatalf("%s printed %q", line, said)
	}
	return strings.Join(witness(s.t, filepath.Join(s.dir, "registered.fatbin")), " ")
}

func (s *sandbox) size(name string) int64 { return must(os.Stat(filepath.Join(s.dir, name))).Size() }

func TestEditedFilesRun(t *testing.T) {
	t.Parallel()
	all := newSandbox(t, "DEV_TOOLS")
	// conda's GCC writes one option with a single dash, which gold does not take.
	all.write("gold/ld", "#!/bin/bash\nexec $DEV_LINKERS/bin/x86_64-conda-linux-gnu-ld.gold \"${@/#-disable-new-dtags/--disable-new-dtags}\"\n")
	all.run(`mkdir rdc
		nvcc -c -Xcompiler -fPIC $TESTDATA/edit/{first,second}.cu` + editArchs + `
		nvcc -dc -Xcompiler -fPIC $TESTDATA/edit/{first,second}.cu -odir rdc` + editArchs + `
		nvcc -dlink -Xcompiler -fPIC -cudadevrt none rdc/{first,second}.o -o rdc/link.o` + editArchs + `
		g++ -c -fPIE $TESTDATA/edit/main.cpp; gcc -shared -fPIC $TESTDATA/edit/registration.c -ldl -o registration.so`)
	for name, l := range linkages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &sandbox{t, must(os.MkdirTemp(all.dir, "")), all.env}
			s.run(l.link)
			run := "LD_PRELOAD=../registration.so LD_LIBRARY_PATH=%s "
			if l.isProgram {
				run += "%[1]s/f"
			} else {
				s.run("g++ ../main.o -L. -l:f -o main")
				run += "./main"
			}
			for _, e := range []struct{ args, folder, plain, link, object string }{
				{"slim --target t4 f", "slim", "sm_75 compute_75", "sm_75", "sm_75 compute_75"},
				{"repair --target a100,h100 f", "repaired", "sm_61 sm_60 sm_75 sm_80 sm_90 compute_75", "sm_61 sm_60 sm_75 sm_80 sm_90", "sm_61 sm_60 sm_75 compute_75"},
				{"slim --target t4,h100 --ptx none repaired/f", "both", "sm_75 sm_90", "sm_75 sm_90", "sm_75 compute_75"},
			} {
				want := []string{e.plain, e.plain}
				if strings.HasPrefix(name, "device-linked") {
					want = []string{e.link, e.object, e.object}
				}
				s.checkEdit(run, e.args, e.folder, strings.Join(want, " "))
			}
		})
	}
}

// checkEdit edits into a folder, and runs the result as it is and after each tool that packagers use.
func (s *sandbox) checkEdit(run, args, folder, want string) {
	s.t.Helper()
	s.run(fmt.Sprintf("archc %s -o %s/", args, folder))
	if before, after := s.size(args[strings.LastIndex(args, " ")+1:]), s.size(folder+"/f"); after > before != strings.HasPrefix(args, "repair") {
		s.t.Errorf("%s went from %d to %d bytes", args, before, after)
	}
	for _, tool := range []string{": ", "strip ", "$DEV_LINKERS/bin/x86_64-conda-linux-gnu-strip ", "$DEV_LINKERS/bin/llvm-strip ", longRPath, "strip t/f; " + longRPath} {
		if said := s.try(fmt.Sprintf("rm -rf t; cp -r %s t; %s t/f; readelf -lSdrsVW t/f >/dev/null", folder, tool)); said != (result{}) {
			s.t.Fatalf("%s, then %s: %+v", args, tool, said)
		}
		if got := s.registered(fmt.Sprintf(run, "t")); got != want {
			s.t.Fatalf("%s, then %s: it registers %s, and should %s", args, tool, got, want)
		}
	}
}

func TestEditedFilesLoadOnAarch64(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	const cross = "$DEV_CROSS/bin/aarch64-conda-linux-gnu-"
	s.run("nvcc -c -Xcompiler -fPIC -ccbin " + cross + "g++ -target-dir x86_64-linux $TESTDATA/edit/{first,second}.cu -gencode arch=compute_53,code=sm_53 -gencode arch=compute_62,code=sm_62" + editArchs + `
		` + cross + `gcc -shared -fPIC -DALONE $TESTDATA/edit/registration.c -o libcudart.so
		` + cross + `g++ -shared first.o second.o -L. -lcudart -Wl,-soname,f -o f
		` + cross + `g++ $TESTDATA/edit/main.cpp -L. -l:f -lcudart -o main
		archc slim --target sm_75 f -o slim/; archc repair --target orin f -o repaired/; cp -r repaired stripped; ` + cross + `strip stripped/f`)
	for folder, want := range map[string]string{
		"slim": "sm_75 compute_75", "repaired": "sm_53 sm_62 sm_61 sm_60 sm_75 sm_87 compute_75", "stripped": "sm_53 sm_62 sm_61 sm_60 sm_75 sm_87 compute_75",
	} {
		sysroot := "$DEV_CROSS/aarch64-conda-linux-gnu/sysroot"
		line := fmt.Sprintf("$DEV_LINKERS/bin/qemu-execve-aarch64 -L %s -E LD_LIBRARY_PATH=%s:.:$(dirname $(%sg++ -print-file-name=libstdc++.so.6)) ./main", sysroot, folder, cross)
		if got := s.registered(line); got != want+" "+want {
			t.Errorf("%s registers %s", folder, got)
		}
	}
	if s.size("slim/f") >= s.size("f") {
		t.Error("it did not shrink")
	}
}
