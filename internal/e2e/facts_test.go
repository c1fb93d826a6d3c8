package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/list"
)

// TestFactsAgreeWithNvcc checks the database and the table of options against the toolkits that can be had.
func TestFactsAgreeWithNvcc(t *testing.T) {
	eachToolkit(t, func(t *testing.T, s *sandbox) {
		toolkit := must(nvcc.Ask(strings.TrimSpace(s.run("command -v nvcc"))))
		if assumed := nvcc.Assumed(toolkit.Version).Capabilities; !slices.Equal(toolkit.Capabilities, assumed) {
			t.Fatalf("nvcc builds %v, the database says %v", toolkit.Capabilities, assumed)
		}
		s.checkRequestedImages(toolkit)
		s.checkOptionsWithValues()
		for _, name := range []string{"80", "87", "90a", "100", "100f", "101", "110", "120f"} {
			if arch, _ := archdb.ParseArch(name); toolkit.Builds(arch) {
				s.run("nvcc -ptx k.cu" + ptx(name))
				s.checkWherePTXRuns(toolkit, arch)
			}
		}
	})
}

func parseNVCCLine(args ...string) *nvcc.Line {
	line, _ := nvcc.Parse(args, nvcc.World{Getenv: func(string) string { return "" }})
	return line
}

// checkRequestedImages compares the images that archc reads from some flags with those in nvcc's plan.
func (s *sandbox) checkRequestedImages(toolkit nvcc.Toolkit) {
	plannedImage := regexp.MustCompile(`kind=(elf|ptx|nvvm),sm=(\w+)`)
	for _, flags := range []string{
		"", "-arch=all", "-arch=all-major", "-arch=sm_90a", "-arch=compute_90a",
		"-dlto -arch=sm_80", "-dlto -arch=compute_80",
	} {
		want := imageNames(plannedImage, s.run("nvcc -dc k.cu --dryrun 2>&1 "+flags))
		var got []string
		for _, r := range parseNVCCLine(strings.Fields("-dc k.cu "+flags)...).Requests(toolkit, nil).Images {
			got = append(got, r.Image().String())
		}
		if !slices.Equal(list.Distinct(got), list.Distinct(want)) {
			s.t.Errorf("%q: archc reads %v, nvcc builds %v", flags, got, want)
		}
	}
}

// checkOptionsWithValues fails if archc would take the value of an option in nvcc's help for an input.
func (s *sandbox) checkOptionsWithValues() {
	optionWithValue := regexp.MustCompile(`(?m)^(--\S+) +[<{\[e].*\((-\S+)\)`)
	for _, match := range optionWithValue.FindAllStringSubmatch(s.run("nvcc --help"), -1) {
		long, short := match[1], match[2]
		if long != "--options-file" && parseNVCCLine(long, "x.cu", short, "x.cu").Has(nvcc.Input) {
			s.t.Errorf("%s takes a value, and the table does not know", long)
		}
	}
}

// checkWherePTXRuns gives k.ptx to ptxas, which refuses it for each GPU that a driver would not compile it for.
func (s *sandbox) checkWherePTXRuns(toolkit nvcc.Toolkit, from archdb.Arch) {
	code := from.As(archdb.PTX)
	for _, capability := range toolkit.Capabilities {
		gpu := capability.Plain()
		if from.Suffix == archdb.Specific && capability == from.Capability {
			gpu = from
		}
		if gpu.Target().Takes(code) == archdb.Yes && s.try("ptxas k.ptx -arch="+gpu.String()).status != 0 {
			s.t.Errorf("archc says that %s runs on %s, and ptxas refuses it", code, gpu)
		}
	}
}
