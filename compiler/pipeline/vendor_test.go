package pipeline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAHeaderIsAVendorsByWhatIsInstalledBesideIt(t *testing.T) {
	dir, tree := t.TempDir(), fstest.MapFS{}
	const installed = `conda/include/ATen/Config.h conda/include/torch/csrc/api/include/torch/version.h
		site/torch/version.py site/torch/utils/cpp_extension.py site/torch/include/ATen/Config.h
		own/torch/include/ATen/Config.h`
	for path := range strings.FieldsSeq(installed) {
		tree[path] = &fstest.MapFile{}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]bool{
		"conda/include/c10/util/Half.h": true, "site/torch/include/kineto/a.h": true, "conda/include/other/a.h": false,
		"own/include/torch/ops.h": false, "own/torch/include/ops.h": false,
		"own/include/pybind11/ops.h": false, "own/include/python3_ops/a.h": false,
	} {
		if VendorTest()(filepath.Join(dir, header)) != want {
			t.Errorf("%s: want %v", header, want)
		}
	}
}
