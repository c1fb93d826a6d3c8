package projects

import (
	"testing"
)

func TestSource(t *testing.T) {
	for _, c := range [][3]string{
		{"mmcv", "2.1.0+cu121", "mmcv==2.1.0"}, {"ops", "", "ops"},
		{"torchvision", "0.20.1+cu121", "git+https://github.com/pytorch/vision@v0.20.1"},
		{"torchvision", "0.9.0a0+01dfa8e", "git+https://github.com/pytorch/vision@01dfa8e"},
	} {
		if got := Source(c[0], c[1]); got != c[2] {
			t.Errorf("%v: %s", c, got)
		}
	}
}
