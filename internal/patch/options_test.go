//go:build all

package patch

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"
)

// TestEveryOptionOfPTXASIsSorted fails when a toolkit brings an option that a repair neither knows nor means to
// refuse.
func TestEveryOptionOfPTXASIsSorted(t *testing.T) {
	refused := []string{
		"--options-file", "--output-file", "--input-as-string", // these name other inputs and outputs
		"--entry", "--compile-as-tools-patch", "--extensible-whole-program", // these give no whole cubin
		"--help", "--version", "--list-arch", "--list-version", // these assemble nothing
	}
	heading := regexp.MustCompile(`(?m)^(--\S+).*\((-\S+)\)`)
	for _, toolkit := range []string{"DEV_CUDA_12_0", "DEV_TOOLS", "DEV_CUDA_13_2"} {
		if os.Getenv(toolkit) == "" {
			t.Fatal("it needs the toolkits that ./dev test-all installs")
		}
		help := must(exec.Command(os.Getenv(toolkit)+"/bin/ptxas", "--help").Output())
		options := heading.FindAllStringSubmatch(string(help), -1)
		if len(options) < 30 {
			t.Fatalf("%s: only %d options were read from its help", toolkit, len(options))
		}
		for _, names := range options {
			want := !slices.Contains(refused, names[1])
			if isKnownOption(names[1]) != want || isKnownOption(names[2]) != want {
				t.Errorf("%s: %s should be known: %t", toolkit, names[1:], want)
			}
		}
	}
}

func isKnownOption(name string) bool {
	_, alone := parseOptions(name, true)
	_, withValue := parseOptions(name+" 1", true)
	return alone == nil || withValue == nil
}
