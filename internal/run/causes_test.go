package run

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"archc/internal/gate"
	"archc/internal/list"
)

// checkWords holds the samples against the causes that a package declares, and sees that each has words of its own.
func checkWords[C any](t *testing.T, pkg string, word func(C) string, samples ...C) {
	t.Helper()
	source, err := os.ReadFile("../" + pkg + "/cause.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := list.Map(regexp.MustCompile(`func \((\w+)\) isCause`).FindAllSubmatch(source, -1), func(m [][]byte) string { return pkg + "." + string(m[1]) })
	sampled := list.Map(samples, func(c C) string { return fmt.Sprintf("%T", c) })
	if !slices.Equal(list.Distinct(declared), list.Distinct(sampled)) {
		t.Errorf("declared %v, sampled %v", declared, sampled)
	}
	for _, c := range samples {
		if words := word(c); !strings.Contains(words, " ") {
			t.Errorf("%T is worded %q", c, words)
		}
	}
}

func TestEveryCauseHasWords(t *testing.T) {
	checkWords[gate.Cause](t, "gate", wordCause,
		gate.OutputsNotFound{}, gate.BuildsElsewhere{}, gate.SwitchedOff{}, gate.ForceCUDAOff{}, gate.AsksForGPU{}, gate.Prebuilt{},
		gate.AlreadyInstalled{}, gate.Stale{}, gate.NeverCalled{}, gate.OtherCompiler{}, gate.PastTheShim{}, gate.NotWritten{},
		gate.NotItsOwn{}, gate.OneImage{}, gate.LeftOut{}, gate.BelowFloor{}, gate.NotListed{}, gate.CompilesFailed{}, gate.LoadsThroughMirror{})
}
