package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
)

const (
	verifyForThree = "archc verify --target t4,a100,h100 "
	listImages     = "cuobjdump -lelf -lptx "
)

func BenchmarkVerify(b *testing.B) {
	b.Run("libtorch", benchVerifyLibtorch)
	b.Run("vllm", benchVerifyVLLM)
	b.Run("wheel", benchVerifyWheel)
	b.Run("files", benchVerifyManyFiles)
	b.Run("environment", func(b *testing.B) {
		b.ReportMetric(newSandbox(b, "DEV_TORCH").inTurn(3, verifyForThree+"--python python")[0].wall.Seconds(), "s")
	})
}

func benchVerifyLibtorch(b *testing.B) {
	s := newSandbox(b, "DEV_TORCH")
	library := libtorch(b)
	s.warm(library)
	verifyFor := func(target string) string { return "archc verify --target " + target + " " + library }
	costs := s.inTurn(5,
		"exec "+listImages+library, "exec "+verifyFor("t4"), "exec "+verifyFor("b200"),
		"exec "+verifyForThree+library, "exec archc doctor --target t4")
	cuobjdump, doctor := costs[0], costs[4]
	b.Logf("\ncuobjdump %s\nt4        %s\nb200      %s\nthree     %s\ndoctor    %s",
		cuobjdump, costs[1], costs[2], costs[3], doctor)
	for i, name := range []string{"t4", "b200", "three"} {
		b.ReportMetric(ratio(cuobjdump.wall, costs[1+i].wall), "x-cuobjdump-"+name)
	}
	b.ReportMetric(ratio(doctor.wall, cuobjdump.wall), "doctor/cuobjdump")
	b.ReportMetric(max(s.peakMB(verifyFor("t4")), s.peakMB(verifyFor("b200"))), "MB")
}

func benchVerifyVLLM(b *testing.B) {
	s := newSandbox(b, "DEV_TOOLS")
	libraries := strings.Join(strings.Fields(s.run("find $DEV_VLLM -name '*_C.abi3.so'")), " ")
	s.warm(libraries)
	verify := "archc verify --target t4,a100,l4,h100,b200,rtx-5090 " + libraries
	costs := s.inTurn(11,
		"for library in "+libraries+"; do "+listImages+"$library; done",
		verify+" || test $? = 1",
		verify+" --json || test $? = 1")
	cuobjdump, archc, asJSON := costs[0], costs[1], costs[2]
	b.Logf("\ncuobjdump %s\narchc     %v\n--json    %v", cuobjdump, archc.wall, asJSON.wall)
	b.ReportMetric(ratio(cuobjdump.wall, archc.wall), "x-cuobjdump")
	b.ReportMetric(ratio(cuobjdump.wall, asJSON.wall), "x-cuobjdump-json")
	b.ReportMetric(s.peakMB(verify), "MB")
}

func benchVerifyWheel(b *testing.B) {
	s := newSandbox(b, "DEV_TOOLS")
	library := must(os.Open(libtorch(b)))
	file := must(os.Create(s.path("torch.whl")))
	wheel := zip.NewWriter(file)
	must(io.Copy(must(wheel.Create("torch/lib/libtorch_cuda.so")), library))
	must(0, errors.Join(wheel.Close(), file.Close(), library.Close()))

	costs := s.inTurn(3, "unzip -t torch.whl", verifyForThree+"torch.whl")
	unzip, archc := costs[0], costs[1]
	b.Logf("\nunzip -t %s\narchc    %s", unzip, archc)
	b.ReportMetric(ratio(archc.wall, unzip.wall), "time/unzip")
	b.ReportMetric(s.peakMB(verifyForThree+"torch.whl"), "MB")
}

func benchVerifyManyFiles(b *testing.B) {
	s := newSandbox(b, "DEV_TOOLS")
	s.run("nvcc -c $TESTDATA/sources/k.cu -arch=all-major" + sass("75"))
	object := []byte(s.read("k.o"))
	for top, count := range map[string]int{"few": 1000, "many": 10000} {
		for i := range count {
			folder := s.path(fmt.Sprint(top, "/", i%50))
			must(0, os.MkdirAll(folder, 0o755))
			must(0, os.WriteFile(fmt.Sprintf("%s/%d.o", folder, i), object, 0o755))
		}
	}
	costs := s.inTurn(5, verifyForThree+"few", verifyForThree+"many")
	few, many := costs[0], costs[1]
	b.Logf("\n1,000 files  %s\n10,000 files %s", few, many)
	b.ReportMetric(ratio(many.wall, few.wall), "time-for-10x")
}

// BenchmarkSlim's peer only lists the images that slim has to judge, copy and read back.
func BenchmarkSlim(b *testing.B) {
	s := newSandbox(b, "DEV_TOOLS")
	library := libtorch(b)
	s.warm(library)
	slim := "archc slim --target h100 --ptx none " + library + " -o slim.so"
	costs := s.inTurn(3, "exec "+listImages+library, "exec "+slim)
	cuobjdump, archc := costs[0], costs[1]
	before, after := must(os.Stat(library)).Size(), s.size("slim.so")
	b.Logf("\ncuobjdump %s\narchc     %s\n%d to %d bytes", cuobjdump, archc, before, after)
	b.ReportMetric(ratio(archc.wall, cuobjdump.wall), "time/cuobjdump")
	b.ReportMetric(s.peakMB(slim), "MB")
	b.ReportMetric(float64(before)/float64(after), "x-smaller")
}
