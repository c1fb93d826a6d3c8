package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// hostSide lists the symbols that a file defines and needs, and the names that it registers. It leaves out what nvcc
// 11.2 takes from a temporary file's name.
func (s *sandbox) hostSide(path string) string {
	return s.run(`nm -P ` + path + ` | cut -d' ' -f1,2 | sed 's/[0-9]*_tmpxft_.*_ii_//' | sort; readelf -p .rodata ` + path + ` | sed -n 's/^ *\[.*\] *//p' | grep -ax '\w\{5,\}' | sort`)
}

// randomArchitectures writes up to three flags that name architectures, in any order and spelling.
func randomArchitectures(random *rand.Rand, newest string) string {
	forms := []string{
		"-arch=sm_N", "--gpu-architecture compute_N", "-gencode arch=compute_N,code=sm_N", "-gencode=code=compute_N,arch=compute_N",
		"'--generate-code=arch=compute_N,code=[compute_N,sm_N]'", "-gencode arch=compute_75,code=sm_N",
	}
	var flags []string
	for range random.IntN(4) {
		flags = append(flags, strings.ReplaceAll(forms[random.IntN(len(forms))], "N", []string{"75", "80", "86", newest}[random.IntN(4)]))
	}
	return strings.Join(flags, " ")
}

// randomGuards writes a source with kernels and variables of each kind, each for some architectures only.
func randomGuards(random *rand.Rand) string {
	kinds := []string{
		"__global__ void kernel_N(int* p) { *p = 1; }",
		"template <class T> __global__ void template_N(T* p) { *p = 1; }\nvoid launch_N(int* p) { template_N<<<1, 1>>>(p); }",
		"__constant__ int constant_N[2];", "__device__ int variable_N;",
	}
	source := "__global__ void always(int* p) { *p = 1; }\n"
	for i := range 8 {
		guard := fmt.Sprint([]string{">=", "<", "=="}[random.IntN(3)], " ", []int{750, 800, 860, 900}[random.IntN(4)])
		source += fmt.Sprintf("#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ %s\n%s\n#endif\n", guard, strings.ReplaceAll(kinds[i%len(kinds)], "N", fmt.Sprint(i)))
	}
	return source
}

func TestTheHostSideIsNvccs(t *testing.T) {
	t.Parallel()
	testHostSide(t, "DEV_TOOLS")
}

// testHostSide reads nvcc's plan for many lines, which is quick, and compiles the first few.
func testHostSide(t *testing.T, toolkit string) {
	const planned, compiled = 40, 5
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	seed = cmp.Or(seed, rand.Uint64())
	random, s := rand.New(rand.NewPCG(seed, 0)), newSandbox(t, toolkit)
	gpu, newest := s.newGPU()
	hostArch := regexp.MustCompile(`-D__CUDA_ARCH__=(\d+) (?:.* )?-c `)
	for i := range planned {
		s.write("k.cu", randomGuards(random))
		line := " -w -c k.cu " + randomArchitectures(random, newest)
		shim := "ARCHC_TARGETS=" + []string{"t4", gpu, "a100,a10", "t4,a100," + gpu}[random.IntN(4)] + " archc nvcc"
		want, got := s.run("nvcc --dryrun 2>&1"+line), s.run(shim+" --dryrun 2>&1"+line)
		if want, got := hostArch.FindStringSubmatch(want)[1], hostArch.FindStringSubmatch(got)[1]; got != want {
			t.Fatalf("seed %d: %s%s: the host side is from %s, not %s", seed, shim, line, got, want)
		}
		if i >= compiled {
			continue
		}
		s.run("nvcc -o plain.o" + line + "; " + shim + " -o shimmed.o" + line)
		if want, got := s.hostSide("plain.o"), s.hostSide("shimmed.o"); got != want || !strings.Contains(want, "\n_Z6alwaysPi\n") {
			t.Fatalf("seed %d: %s%s\n%s\ngot\n%s\nwant\n%s", seed, shim, line, s.read("k.cu"), got, want)
		}
	}
}
