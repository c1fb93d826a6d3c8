package python

import (
	"testing"

	"archc/internal/files"
)

func TestIsMetadataAt(t *testing.T) {
	for name, want := range map[string]bool{
		"site/ops-1.0.dist-info/RECORD":     true,
		"site/ops-1.0.dist-info/LICENSE":    false,
		"ops.egg/EGG-INFO/PKG-INFO":         true,
		"torch/version.py":                  true,
		"build-info/site/torch/version.py":  true,
		"build-info/site/ktorch/version.py": false,
	} {
		if IsMetadata(files.Location{Path: "/image.tar"}.Inside(name)) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
