package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// hostSide lists the symbols that a file defines and needs, and the names that it registers. It leaves out what nvcc
// 11.2 takes from a temporary file's name.
func (s *sandbox) hostSide(path string) string {
	return s.run("file=" + path + `
		nm -P $file | cut -d' ' -f1,2 | sed 's/[0-9]*_tmpxft_.*_ii_//' | sort
		readelf -p .rodata $file | sed -n 's/^ *\[.*\] *//p' | grep -ax '\w\{5,\}' | sort`)
}

// randomArchitectures writes up to three flags that name architectures, in any order and spelling.
func randomArchitectures(random *rand.Rand, newest string) string {
	forms := []string{
		"-arch=sm_N",
		"--gpu-architecture compute_N",
		"-gencode arch=compute_N,code=sm_N",
		"-gencode=code=compute_N,arch=compute_N",
		"'--generate-code=arch=compute_N,code=[compute_N,sm_N]'",
		"-gencode arch=compute_75,code=sm_N",
	}
	var flags []string
	for range random.IntN(4) {
		flags = append(flags, strings.ReplaceAll(pick(random, forms...), "N", pick(random, "75", "80", "86", newest)))
	}
	return strings.Join(flags, " ")
}

// randomGuards writes a source with kernels and variables of each kind, each for some architectures only.
func randomGuards(random *rand.Rand) string {
	kinds := []string{
		"__global__ void kernel_N(int* p) { *p = 1; }",
		"template <class T> __global__ void template_N(T* p) { *p = 1; }\n" +
			"void launch_N(int* p) { template_N<<<1, 1>>>(p); }",
		"__constant__ int constant_N[2];",
		"__device__ int variable_N;",
	}
	source := "__global__ void always(int* p) { *p = 1; }\n"
	for i := range 8 {
		guard := fmt.Sprint(pick(random, ">=", "<", "=="), " ", pick(random, 750, 800, 860, 900))
		declaration := strings.ReplaceAll(kinds[i%len(kinds)], "N", fmt.Sprint(i))
		source += fmt.Sprintf("#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ %s\n%s\n#endif\n", guard, declaration)
	}
	return source
}

func TestTheHostSideIsNvccs(t *testing.T) {
	t.Parallel()
	testHostSide(t, "DEV_TOOLS")
}

var hostCompile = regexp.MustCompile(`-D__CUDA_ARCH__=(\d+) (?:.* )?-c `)

// testHostSide reads nvcc's plan for many lines, which is quick, and compiles the first few.
func testHostSide(t *testing.T, toolkit string) {
	const planned, compiled = 40, 5
	random := seededRandom(t)
	s := newSandbox(t, toolkit)
	gpu, newest := s.newGPU()
	hostArch := func(line string) string { return submatches(hostCompile, s.run(line+" --dryrun 2>&1"))[0] }
	for i := range planned {
		s.write("k.cu", randomGuards(random))
		plain := "nvcc -w -c k.cu " + randomArchitectures(random, newest)
		shimmed := "ARCHC_TARGETS=" + pick(random, "t4", gpu, "a100,a10", "t4,a100,"+gpu) + " archc " + plain
		if got, want := hostArch(shimmed), hostArch(plain); got != want {
			t.Fatalf("%s: the host side is from %s, not %s", shimmed, got, want)
		}
		if i >= compiled {
			continue
		}
		s.run(plain + " -o plain.o; " + shimmed + " -o shimmed.o")
		got, want := s.hostSide("shimmed.o"), s.hostSide("plain.o")
		if got != want || !strings.Contains(want, "\n_Z6alwaysPi\n") {
			t.Fatalf("%s\n%s\ngot\n%s\nwant\n%s", shimmed, s.read("k.cu"), got, want)
		}
	}
}
