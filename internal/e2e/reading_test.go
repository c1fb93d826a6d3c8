package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
)

// eachToolkit runs a test on each toolkit, in a copy of testdata/sources.
func eachToolkit(t *testing.T, test func(*testing.T, *sandbox)) {
	t.Parallel()
	for _, toolkit := range toolkits {
		t.Run(toolkit, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, toolkit)
			s.run(`cp -r $TESTDATA/sources/* .`)
			test(t, s)
		})
	}
}

// usualImages lists a file's images in the only places where cuobjdump looks.
func (f inspectedFile) usualImages() []string {
	var names []string
	for _, c := range f.Containers {
		if slices.Contains([]string{"", ".nv_fatbin", "__nv_relfatbin"}, c.Section) {
			names = append(names, list.Map(c.Images, func(image inspectedImage) string { return image.Name })...)
		}
	}
	return names
}

// agreeWithCuobjdump compares the images that archc finds under paths with cuobjdump's, and counts the files.
func (s *sandbox) agreeWithCuobjdump(paths string) (compared int) {
	s.t.Helper()
	for _, f := range s.inspect(paths) {
		got := f.usualImages()
		if len(got) == 0 {
			continue
		}
		if !filepath.IsAbs(f.Path) {
			f.Path = s.path(f.Path)
		}
		want := dumpedImages(s.t, f.Path)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			s.t.Errorf("%s: archc finds %d images %v, cuobjdump %d %v",
				f.Path, len(got), list.Distinct(got), len(want), list.Distinct(want))
		}
		compared++
	}
	return compared
}

func TestImagesAgreeWithCuobjdump(t *testing.T) {
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		s.run(`mkdir out
			nvcc -c k.cu -o out/a.o -arch=sm_90a -gencode arch=compute_75,code=sm_75
			nvcc -dc k.cu -o out/rdc.o -G -gencode 'arch=compute_80,code=[sm_80,compute_80]'
			nvcc -dc other.cu -dlto -arch=sm_86 -o out/lto.o
			nvcc out/rdc.o main.cpp -arch=sm_80 -o out/program
			nvcc -fatbin k.cu -arch=sm_89 -Xfatbin -compress-all -o out/k.fatbin
			if nvcc --list-gpu-code | grep -q sm_100; then code=100f; else code=90; fi
			nvcc -c k.cu -arch=sm_$code -o out/newest.o`)
		if n := s.agreeWithCuobjdump("out"); n != 6 {
			t.Errorf("%d files were compared", n)
		}

		s.run("nvcc -cubin k.cu -arch=sm_90a -o out/k.cubin; nvcc -ptx k.cu -arch=sm_80 -o out/k.ptx")
		version := submatches(regexp.MustCompile(`release (\d+\.\d+)`), s.run("nvcc --version"))
		for _, f := range s.inspect("out") {
			if !slices.Equal(f.Toolkits, version) || !strings.Contains(fmt.Sprint(f.Containers), "_kernel(float*)") {
				t.Errorf("%s: built by %v, with %v", f.Path, f.Toolkits, f.Containers)
			}
		}
		want := []string{"out/k.cubin native fail:specialised", "out/k.ptx jit:ptx-only jit:ptx-only"}
		if rows, _ := s.verdicts("--target h100,b200 out/k.cubin out/k.ptx"); !slices.Equal(rows, want) {
			t.Error(rows)
		}
	})
}

// containers reads a file with archc's own reader.
func (s *sandbox) containers(file string, depth fatbin.Depth) []*fatbin.Container {
	data := strings.NewReader(s.read(file))
	return must(fatbin.Read(data, data.Size(), depth)).Containers
}

// Each toolkit and encoding writes a complaint otherwise. A large cubin's names are read from its start alone.
func TestKernelsThatOnlyComplain(t *testing.T) {
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		s.run(`for arch in $(nvcc --list-gpu-arch | grep -xE 'compute_(52|75|80|90|120)'); do
				flags+=(-gencode "arch=$arch,code=[$arch,${arch/compute/sm}]")
			done
			nvcc -fatbin complains.cu -o k.fatbin -Xfatbin -compress-all "${flags[@]}"`)
		container := s.containers("k.fatbin", fatbin.Whole)[0]
		names := container.Kernels()
		if len(names) != 8 {
			t.Errorf("the container has %v", names)
		}
		for _, img := range container.Images {
			checkComplainingKernels(t, img, names)
		}
	})
}

func checkComplainingKernels(t *testing.T, img *fatbin.Image, names []string) {
	contents := must(img.Contents())
	for _, k := range contents.Kernels {
		if k.Hollow != strings.HasPrefix(k.Name, "hollow") {
			t.Errorf("%s in %s: hollow is %v", k.Name, img.Name(), k.Hollow)
		}
	}
	if !slices.Equal(contents.Names(), names) {
		t.Errorf("%s has %v, and not %v", img.Name(), contents.Names(), names)
	}
	if img.Kind == archdb.SASS && !img.Large() {
		t.Errorf("%s has only %d bytes, so it is read whole", img.Name(), img.RawSize)
	}
}

// oldTorchvision is a library in DEV_OLD_VISION that CUDA 10.2 and the linker of its day made.
const oldTorchvision = "/lib/python3.7/site-packages/torchvision/_C.so"

func TestOldTorchvision(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	library := tool(t, "DEV_OLD_VISION") + oldTorchvision
	if images := dumpedImages(t, library); s.agreeWithCuobjdump(library) != 1 || len(images) != 6*7 {
		t.Errorf("want six containers of seven images: %v", images)
	}
	rows, status := s.verdicts("--target t4,sm_53,a100,jetson-nano,t4@418 $DEV_OLD_VISION")
	want := []string{library + " native jit:ptx-only jit:ptx-only n/a:other-host fail:driver-too-old"}
	if status != 1 || !slices.Equal(rows, want) {
		t.Errorf("got %v", rows)
	}
}
