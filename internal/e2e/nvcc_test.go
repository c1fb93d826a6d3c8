package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// This file writes flags for nvcc, and reads what nvcc made with tools other than archc.

var eightArchs = []string{"75", "80", "86", "87", "89", "90", "100", "120"}

// sass asks for SASS for each architecture.
func sass(archs ...string) string {
	var flags string
	for _, arch := range archs {
		flags += fmt.Sprintf(" -gencode arch=compute_%s,code=sm_%[1]s", arch)
	}
	return flags
}

func ptx(arch string) string {
	return fmt.Sprintf(" -gencode arch=compute_%s,code=compute_%[1]s", arch)
}

// gencodes asks for SASS for each architecture, and PTX for the last.
func gencodes(archs ...string) string { return sass(archs...) + ptx(archs[len(archs)-1]) }

// products is a line that lists what a build left in a folder: each object's fatbins and symbols, each dependency
// file, and the names of the rest.
const products = `find . -type f | sort | while read -r f; do echo "$f"; case $f in
	*.o | *.a) readelf -x .nv_fatbin -x __nv_relfatbin "$f" 2>/dev/null | cksum; nm "$f" ;;
	*.fatbin) cksum <"$f" ;;
	*.d) cat "$f" ;;
	esac; done`

var (
	dumpedImage = regexp.MustCompile(`Fatbin (elf|ptx|nvvm) code:\n=+\narch = sm_(\w+)`)
	listedImage = regexp.MustCompile(`(ELF|PTX) file +\d+: .*\.sm_(\w+)\.\w+\n`)
)

// cuobjdumps are the ways to ask cuobjdump for a file's images, in the order in which to try them. Each version dumps
// only what its toolkit builds. The bare list takes any architecture, but shows neither LTO nor "f".
var cuobjdumps = []struct {
	toolkit string
	flags   []string
	image   *regexp.Regexp
}{
	{toolkit: "DEV_TOOLS", image: dumpedImage},
	{toolkit: "DEV_CUDA_13_2", image: dumpedImage},
	{toolkit: "DEV_TOOLS", flags: []string{"-lelf", "-lptx"}, image: listedImage},
}

// dumpedImages lists the images in a file as cuobjdump sees them.
func dumpedImages(t testing.TB, path string) []string {
	t.Helper()
	for _, way := range cuobjdumps {
		out, err := exec.Command(tool(t, way.toolkit)+"/bin/cuobjdump", append(way.flags, "-all", path)...).Output()
		if err == nil {
			return imageNames(way.image, string(out))
		}
	}
	t.Fatalf("cuobjdump cannot read %s", path)
	return nil
}

// imageNames names the images in what one of NVIDIA's tools printed. The pattern's groups are a kind and a number.
func imageNames(pattern *regexp.Regexp, printed string) []string {
	prefixes := map[string]string{"elf": "sm_", "ptx": "compute_", "nvvm": "lto_"}
	var names []string
	for _, match := range pattern.FindAllStringSubmatch(printed, -1) {
		names = append(names, prefixes[strings.ToLower(match[1])]+match[2])
	}
	return names
}
