package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/verify"
)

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

// agreeWithCuobjdump compares the images that archc finds under paths with cuobjdump's, file by file.
func agreeWithCuobjdump(s *sandbox, paths string) (files int) {
	s.t.Helper()
	for _, f := range decode[verify.InventoryJSON](s.t, s.run("archc inspect --json "+paths)).Files {
		var found []string
		for _, c := range f.Containers {
			for _, image := range c.Images {
				if c.Section == "" || c.Section == ".nv_fatbin" || c.Section == "__nv_relfatbin" { // cuobjdump looks nowhere else
					found = append(found, image.Name)
				}
			}
		}
		if !filepath.IsAbs(f.Path) {
			f.Path = filepath.Join(s.dir, f.Path)
		}
		if len(found) == 0 {
			continue
		}
		if want := witness(s.t, f.Path); !slices.Equal(slices.Sorted(slices.Values(found)), slices.Sorted(slices.Values(want))) {
			s.t.Errorf("%s: archc finds %d images %v, cuobjdump %d %v", f.Path, len(found), list.Distinct(found), len(want), list.Distinct(want))
		}
		files++
	}
	return files
}

func TestImagesAgreeWithCuobjdump(t *testing.T) {
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		s.run(`mkdir out; nvcc -c k.cu -o out/a.o -arch=sm_90a -gencode arch=compute_75,code=sm_75
			nvcc -dc k.cu -o out/rdc.o -G -gencode 'arch=compute_80,code=[sm_80,compute_80]'; nvcc -dc other.cu -dlto -arch=sm_86 -o out/lto.o
			nvcc out/rdc.o main.cpp -arch=sm_80 -o out/program; nvcc -fatbin k.cu -arch=sm_89 -Xfatbin -compress-all -o out/k.fatbin
			if nvcc --list-gpu-code | grep -q sm_100; then code=100f; else code=90; fi; nvcc -c k.cu -arch=sm_$code -o out/newest.o`)
		if n := agreeWithCuobjdump(s, "out"); n != 6 {
			t.Errorf("%d files were compared", n)
		}
		version := regexp.MustCompile(`release (\d+\.\d+)`).FindStringSubmatch(s.run("nvcc --version"))[1]
		s.run("nvcc -cubin k.cu -arch=sm_90a -o out/k.cubin; nvcc -ptx k.cu -arch=sm_80 -o out/k.ptx")
		for _, f := range decode[verify.InventoryJSON](t, s.run("archc inspect --json out")).Files {
			if fmt.Sprint(f.Toolkits) != "["+version+"]" || !strings.Contains(fmt.Sprint(f.Containers), "_kernel(float*)") {
				t.Errorf("%s: built by %v, with %v", f.Path, f.Toolkits, f.Containers)
			}
		}
		if rows, _ := s.verdicts("--target h100,b200 out/k.cubin out/k.ptx"); fmt.Sprint(rows) != "[out/k.cubin native fail:specialised out/k.ptx jit:ptx-only jit:ptx-only]" {
			t.Error(rows)
		}
	})
}

// Each toolkit and encoding writes a complaint otherwise. A large cubin's names are read from its start alone.
func TestKernelsThatOnlyComplain(t *testing.T) {
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		s.run(`codes=$(nvcc --list-gpu-arch | grep -xE 'compute_(52|75|80|90|120)'); nvcc -fatbin complains.cu -o k.fatbin -Xfatbin -compress-all $(for c in $codes; do echo "-gencode arch=$c,code=[$c,${c/compute/sm}]"; done)`)
		data := s.read("k.fatbin")
		c := must(fatbin.Read(strings.NewReader(data), int64(len(data)), fatbin.Usual)).Containers[0]
		quickly := c.Kernels()
		for _, img := range c.Images {
			contents := must(img.Contents())
			for _, k := range contents.Kernels {
				if k.Hollow != strings.HasPrefix(k.Name, "hollow") {
					t.Errorf("%s in %s: hollow is %v", k.Name, img.Name(), k.Hollow)
				}
			}
			if !slices.Equal(quickly, contents.Names()) || len(quickly) != 8 || img.Kind == archdb.SASS && !img.Large() {
				t.Errorf("%s, of %d bytes, has %v, and not %v", img.Name(), img.RawSize, contents.Names(), quickly)
			}
		}
	})
}

func TestOldTorchvision(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	library := tool(t, "DEV_OLD_VISION") + "/lib/python3.7/site-packages/torchvision/_C.so"
	if agreeWithCuobjdump(s, library) != 1 || len(witness(t, library)) != 6*7 {
		t.Errorf("want six containers of seven images: %v", witness(t, library))
	}
	rows, status := s.verdicts("--target t4,sm_53,a100,jetson-nano,t4@418 $DEV_OLD_VISION")
	if want := library + " native jit:ptx-only jit:ptx-only n/a:other-host fail:driver-too-old"; status != 1 || len(rows) != 1 || rows[0] != want {
		t.Errorf("got %v", rows)
	}
}

// The database and the table of options are checked against the toolkits that can be had.
func TestFactsAgreeWithNvcc(t *testing.T) {
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		real, err := nvcc.Ask(strings.TrimSpace(s.run("command -v nvcc")))
		if err != nil || !slices.Equal(real.Capabilities, nvcc.Assumed(real.Version).Capabilities) {
			t.Fatalf("nvcc builds %v, the database says %v; %v", real.Capabilities, nvcc.Assumed(real.Version).Capabilities, err)
		}
		parse := func(args ...string) *nvcc.Line {
			line, _ := nvcc.Parse(args, nvcc.World{Getenv: func(string) string { return "" }})
			return line
		}
		image := regexp.MustCompile(`kind=(elf|ptx|nvvm),sm=(\w+)`)
		for _, flags := range []string{"", "-arch=all", "-arch=all-major", "-arch=sm_90a", "-arch=compute_90a", "-dlto -arch=sm_80", "-dlto -arch=compute_80"} {
			var want, got []string
			for _, m := range image.FindAllStringSubmatch(s.run("nvcc -dc k.cu --dryrun 2>&1 "+flags), -1) {
				want = append(want, imagePrefixes[m[1]]+m[2])
			}
			for _, r := range parse(strings.Fields("-dc k.cu "+flags)...).Requests(real, nil).Images {
				got = append(got, r.Image().String())
			}
			if !slices.Equal(list.Distinct(got), list.Distinct(want)) {
				t.Errorf("%q: archc reads %v, nvcc builds %v", flags, got, want)
			}
		}
		for _, m := range regexp.MustCompile(`(?m)^(--\S+) +[<{\[e].*\((-\S+)\)`).FindAllStringSubmatch(s.run("nvcc --help"), -1) {
			if m[1] != "--options-file" && parse(m[1], "x.cu", m[2], "x.cu").Has(nvcc.Input) {
				t.Errorf("%s takes a value, and the table does not know", m[1])
			}
		}
		// ptxas refuses PTX for a GPU that a driver would not compile it for.
		for _, name := range []string{"80", "87", "90a", "100", "100f", "101", "110", "120f"} {
			from, _ := archdb.ParseArch(name)
			if !real.Builds(from) {
				continue
			}
			s.run("nvcc -ptx k.cu -gencode arch=compute_" + name + ",code=compute_" + name)
			for _, cc := range real.Capabilities {
				gpu := cc.Plain()
				if from.Suffix == archdb.Specific && cc == from.Capability {
					gpu = from
				}
				if compiles := s.try("ptxas k.ptx -arch="+gpu.String()).status == 0; !compiles && gpu.Target().Takes(from.As(archdb.PTX)) == archdb.Yes {
					t.Errorf("archc says that compute_%s runs on %s, and ptxas refuses it", name, gpu)
				}
			}
		}
	})
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	const sass75, sass80 = " -gencode arch=compute_75,code=sm_75", " -gencode arch=compute_80,code=sm_80"
	const asCOFF = "nvcc -fatbin k.cu; /usr/bin/objcopy -I binary -O pe-x86-64 -B i386:x86-64 --rename-section .data=.nv_fatb k.fatbin k.obj"
	for name, c := range map[string]struct{ build, targets, want string }{
		"PTX newer than the driver": {"nvcc -c k.cu -arch=sm_75 -o f", "t4@525,a100@535,a100@575", "native fail:ptx-too-new jit:ptx-only"},
		"driver floor":              {"nvcc -c k.cu -arch=sm_75 -o f", "t4@470,t4@cuda-12.0,h100@470", "fail:driver-too-old native fail:driver-unsupported"},
		"CUDA 13 without PTX":       {"$DEV_CUDA_13_2/bin/nvcc -c k.cu -o f" + sass75, "t4@575,t4@580", "fail:driver-too-old native"},
		"last driver":               {"nvcc -fatbin k.cu -arch=sm_53 -o f", "jetson-nano,sm_53", "fail:driver-too-old native"},
		"zstd":                      {"nvcc -c k.cu -compress-mode=size -Xfatbin -compress-all -o f" + sass75, "t4@535,t4@550", "fail:zstd native"},
		"Jetsons":                   {"nvcc -fatbin k.cu -o f" + sass80, "orin,orin@jetpack-7.2,a10", "fail:no-image native native"},
		"Thor's two names":          {"nvcc -fatbin k.cu -gencode arch=compute_101,code=sm_101 -o f", "thor,sm_101,b300", "unknown:unsettled native fail:no-image"},
		"family":                    {"nvcc -c k.cu -gencode arch=compute_100f,code=sm_100 -o f", "b200,b300,rtx-5090", "native native fail:specialised"},
		"specialised beside plain":  {"nvcc -c k.cu other.cu -arch=sm_90a; nvcc -c k.cu" + sass75 + "; ld -r k.o other.o -o f", "t4", "partial:specialised"},
		"source without kernels": {
			"echo '#include <thrust/tuple.h>' >none.cu; nvcc -c none.cu -arch=sm_90; nvcc -c k.cu" + sass75 + "; ld -r k.o none.o -o f", "t4", "native",
		},
		"variable without kernels": {
			"echo '__device__ int n = 1;' >n.cu; nvcc -c n.cu -arch=sm_90; nvcc -c k.cu" + sass75 + "; ld -r k.o n.o -o f", "t4", "partial:no-image",
		},
		"empty image hides PTX": {
			"printf '#if __CUDA_ARCH__ != 750\\n__global__ void k() {}\\n#endif' >e.cu; nvcc -fatbin e.cu -arch=compute_70 -o f" + sass75, "t4,a100", "fail:empty-image jit:ptx-only",
		},
		"linked for the default": {"nvcc -dc k.cu -arch=sm_80; nvcc k.o main.cpp -o f", "sm_52,a100,h100,t4", "fail:lost-kernels jit:not-device-linked jit:not-device-linked fail:no-image"},
		"lost in a device link": {
			"nvcc -dc k.cu" + sass75 + sass80 + "; nvcc -dc other.cu" + sass80 + "; nvcc k.o other.o main.cpp -o f" + sass75 + sass80, "t4,a100", "partial:lost-kernels native",
		},
		"never relinked from LTO": {"nvcc -dc k.cu -arch=lto_80; nvcc -dlto k.o main.cpp -arch=sm_80 -o f", "a100,h100", "native fail:no-image"},
		"two device links": {
			"nvcc -dc k.cu -Xcompiler -fPIC" + sass75 + "; nvcc -dc other.cu -Xcompiler -fPIC" + sass75 + sass80 + "; nvcc -Xcompiler -fPIC -dlink k.o -o a.o" + sass75 +
				"; nvcc -Xcompiler -fPIC -dlink other.o -o b.o" + sass75 + sass80 + "; g++ -shared k.o other.o a.o b.o -o f", "t4,a100", "native partial:no-image",
		},
		"LTO object":       {"nvcc -dc k.cu -arch=lto_80 -o f", "a100,t4", "unknown:lto fail:no-image"},
		"host LTO object":  {"nvcc -c k.cu -Xcompiler -flto -o f" + sass75, "t4", "unknown:unreadable"},
		"embedded as data": {"nvcc -fatbin k.cu -o k.bin" + sass75 + "; ld -r -b binary k.bin -o f", "t4,a100", "native fail:no-image"},
		"no section table": {"nvcc k.cu main.cpp -o g" + sass75 + "; objcopy --strip-section-headers g f", "t4,a100", "native fail:no-image"},
		"chooses its container": {
			"nvcc -c -Xcompiler -fPIC k.cu" + sass75 + "; nvcc -c -Xcompiler -fPIC other.cu" + sass80 + "; g++ -shared k.o other.o -Wl,-soname,libcublasLt.so.12 -o f",
			"t4,a100,h100", "native native fail:no-image",
		},
		"another CPU": {
			"nvcc -c k.cu -o f -ccbin $DEV_CROSS/bin/aarch64-conda-linux-gnu-g++ -target-dir x86_64-linux -gencode arch=compute_87,code=sm_87", "orin,t4g", "native fail:no-image",
		},
		"Windows object":  {asCOFF + "; mv k.obj f", "sm_52,a100", "native jit:ptx-only"},
		"Windows library": {asCOFF + "; /usr/bin/ld -m i386pep --shared k.obj -o f", "sm_52,a100", "native jit:ptx-only"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.run(`cp -r $TESTDATA/sources/* .; PATH=$DEV_TOOLS/x86_64-conda-linux-gnu/bin:$PATH; ` + c.build)
			if rows, _ := s.verdicts("--target " + c.targets + " f"); len(rows) != 1 || rows[0] != "f "+c.want {
				t.Errorf("got %v, want %s", rows, c.want)
			}
		})
	}
}
