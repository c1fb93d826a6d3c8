//go:build torch

package e2e

import "testing"

// BenchmarkSlim's peer only lists the images that slim has to judge, copy and read back.
func BenchmarkSlim(b *testing.B) {
	s, library := newSandbox(b, "DEV_TOOLS"), tool(b, "DEV_TORCH")+"/lib/libtorch_cuda.so"
	slim := "archc slim --target h100 --ptx none " + library + " -o slim.so"
	s.run("cat " + library + " >/dev/null; ln -s " + library + " whole.so")
	c := s.inTurn(3, "exec cuobjdump -lelf -lptx "+library, "exec "+slim)
	b.Logf("\ncuobjdump %s\narchc     %s\n%d to %d bytes", c[0], c[1], s.size("whole.so"), s.size("slim.so"))
	b.ReportMetric(ratio(c[1].wall, c[0].wall), "time/cuobjdump")
	b.ReportMetric(s.peak(slim), "MB")
	b.ReportMetric(float64(s.size("whole.so"))/float64(s.size("slim.so")), "x-smaller")
}
