package verify

import (
	"debug/elf"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/ui"
	"archc/testdata/fixture"
)

type verifyCase struct{ words, verdicts, says string }

func checkCases(t *testing.T, maker Maker, cases ...verifyCase) {
	t.Helper()
	for _, c := range cases {
		req, standard := request(t, c.words)
		req.Maker = maker
		r := Run(req, standard)
		text := printed(func(p ui.Printer) { Print(p, r, false) })
		if got := summary(r); got != c.verdicts || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %s, want %s and %q in\n%s", c.words, got, c.verdicts, c.says, text)
		}
	}
}

func TestHostCode(t *testing.T) {
	enter(t)
	const module = "0123abcd_6_ops_cu_4567ef89"
	ampere, driver := []string{"sm_80"}, []string{"libcuda.so.1"}
	fixture.Files{
		"timer.so": fixture.Library{
			Containers: ampere, Needs: driver, Imports: []string{"cuEventElapsedTime_v2"},
		}.String(),
		"wrapped.so": fixture.Library{Containers: ampere, Imports: []string{"cuEventElapsedTime_v2"}}.String(),
		"buffers.so": fixture.Library{Needs: driver, Imports: []string{"cuMemAlloc_v2"}}.String(),
		"green.so":   fixture.Library{Needs: driver, Imports: []string{"cuGreenCtxCreate"}}.String(),
		"copies.so":  fixture.Library{Needs: []string{"libcudart.so.13"}, Imports: []string{"cudaMemcpy"}}.String(),
		"vision.so":  fixture.Library{Needs: []string{"libc10.so"}, Imports: []string{"cudaMemcpy"}}.String(),
		"object.so": fixture.Library{
			Containers: ampere, Imports: []string{"__cudaRegisterLinkedBinary_" + module},
		}.String(),
		"link.so": fixture.Library{Containers: ampere, Imports: []string{"__fatbinwrap_" + module}}.String(),
		"fft.so":  fixture.Library{Containers: []string{"sm_80 cuda=11.6"}, Soname: "libcufft.so.11"}.String(),

		"pure-1-py3-none-any.whl": fixture.Files{"pure/a.py": ""}.AsDistribution("pure").Zip(),
	}.Write(t, ".")
	checkCases(t, AnyMaker,
		verifyCase{
			"targets=a100@535,a100@570 timer.so", "false timer.so fail:driver-function native", "update to driver 570",
		},
		verifyCase{"targets=a100 timer.so", "true timer.so native", "would do: 570"},
		verifyCase{"targets=a100@535 wrapped.so", "true wrapped.so native", "would do: 525"},
		verifyCase{"targets=t4 buffers.so", "true buffers.so native", "ok: 1 file using CUDA without kernels"},
		verifyCase{
			"targets=t4@535 green.so", "false green.so fail:driver-function",
			"cuGreenCtxCreate, which needs driver 550",
		},
		verifyCase{"targets=t4@575 copies.so", "false copies.so fail:driver-too-old", "needs driver 580"},
		verifyCase{"targets=t4 vision.so", "false vision.so fail:no-device-code", "CUDA turned on"},
		verifyCase{"targets=a100 object.so", "false object.so fail:no-device-link", "in no device link (ops.cu)"},
		verifyCase{"targets=a100 link.so object.so", "true link.so native object.so native", "ok: 2 files"},
		verifyCase{"targets=a100@470 fft.so", "false fft.so fail:driver-too-old", "needs driver 525"},
		verifyCase{"targets=t4 good.so pure-1-py3-none-any.whl", "true good.so native", "ok: 1 file"},
		verifyCase{"targets=t4 pure-1-py3-none-any.whl", "false pure-1-py3-none-any.whl fail:no-device-code", ""},
		verifyCase{"targets=a100 strict=true ptx=none ampere.so", "true ampere.so native", "ok: 1 file"},
	)
}

func TestWhoBuiltIt(t *testing.T) {
	enter(t)
	module := fixture.Shared("sm_75", "sm_90a kernel=special")
	wheel := fixture.Files{"ops/_C.so": module}.AsDistribution("ops").Zip()
	twice := func(isStatic bool) string {
		source := func(code archdb.Code) []byte {
			return fixture.Container(fixture.Image{
				Code: code, Kernels: []fixture.Kernel{{Name: "k", IsStatic: isStatic}},
			})
		}
		sass := func(cc archdb.Capability) archdb.Code { return cc.Plain().As(archdb.SASS) }
		return fixture.Library{Built: [][]byte{source(sass(90)), source(sass(80))}}.String()
	}
	const bare, portable = "o-1-py3-none-linux_x86_64.whl", "o-1-py3-none-manylinux1_x86_64.whl"
	fixture.Files{
		bare: wheel, portable: wheel, "module.so": module, "static.so": twice(true), "global.so": twice(false),
		"t-1-py3-none-linux_x86_64.whl": fixture.Files{"t/libtorch_cuda.so": module}.AsDistribution("t").Zip(),
	}.Write(t, ".")
	const strict, lenient = "!ops/_C.so partial:specialised", "!ops/_C.so exempt:other-gpu"
	checkCases(t, AnyMaker,
		verifyCase{"targets=t4 " + bare, "false " + bare + strict, "own build"},
		verifyCase{"targets=t4 " + portable, "true " + portable + lenient, "(wheel)"},
		verifyCase{
			"targets=t4 t-1-py3-none-linux_x86_64.whl",
			"true t-1-py3-none-linux_x86_64.whl!t/libtorch_cuda.so exempt:other-gpu", "(wheel)",
		},
	)
	checkCases(t, ThisUser, verifyCase{"targets=t4 " + portable, "false " + portable + strict, "own build"})
	checkCases(t, Publisher,
		verifyCase{"targets=t4 " + bare, "true " + bare + lenient, "(wheel)"},
		verifyCase{"targets=t4 module.so", "true module.so exempt:other-gpu", "ok: 1 file"},
		verifyCase{"targets=h100 global.so", "true global.so exempt:alternative", "ok: 1 file"},
		verifyCase{"targets=h100 static.so", "false static.so partial:no-image", "kernel k"},
	)
}

func TestCPUs(t *testing.T) {
	enter(t)
	fixture.Files{
		"grace.so": fixture.Library{Containers: []string{"sm_90"}, Machine: elf.EM_AARCH64}.String(),
	}.Write(t, ".")
	const apart = "true good.so native n/a:other-host grace.so n/a:other-host native"
	checkCases(t, AnyMaker,
		verifyCase{"targets=h100 grace.so", "true grace.so native", "grace.so  aarch64  native"},
		verifyCase{"targets=h100/amd64@535 grace.so", "false grace.so n/a:other-host", "CPU of h100/x86_64@535"},
		verifyCase{"targets=t4/x86_64,h100/aarch64 good.so grace.so", apart, "ok: 2 files"},
		verifyCase{"targets=t4,gh200 good.so grace.so", apart, "name t4/aarch64 to judge them too"},
		verifyCase{
			"targets=t4 good.so grace.so", "false good.so native grace.so fail:no-image", "name it as t4/x86_64",
		},
	)
}

func TestImages(t *testing.T) {
	enter(t)
	const requirement = "NVIDIA_REQUIRE_CUDA=cuda>=12.9 brand=tesla,driver>=535,driver<536"
	app := fixture.Files{"k.so": fixture.Shared("sm_80:zstd sm_120")}
	withCompat := fixture.Files{
		"k.so": app["k.so"], "usr/local/cuda-12.9/compat/libcuda.so.575.57.08": fixture.Shared(),
	}
	fixture.Files{
		"plain.tar": app.AsImage(), "compat.tar": withCompat.AsImage(requirement),
		"free.tar": app.AsImage(requirement, "NVIDIA_DISABLE_REQUIRE=1"),
	}.Write(t, ".")
	checkCases(t, AnyMaker,
		verifyCase{"targets=a100@535 plain.tar", "false plain.tar!k.so fail:zstd", "update to driver 550"},
		verifyCase{
			"targets=a100@535 compat.tar", "true compat.tar!k.so native", "cuda-compat 575.57.08, which stands in",
		},
		verifyCase{"targets=a100 compat.tar", "true compat.tar!k.so native", "would do: 575"},
		verifyCase{
			"targets=a100@550,rtx-3090@535,sm_80@535 compat.tar",
			"false compat.tar fail:image-requirement fail:image-requirement unknown:image-requirement " +
				"compat.tar!k.so native fail:zstd fail:zstd",
			"its NVIDIA_REQUIRE_CUDA asks for cuda>=12.9 or",
		},
		verifyCase{"targets=rtx-5090@570 free.tar", "true free.tar!k.so native", "ok: 1 file"},
	)
}

func TestALibraryThatIsLinkedIn(t *testing.T) {
	enter(t)
	source := func(kernel string, gpus ...archdb.Capability) []byte {
		return fixture.Container(list.Map(gpus, func(cc archdb.Capability) fixture.Image {
			return fixture.Image{Code: cc.Plain().As(archdb.SASS), Kernels: []fixture.Kernel{{Name: kernel}}}
		})...)
	}
	sparse := [][]byte{
		source("_ZN8cusparse5firstEv", 75, 80, 90), source("for_turing", 75), source("for_ampere", 80),
		source("_ZN8cusparse4lastEv", 75, 80, 90),
	}
	own, mark := [][]byte{source("own", 80, 100)}, []string{"CUSPARSE_LOG_LEVEL"}
	fixture.Files{
		"before.so":   fixture.Library{Built: slices.Concat(own, sparse), Constants: mark}.String(),
		"after.so":    fixture.Library{Built: slices.Concat(sparse, own), Constants: mark}.String(),
		"unmarked.so": fixture.Library{Built: slices.Concat(own, sparse)}.String(),
	}.Write(t, ".")
	checkCases(t, AnyMaker,
		verifyCase{"targets=a100,h100 before.so", "false before.so native fail:no-image", "it holds sm_80, sm_100"},
		verifyCase{"targets=a100,h100 after.so", "false after.so native fail:no-image", "it holds sm_80, sm_100"},
		verifyCase{"targets=b200 before.so", "false before.so partial:no-image", "it holds sm_75, sm_80, sm_90"},
		verifyCase{"targets=a100 unmarked.so", "false unmarked.so partial:no-image", "kernel for_turing"},
	)
}
