package record

import (
	"slices"
	"testing"
)

func TestPlacesHoldNoSecrets(t *testing.T) {
	got := PlacesIn([]string{
		"VIRTUAL_ENV=/env", "PIP_TARGET=out", "UV_PROJECT_ENVIRONMENT=.env", "CARGO_TARGET_DIR=t", "PIP_CACHE_DIR=/c",
		"UV_PUBLISH_TOKEN=secret", "UV_INDEX_OWN_PASSWORD=secret", "CARGO_REGISTRY_TOKEN=secret",
		"PIP_INDEX_URL=https://me:secret@example.org", "UV_PYTHON=https://me:secret@example.org",
	})
	if !slices.Equal(got, []string{"/env", "out", ".env", "t"}) {
		t.Errorf("got %q", got)
	}
}
