package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/run"
)

var dumpedKernel = regexp.MustCompile(`(?m)(?:Function |\.entry )(?:: )?((?:lost|healthy)_\w+)`)

// kernelsIn lists the kernels of testdata/loss that cuobjdump shows under some flags.
func (s *sandbox) kernelsIn(flags string) []string {
	var names []string
	for _, m := range dumpedKernel.FindAllStringSubmatch(s.run("cuobjdump "+flags), -1) {
		names = append(names, m[1])
	}
	return list.Distinct(names)
}

func isLost(kernel string) bool { return strings.HasPrefix(kernel, "lost_") }

// TestLostKernelsAreLeftOut holds every way in to the same answer: a T4 gets just the healthy kernels.
func TestLostKernelsAreLeftOut(t *testing.T) {
	t.Parallel()
	const own = " -arch=sm_80 kernels.cu -o k.o"
	for name, c := range map[string]struct{ flags, command string }{
		"pipeline":          {"", "nvcc -c" + own},
		"with line numbers": {"", "nvcc -c -lineinfo" + own},
		"trimmed":           {"--fast=max", "nvcc -c" + own},
		"nvcc whole":        {"--pipeline=false", "nvcc -c" + own},
		"linked at once":    {"", "nvcc -shared -Xcompiler -fPIC k.cu" + own},
		"ccache":            {"--launcher ccache", "sh -c 'for i in miss hit; do nvcc -c" + own + "; done'"},
		"ccache in front":   {"", "ccache nvcc -c" + own},
		"sccache":           {"--launcher sccache", "nvcc -c" + own},
		"by a variable":     {"", `sh -c 'n=${TORCH_CUDA_ARCH_LIST//[^0-9]}; nvcc -c kernels.cu -o k.o -gencode=arch=compute_$n,code=sm_$n'`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, "DEV_TOOLS")
			s.useOwnSccache()
			s.run("cp $TESTDATA/loss/kernels.cu $TESTDATA/sources/k.cu .; nvcc -arch=sm_80 -ptx kernels.cu -o .all")
			var all []string
			for _, m := range dumpedKernel.FindAllStringSubmatch(s.read(".all"), -1) {
				all = append(all, m[1])
			}
			r := s.try("archc run --json --target t4 " + c.flags + " -- " + strings.Replace(c.command, "sh -c", "bash -c", 1))
			said := decode[run.JSON](t, r.stdout)
			if r.status != 1 || said.Status != 0 || !strings.Contains(r.stdout, `"partial"`) || !strings.Contains(r.stdout, "allow_hollow = true") {
				t.Fatalf("%+v", r)
			}
			healthy := list.Distinct(list.Filter(all, func(kernel string) bool { return !isLost(kernel) }))
			if got := s.kernelsIn("-res-usage -arch sm_75 k.o"); len(healthy) < 10 || !slices.Equal(got, healthy) {
				t.Errorf("a T4 gets %v", got)
			}
			if inPTX := s.kernelsIn("-ptx -arch sm_75 k.o"); slices.ContainsFunc(inPTX, isLost) {
				t.Errorf("its PTX has %v", inPTX)
			}
			if got := s.kernelsIn("-res-usage -arch sm_80 k.o"); strings.Contains(c.command, own) && len(got) != len(all) {
				t.Errorf("an A100 keeps only %v", got)
			}
		})
	}
}

// useOwnSccache gives the sandbox a server of its own, and stops that in the end.
func (s *sandbox) useOwnSccache() {
	s.env = append(s.env, "SCCACHE_SERVER_UDS=\\x00archc-test-"+files.Key(s.dir), "SCCACHE_IDLE_TIMEOUT=120")
	s.t.Cleanup(func() { s.try("sccache --stop-server") })
}
