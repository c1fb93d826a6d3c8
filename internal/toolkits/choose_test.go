package toolkits

import (
	"strings"
	"testing"

	"archc/archdb"
	"archc/compiler/nvcc"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct{ why, targets, torch, installed, want string }{
		{"the default, if it will do", "t4", "", "12.4 12.9", "12.4"},
		{"the default, if it goes with PyTorch", "t4", "12.9", "12.4 12.9", "12.4"},
		{"PyTorch's very version among the others", "t4", "12.9", "13.0 12.4 12.9", "12.9"},
		{"SASS outweighs being the default", "b200", "", "12.4 12.9", "12.9"},
		{"so does a host compiler that works", "t4", "", "12.0:gcc14 12.9:gcc14", "12.9"},
		{"SASS outweighs a host compiler", "b200", "", "12.4 12.8:gcc99", "12.8"},
		{"one that dropped the GPU is out", "v100", "", "13.0 12.9", "12.9"},
		{"so is one too new for the driver", "t4@535", "", "13.0 12.9", "12.9"},
		{"a driver that lacks the GPU is not the toolkit's flaw", "h100@470", "", "12.9", "12.9"},
		{"none", "t4", "11.8", "12.9 13.0", ""},
	} {
		var needs Needs
		var err error
		if needs.Targets, err = archdb.ParseTargets([]string{c.targets}, nil); err != nil {
			t.Fatal(err)
		}
		needs.Torch, _ = archdb.ParseCUDA(c.torch)
		var installed []Toolkit
		for word := range strings.FieldsSeq(c.installed) {
			name, gcc, _ := strings.Cut(word, ":")
			version, _ := archdb.ParseCUDA(name)
			compiler := nvcc.Host{GCC: map[string]int{"gcc14": 14, "gcc99": 99}[gcc]}
			installed = append(installed, Toolkit{Toolkit: nvcc.Assumed(version), Compiler: compiler})
		}
		got := ""
		if i, ok := needs.Choose(installed); ok {
			got = installed[i].Version.String()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}
