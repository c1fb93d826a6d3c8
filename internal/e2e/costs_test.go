package e2e

import (
	"strings"
	"testing"

	"archc/internal/text"
)

type costsJSON struct {
	Files []struct {
		Kernels []struct {
			Instances []struct {
				Symbol string
				Archs  []struct {
					Arch                     string
					Registers, Stack, Shared int
				}
			}
		}
	}
}

// kernelOn is a kernel's symbol and an architecture.
type kernelOn [2]string

// Only a kernel has the constant bank for parameters.
var resourceLine = text.Pattern(
	`(?m)^arch = (\w+)$|^ Function (\S+):\n  REG:(\d+) STACK:(\w+) SHARED:(\d+) .*CONSTANT\[0\]`)

// dumpedCosts returns the registers, stack and shared memory that cuobjdump gives each kernel. Of several copies it
// takes the most.
func (s *sandbox) dumpedCosts(file string) map[kernelOn][3]int {
	costs := map[kernelOn][3]int{}
	var arch string
	for _, m := range resourceLine().FindAllStringSubmatch(s.run("cuobjdump -res-usage "+file), -1) {
		if m[1] != "" {
			arch = m[1]
			continue
		}
		known, isKnown := costs[kernelOn{m[2], arch}]
		for i, written := range m[3:] {
			if n := decode[int](s.t, strings.Replace(written, "UNKNOWN", "-1", 1)); !isKnown || n > known[i] {
				known[i] = n
			}
		}
		costs[kernelOn{m[2], arch}] = known
	}
	return costs
}

// costsAgreeWithCuobjdump compares the costs of every kernel in a file's SASS, and returns how many it compared.
func (s *sandbox) costsAgreeWithCuobjdump(file string) (compared int) {
	dumped := s.dumpedCosts(file)
	for _, template := range decode[costsJSON](s.t, s.run("archc inspect --kernels --json "+file)).Files[0].Kernels {
		for _, instance := range template.Instances {
			for _, u := range instance.Archs {
				want, isDumped := dumped[kernelOn{instance.Symbol, u.Arch}]
				if got := [3]int{u.Registers, u.Stack, u.Shared}; got != want {
					s.t.Errorf("%s on %s: got %v, and cuobjdump %v", instance.Symbol, u.Arch, got, want)
				}
				if isDumped {
					compared++
				}
			}
		}
	}
	return compared
}

func TestCostsAgreeWithCuobjdump(t *testing.T) {
	const source = `
template <int N> __global__ void tile(float* x, int i) {
  __shared__ float near[N];
  volatile float own[N];
  own[i] = near[threadIdx.x] = x[i];
  __syncthreads();
  x[0] = near[i] + own[threadIdx.x];
}
template __global__ void tile<16>(float*, int);
template __global__ void tile<256>(float*, int);
__device__ __noinline__ int deep(int n) { return n < 2 ? n : deep(n - 1) + deep(n - 2); }
__global__ void recurses(int* x) { x[0] = deep(x[1]); }
`
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		s.write("costs.cu", source)
		s.run("nvcc -c costs.cu" + gencodes("75", "90"))
		s.run("nvcc -G -c costs.cu -o debug.o" + sass("80"))
		if n := s.costsAgreeWithCuobjdump("costs.o") + s.costsAgreeWithCuobjdump("debug.o"); n != 9 {
			t.Errorf("%d kernels were compared", n)
		}
	})
}
