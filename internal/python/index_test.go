package python

import (
	"cmp"
	"slices"
	"testing"

	"archc/internal/files"
)

func TestIsMetadata(t *testing.T) {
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

func TestOwnerAndTorch(t *testing.T) {
	image := files.Location{Path: "/image.tar"}
	var x Index
	x.Add(image.Inside("site/ops-1.0.dist-info/RECORD"), "ops/a.py,,\nshared/k.so,,\n")
	x.Add(image.Inside("site/shared-2.0.dist-info/top_level.txt"), "shared\n")
	x.Add(image.Inside("site/torch/version.py"), "__version__ = '2.8.0+cu128'\ncuda: str = '12.8'\n")
	for name, want := range map[string]string{
		"site/ops/built_later.so": "ops", "site/shared/k.so": "ops", "site/shared/l.so": "shared", "opt/ops/k.so": "",
	} {
		if got := cmp.Or(x.Owner(image.Inside(name)), &Distribution{}).Name; got != want {
			t.Errorf("%s belongs to %q, want %q", name, got, want)
		}
	}
	if got := x.Torch(image.Inside("opt/k.so")).String(); got != "PyTorch 2.8.0 with CUDA 12.8" {
		t.Errorf("the image's only PyTorch is %q", got)
	}
	x.Add(image.Inside("old/torch/version.py"), "__version__ = '1.13.1'\ncuda = None\n")
	for name, want := range map[string]string{"old/k.so": "1.13.1", "site/k.so": "2.8.0+cu128", "opt/k.so": ""} {
		if got := x.Torch(image.Inside(name)).Version; got != want {
			t.Errorf("%s meets PyTorch %q, want %q", name, got, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for _, c := range []struct {
		directURL, origin string
		isPublished       bool
	}{
		{`{}`, "", true},
		{`{"url": "https://example.org/k.whl?a#b"}`, "https://example.org/k.whl?a#b", true},
		{`{"url": "file:///my%20src", "subdirectory": "k", "dir_info": {}}`, "/my src/k", false},
		{`{"url": "ssh://host/k", "vcs_info": {"vcs": "git", "commit_id": "1a"}}`, "git+ssh://host/k@1a", false},
	} {
		d := Distribution{Metadata: "k-1.dist-info"}
		d.read("direct_url.json", c.directURL)
		if d.Origin != c.origin || (d.Provenance() == Published) != c.isPublished {
			t.Errorf("%s: got %q, and the provenance %v", c.directURL, d.Origin, d.Provenance())
		}
	}
}

func TestRelist(t *testing.T) {
	const record = "a.so,sha256=old,1\r\n\"b,c.so\",sha256=old,1\r\n"
	got := string(Relist([]byte(record), "b,c.so", []byte{0xff}, 5))
	if want := "a.so,sha256=old,1\r\n\"b,c.so\",sha256=_w,5\r\n"; got != want {
		t.Errorf("got %q", got)
	}
	if got := Listed([]byte(record)); !slices.Equal(got, []string{"a.so", "b,c.so"}) {
		t.Errorf("it lists %q", got)
	}
}

func TestProvenance(t *testing.T) {
	for _, c := range []struct {
		tag, directURL string
		want           Provenance
	}{
		{"manylinux_2_28_x86_64", `{}`, Published},
		{"linux_x86_64", `{}`, BareWheel},
		{"linux_x86_64", `{"url": "file:///dist/k-1-py3-none-linux_x86_64.whl"}`, BareWheel},
		{"linux_x86_64", `{"url": "file:///dist/k-1-py3-none-manylinux1_x86_64.whl"}`, Published},
		{"linux_x86_64", `{"url": "https://example.org/k-1-py3-none-linux_x86_64.whl"}`, Published},
		{"manylinux_2_28_x86_64", `{"url": "https://example.org/k-1.tar.gz"}`, FromSource},
	} {
		d := Distribution{Metadata: "k-1.dist-info"}
		d.read("WHEEL", "Wheel-Version: 1.0\r\nTag: py3-none-"+c.tag+"\r\n")
		if d.read("direct_url.json", c.directURL); d.Provenance() != c.want {
			t.Errorf("%+v: got %v", c, d.Provenance())
		}
	}
}
