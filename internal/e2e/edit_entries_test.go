package e2e

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"archc/internal/fatbin"
	"archc/internal/list"
)

// imageIn returns the first image of a name in a file that no device link is still to take.
func (s *sandbox) imageIn(file, name string) *fatbin.Image {
	s.t.Helper()
	data := strings.NewReader(s.read(file))
	for _, c := range must(fatbin.Read(data, data.Size(), fatbin.Sections)).Containers {
		if img, ok := list.Find(c.Images, func(img *fatbin.Image) bool { return img.Name() == name }); ok && !c.Relocatable {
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

func TestRepairGivesWhatNvccWould(t *testing.T) {
	t.Parallel()
	const packed = "-Xfatbin=-compress-all -gencode arch=compute_61,code=sm_61 -Wno-deprecated-gpu-targets "
	type likeness int
	const (
		entry likeness = iota // to the byte
		cubin                 // and the header, as another compressor packed it
		code                  // and the header; the rest of the cubin names files
	)
	for _, c := range []struct {
		toolkit, ptx, target, sass, flags string
		likeness                          likeness
	}{
		{"DEV_TOOLS", "75", "a100", "80", "", entry},
		{"DEV_TOOLS", "75", "a10", "86", "-fmad=false -maxrregcount=32", entry},
		{"DEV_TOOLS", "80", "l4", "89", "--use_fast_math -Xptxas=-O1,-dlcm=cg,-v,-Werror", entry},
		{"DEV_TOOLS", "90a", "h100", "90a", "", entry},
		{"DEV_TOOLS", "90", "rtx-5090", "120", "-maxrregcount=40", entry},
		{"DEV_TOOLS", "100f", "b300", "103f", "", entry},
		{"DEV_TOOLS", "75", "a100", "80", packed + "-compress-mode=speed", cubin},
		{"DEV_TOOLS", "75", "b200", "100", packed + "-compress-mode=size", cubin},
		{"DEV_TOOLS", "75", "b200", "100", "-lineinfo", code},
		{"DEV_TOOLS", "75", "a100", "80", "-rdc=true -fmad=false -gencode arch=compute_75,code=sm_75 $TESTDATA/edit/second.cu", code},
		{"DEV_CUDA_12_0", "75", "h100@525", "90", "-fmad=false", entry},
		{"DEV_CUDA_13_2", "75", "a100", "80", "-maxrregcount=32", entry},
		{"DEV_CUDA_13_2", "100a", "b200", "100a", "", entry},
		{"DEV_CUDA_13_2", "100a", "b200", "100a", "-Xptxas=-g-tmem-access-check,-m64,-v2", code},
		{"DEV_CUDA_13_2", "80", "h100", "90", "-fdevice-sanitize=memcheck", code},
		{"DEV_CUDA_13_2", "80", "h100", "90", "-Xptxas=--suppress-sparse-mma-advisory-info", code},
	} {
		t.Run(fmt.Sprint(c.toolkit, " ", c.sass, " ", filepath.Base(c.flags)), func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, c.toolkit)
			line := fmt.Sprintf("nvcc -shared -cudart shared -Xcompiler -fPIC $TESTDATA/edit/first.cu %s -gencode arch=compute_%s,code=compute_%[2]s", c.flags, c.ptx)
			if !strings.Contains(c.flags, "-rdc") {
				line += " --no-device-link"
			}
			s.run(fmt.Sprintf("%s -o f; %[1]s -o want -gencode arch=compute_%s,code=sm_%s; archc repair --target %s f -o got", line, c.ptx, c.sass, c.target))
			got, want := s.imageIn("got", "sm_"+c.sass), s.imageIn("want", "sm_"+c.sass)
			gotCubin, wantCubin := must(got.Unpack()), must(want.Unpack())
			switch {
			case withoutSizes(got) != withoutSizes(want):
				t.Errorf("the header is\n%s\nand fatbinary's\n%s", withoutSizes(got), withoutSizes(want))
			case c.likeness == entry && !bytes.Equal(must(io.ReadAll(got.Entry())), must(io.ReadAll(want.Entry()))):
				t.Error("the entries differ")
			case c.likeness == cubin && !bytes.Equal(gotCubin, wantCubin):
				t.Error("the cubins differ")
			case len(machineCode(gotCubin)) == 0 || !maps.Equal(machineCode(gotCubin), machineCode(wantCubin)):
				t.Error("the code differs")
			}
		})
	}
}

// TestPackedImagesUnpackWithCuobjdump holds archc's compressors against NVIDIA's reader.
func TestPackedImagesUnpackWithCuobjdump(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	const line = "nvcc -shared -cudart shared -Xcompiler -fPIC --no-device-link $TESTDATA/edit/first.cu -arch=sm_80 "
	s.run(line + "-o plain.so -compress-mode=none; " + line + "-o zstd.so -Xfatbin=-compress-all -compress-mode=size")
	extracted := func(file string) string {
		return s.run("mkdir x; (cd x; cuobjdump -xelf all -xptx all ../" + file + " >/dev/null; cat *.cubin *.ptx); rm -r x")
	}
	for args, want := range map[string]fatbin.Compression{
		"slim --compress --target a100@535 plain.so":         fatbin.LZ4,
		"slim --compress --target a100 plain.so":             fatbin.LZ4,
		"slim --compress --target a100@535,a10@575 plain.so": fatbin.LZ4,
		"slim --compress --target a100@550,a10@575 plain.so": fatbin.Zstd,
		"repair --target a100@535 zstd.so":                   fatbin.LZ4,
	} {
		s.run("archc " + args + " -o out.so")
		input := args[strings.LastIndex(args, " ")+1:]
		for _, name := range []string{"sm_80", "compute_80"} {
			if got := s.imageIn("out.so", name).Compression; got != want {
				t.Errorf("%s packs %s with %q", args, name, got)
			}
		}
		if got := extracted("out.so"); got == "" || got != extracted(input) {
			t.Errorf("%s: cuobjdump unpacks other images", args)
		}
	}
}

// TestEditOldTorchvision is on a library that CUDA 10.2 and the linker of its day made.
func TestEditOldTorchvision(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run("cp $DEV_OLD_VISION/lib/python3.7/site-packages/torchvision/_C.so .; archc slim --target t4 --ptx none _C.so -o slim.so")
	if images := list.Distinct(witness(t, filepath.Join(s.dir, "slim.so"))); fmt.Sprint(images) != "[sm_70 sm_75]" || s.size("slim.so") > s.size("_C.so")*2/3 {
		t.Errorf("it has %v in %d bytes", images, s.size("slim.so"))
	}
	r := s.try("archc repair --target a10 _C.so -o repaired.so")
	if r.status != 1 || !strings.Contains(r.stdout, "no ptxas of CUDA 10 builds sm_86") || s.try("test -e repaired.so").status == 0 {
		t.Errorf("%+v", r)
	}
	if r := s.try("archc verify --target a10 _C.so"); strings.Contains(r.stdout, "archc repair") {
		t.Errorf("verify offers it all the same: %s", r.stdout)
	}
}
