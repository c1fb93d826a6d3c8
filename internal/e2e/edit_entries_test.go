package e2e

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"archc/internal/fatbin"
	"archc/internal/list"
)

// sharedFirst starts a line that builds a library of one source.
const sharedFirst = "nvcc -shared -cudart shared -Xcompiler -fPIC $TESTDATA/edit/first.cu "

// imageIn returns the first image of a name in a file that no device link is still to take.
func (s *sandbox) imageIn(file, name string) *fatbin.Image {
	s.t.Helper()
	for _, c := range s.containers(file, fatbin.Sections) {
		img, found := list.Find(c.Images, func(img *fatbin.Image) bool { return img.Name() == name })
		if found && !c.Relocatable {
			return img
		}
	}
	s.t.Fatalf("%s has no %s", file, name)
	return nil
}

// machineCode returns the instructions of a cubin's functions.
func machineCode(cubin []byte) map[string]string {
	const versionAt = 20
	copy(cubin[versionAt:], []byte{byte(elf.EV_CURRENT), 0, 0, 0}) // debug/elf takes no other
	code := map[string]string{}
	for _, s := range must(elf.NewFile(bytes.NewReader(cubin))).Sections {
		if strings.HasPrefix(s.Name, ".text.") {
			code[s.Name] = string(must(s.Data()))
		}
	}
	return code
}

// withoutSizes is an entry's header, but for the sizes that depend on its payload.
func withoutSizes(img *fatbin.Image) string {
	entry := must(io.ReadAll(img.Entry()))
	clear(entry[0x08:0x14])
	clear(entry[0x38:0x40])
	return fmt.Sprintf("% x", entry[:entry[4]])
}

// likeness is how much of an image that repair added is as nvcc would make it. The header and the code always are.
type likeness int

const (
	sameEntry likeness = iota // to the byte
	sameCubin                 // another compressor packed it
	sameCode                  // the rest of the cubin names files
)

// repairCase builds PTX for one architecture, from which repair should make SASS for a target.
type repairCase struct {
	ptx, target, sass, flags string
	likeness                 likeness
}

var packedWithSASS = "-Xfatbin=-compress-all -Wno-deprecated-gpu-targets" + sass("61")

var repairsByToolkit = map[string][]repairCase{
	"DEV_TOOLS": {
		{ptx: "75", target: "a100", sass: "80"},
		{ptx: "75", target: "a10", sass: "86", flags: "-fmad=false -maxrregcount=32"},
		{ptx: "80", target: "l4", sass: "89", flags: "--use_fast_math -Xptxas=-O1,-dlcm=cg,-v,-Werror"},
		{ptx: "90a", target: "h100", sass: "90a"},
		{ptx: "90", target: "rtx-5090", sass: "120", flags: "-maxrregcount=40"},
		{ptx: "100f", target: "b300", sass: "103f"},
		{ptx: "75", target: "a100", sass: "80", likeness: sameCubin, flags: packedWithSASS + " -compress-mode=speed"},
		{ptx: "75", target: "b200", sass: "100", likeness: sameCubin, flags: packedWithSASS + " -compress-mode=size"},
		{ptx: "75", target: "b200", sass: "100", likeness: sameCode, flags: "-lineinfo"},
		{
			ptx: "75", target: "a100", sass: "80", likeness: sameCode,
			flags: "-rdc=true -fmad=false" + sass("75") + " $TESTDATA/edit/second.cu",
		},
	},
	"DEV_CUDA_12_0": {
		{ptx: "75", target: "h100@525", sass: "90", flags: "-fmad=false"},
	},
	"DEV_CUDA_13_2": {
		{ptx: "75", target: "a100", sass: "80", flags: "-maxrregcount=32"},
		{ptx: "100a", target: "b200", sass: "100a"},
		{ptx: "100a", target: "b200", sass: "100a", likeness: sameCode, flags: "-Xptxas=-g-tmem-access-check,-m64,-v2"},
		{ptx: "80", target: "h100", sass: "90", likeness: sameCode, flags: "-fdevice-sanitize=memcheck"},
		{
			ptx: "80", target: "h100", sass: "90", likeness: sameCode,
			flags: "-Xptxas=--suppress-sparse-mma-advisory-info",
		},
	},
}

func TestRepairGivesWhatNvccWould(t *testing.T) {
	t.Parallel()
	for toolkit, cases := range repairsByToolkit {
		for _, c := range cases {
			t.Run(fmt.Sprint(toolkit, " ", c.sass, " ", filepath.Base(c.flags)), func(t *testing.T) {
				t.Parallel()
				newSandbox(t, toolkit).checkRepair(c)
			})
		}
	}
}

func (s *sandbox) checkRepair(c repairCase) {
	line := sharedFirst + c.flags + ptx(c.ptx)
	if !strings.Contains(c.flags, "-rdc") {
		line += " --no-device-link"
	}
	s.run(line + " -o f; archc repair --target " + c.target + " f -o got")
	s.run(line + " -o want -gencode arch=compute_" + c.ptx + ",code=sm_" + c.sass)

	got, want := s.imageIn("got", "sm_"+c.sass), s.imageIn("want", "sm_"+c.sass)
	gotCubin, wantCubin := must(got.Unpack()), must(want.Unpack())
	switch {
	case withoutSizes(got) != withoutSizes(want):
		s.t.Errorf("the header is\n%s\nand fatbinary's\n%s", withoutSizes(got), withoutSizes(want))
	case c.likeness == sameEntry && !bytes.Equal(must(io.ReadAll(got.Entry())), must(io.ReadAll(want.Entry()))):
		s.t.Error("the entries differ")
	case c.likeness == sameCubin && !bytes.Equal(gotCubin, wantCubin):
		s.t.Error("the cubins differ")
	case len(machineCode(gotCubin)) == 0 || !maps.Equal(machineCode(gotCubin), machineCode(wantCubin)):
		s.t.Error("the code differs")
	}
}

// TestPackedImagesUnpackWithCuobjdump holds archc's compressors against NVIDIA's reader.
func TestPackedImagesUnpackWithCuobjdump(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	const line = sharedFirst + "--no-device-link -arch=sm_80 "
	s.run(line + "-o plain.so -compress-mode=none")
	s.run(line + "-o zstd.so -Xfatbin=-compress-all -compress-mode=size")
	extracted := func(file string) string {
		s.run("rm -rf x; mkdir x; cd x; cuobjdump -xelf all -xptx all ../" + file)
		return s.run("cat x/*.cubin x/*.ptx")
	}
	for _, c := range []struct {
		command, input string
		want           fatbin.Compression
	}{
		{command: "slim --compress --target a100@535", input: "plain.so", want: fatbin.LZ4},
		{command: "slim --compress --target a100", input: "plain.so", want: fatbin.LZ4},
		{command: "slim --compress --target a100@535,a10@575", input: "plain.so", want: fatbin.LZ4},
		{command: "slim --compress --target a100@550,a10@575", input: "plain.so", want: fatbin.Zstd},
		{command: "repair --target a100@535", input: "zstd.so", want: fatbin.LZ4},
	} {
		s.run("archc " + c.command + " " + c.input + " -o out.so")
		for _, name := range []string{"sm_80", "compute_80"} {
			if got := s.imageIn("out.so", name).Compression; got != c.want {
				t.Errorf("%s packs %s with %q", c.command, name, got)
			}
		}
		if got := extracted("out.so"); got == "" || got != extracted(c.input) {
			t.Errorf("%s: cuobjdump unpacks other images", c.command)
		}
	}
}

func TestEditOldTorchvision(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run("cp $DEV_OLD_VISION" + oldTorchvision + " .; archc slim --target t4 --ptx none _C.so -o slim.so")
	images := list.Distinct(dumpedImages(t, s.path("slim.so")))
	if !slices.Equal(images, []string{"sm_70", "sm_75"}) || s.size("slim.so") > s.size("_C.so")*2/3 {
		t.Errorf("it has %v in %d bytes", images, s.size("slim.so"))
	}
	r := s.try("archc repair --target a10 _C.so -o repaired.so")
	if r.status != 1 || !strings.Contains(r.stdout, "no ptxas of CUDA 10 builds sm_86") || s.exists("repaired.so") {
		t.Errorf("%+v", r)
	}
	if r := s.try("archc verify --target a10 _C.so"); strings.Contains(r.stdout, "archc repair") {
		t.Errorf("verify offers it all the same: %s", r.stdout)
	}
}
