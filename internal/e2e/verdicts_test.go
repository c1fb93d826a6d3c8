package e2e

import (
	"slices"
	"testing"
)

// verdictWords starts each build in verdictCases. It names the flags for SASS alone, and makes an object for Windows.
const verdictWords = `cp -r $TESTDATA/sources/* .; PATH=$DEV_TOOLS/x86_64-conda-linux-gnu/bin:$PATH
T4='-gencode arch=compute_75,code=sm_75' A100='-gencode arch=compute_80,code=sm_80' PIC='-Xcompiler -fPIC'
windows_object() {
	nvcc -fatbin k.cu
	/usr/bin/objcopy -I binary -O pe-x86-64 -B i386:x86-64 --rename-section .data=.nv_fatb k.fatbin $1
}
`

// verdictCases each build a file f, and give its verdict for each of some targets.
var verdictCases = map[string]struct{ build, targets, want string }{
	"PTX newer than the driver": {
		build:   "nvcc -c k.cu -arch=sm_75 -o f",
		targets: "t4@525,a100@535,a100@575", want: "native fail:ptx-too-new jit:ptx-only",
	},
	"driver floor": {
		build:   "nvcc -c k.cu -arch=sm_75 -o f",
		targets: "t4@470,t4@cuda-12.0,h100@470", want: "fail:driver-too-old native fail:driver-unsupported",
	},
	"CUDA 13 without PTX": {
		build:   "$DEV_CUDA_13_2/bin/nvcc -c k.cu -o f $T4",
		targets: "t4@575,t4@580", want: "fail:driver-too-old native",
	},
	"last driver": {
		build:   "nvcc -fatbin k.cu -arch=sm_53 -o f",
		targets: "jetson-nano,sm_53", want: "fail:driver-too-old native",
	},
	"zstd": {
		build:   "nvcc -c k.cu -compress-mode=size -Xfatbin -compress-all -o f $T4",
		targets: "t4@535,t4@550", want: "fail:zstd native",
	},
	"Jetsons": {
		build:   "nvcc -fatbin k.cu -o f $A100",
		targets: "orin,orin@jetpack-7.2,a10", want: "fail:no-image native native",
	},
	"Thor's two names": {
		build:   "nvcc -fatbin k.cu -gencode arch=compute_101,code=sm_101 -o f",
		targets: "thor,sm_101,b300", want: "unknown:unsettled native fail:no-image",
	},
	"family": {
		build:   "nvcc -c k.cu -gencode arch=compute_100f,code=sm_100 -o f",
		targets: "b200,b300,rtx-5090", want: "native native fail:specialised",
	},
	"specialised beside plain": {
		build:   "nvcc -c other.cu -arch=sm_90a; nvcc -c k.cu $T4; ld -r k.o other.o -o f",
		targets: "t4", want: "partial:specialised",
	},
	"source without kernels": {
		build: `echo '#include <thrust/tuple.h>' >none.cu; nvcc -c none.cu -arch=sm_90
			nvcc -c k.cu $T4; ld -r k.o none.o -o f`,
		targets: "t4", want: "native",
	},
	"variable without kernels": {
		build: `echo '__device__ int n = 1;' >n.cu; nvcc -c n.cu -arch=sm_90
			nvcc -c k.cu $T4; ld -r k.o n.o -o f`,
		targets: "t4", want: "partial:no-image",
	},
	"empty image hides PTX": {
		build: `printf '#if __CUDA_ARCH__ != 750\n__global__ void k() {}\n#endif' >e.cu
			nvcc -fatbin e.cu -arch=compute_70 -o f $T4`,
		targets: "t4,a100", want: "fail:empty-image jit:ptx-only",
	},
	"linked for the default": {
		build:   "nvcc -dc k.cu -arch=sm_80; nvcc k.o main.cpp -o f",
		targets: "sm_52,a100,h100,t4",
		want:    "fail:lost-kernels jit:not-device-linked jit:not-device-linked fail:no-image",
	},
	"lost in a device link": {
		build:   "nvcc -dc k.cu $T4 $A100; nvcc -dc other.cu $A100; nvcc k.o other.o main.cpp -o f $T4 $A100",
		targets: "t4,a100", want: "partial:lost-kernels native",
	},
	"never relinked from LTO": {
		build:   "nvcc -dc k.cu -arch=lto_80; nvcc -dlto k.o main.cpp -arch=sm_80 -o f",
		targets: "a100,h100", want: "native fail:no-image",
	},
	"two device links": {
		build: `nvcc -dc k.cu $PIC $T4; nvcc $PIC -dlink k.o -o a.o $T4
			nvcc -dc other.cu $PIC $T4 $A100; nvcc $PIC -dlink other.o -o b.o $T4 $A100
			g++ -shared k.o other.o a.o b.o -o f`,
		targets: "t4,a100", want: "native partial:no-image",
	},
	"LTO object": {
		build:   "nvcc -dc k.cu -arch=lto_80 -o f",
		targets: "a100,t4", want: "unknown:lto fail:no-image",
	},
	"host LTO object": {
		build:   "nvcc -c k.cu -Xcompiler -flto -o f $T4",
		targets: "t4", want: "unknown:unreadable",
	},
	"embedded as data": {
		build:   "nvcc -fatbin k.cu -o k.bin $T4; ld -r -b binary k.bin -o f",
		targets: "t4,a100", want: "native fail:no-image",
	},
	"no section table": {
		build:   "nvcc k.cu main.cpp -o g $T4; objcopy --strip-section-headers g f",
		targets: "t4,a100", want: "native fail:no-image",
	},
	"chooses its container": {
		build: `nvcc -c $PIC k.cu $T4; nvcc -c $PIC other.cu $A100
			g++ -shared k.o other.o -Wl,-soname,libcublasLt.so.12 -o f`,
		targets: "t4,a100,h100", want: "native native fail:no-image",
	},
	"another CPU": {
		build:   "nvcc -c k.cu -o f -ccbin " + crossPrefix + "g++ -target-dir x86_64-linux" + sass("87"),
		targets: "orin,t4g", want: "native fail:no-image",
	},
	"Windows object": {
		build:   "windows_object f",
		targets: "sm_52,a100", want: "native jit:ptx-only",
	},
	"Windows library": {
		build:   "windows_object k.obj; /usr/bin/ld -m i386pep --shared k.obj -o f",
		targets: "sm_52,a100", want: "native jit:ptx-only",
	},
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	for name, c := range verdictCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.run(verdictWords + c.build)
			if rows, _ := s.verdicts("--target " + c.targets + " f"); !slices.Equal(rows, []string{"f " + c.want}) {
				t.Errorf("got %v, want %s", rows, c.want)
			}
		})
	}
}
