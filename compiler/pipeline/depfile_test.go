package pipeline

import "testing"

func TestWhichLineMarkersStartADependency(t *testing.T) {
	for line, want := range map[string][2]string{ // under -MD, and under -MMD
		`# 1 "own.h" 1`:            {"own.h", "own.h"},
		`# 1 "a 3.h" 1`:            {"a 3.h", "a 3.h"},
		`# 1 "caf\351\".h" 1`:      {"caf\xe9\".h", "caf\xe9\".h"},
		`# 1 "/usr/stdio.h" 1 3 4`: {"/usr/stdio.h", ""},
		`# 12 "own.h" 2`:           {},
		`# 1 "<built-in>"`:         {},
		`# 1 "/work//"`:            {},
	} {
		marker := []byte(line + "\n")
		got := [2]string{Dependencies{}.fileStartedBy(marker), Dependencies{SkipSystem: true}.fileStartedBy(marker)}
		if got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
