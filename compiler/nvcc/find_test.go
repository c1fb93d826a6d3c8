package nvcc

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"archc/internal/record"
)

func TestFind(t *testing.T) {
	dir := t.TempDir()
	program := &fstest.MapFile{Mode: 0o755}
	err := os.CopyFS(dir, fstest.MapFS{"home/bin/nvcc": program, "path/nvcc": program, "text/bin/nvcc": {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CUDA_HOME", dir+"/home")
	t.Setenv("PATH", dir+"/path")
	for _, c := range []struct {
		why, named, called string
		order              Order
		want               string
	}{
		{why: "CUDA_HOME comes first", order: HomeFirst, want: "home/bin/nvcc"},
		{why: "PATH comes first", order: PathFirst, want: "path/nvcc"},
		{why: "a name is on PATH", named: "nvcc", want: "path/nvcc"},
		{why: "a toolkit's folder", named: dir + "/home", order: PathFirst, want: "home/bin/nvcc"},
		{why: "a wrapper has called the shim again", called: dir + "/home/bin/nvcc", want: "path/nvcc"},
		{why: "the named one cannot be run", named: dir + "/text"},
	} {
		t.Setenv(record.CalledVariable, c.called)
		path, err := Find(c.named, c.order)
		if got, _ := filepath.Rel(dir, path); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %s, %v", c.why, path, err)
		}
	}
}

func TestHostIn(t *testing.T) {
	const preprocess = `#$ "/my tools"/g++ -D__CUDACC__ -E -x c++ /dev/null` + "\n"
	for plan, want := range map[string]Host{
		preprocess + "#$ cudafe++ --gnu_version=140201 x":   {Program: "/my tools/g++", Version: "14.2.1", GCC: 14},
		"--gnu_version=90400 -D__NV_NO_HOST_COMPILER_CHECK": {Version: "9.4.0", GCC: 9, Unchecked: true},
		"--clang --clang_version=180103":                    {Version: "18.1.3"},
	} {
		if got := hostIn(plan); got != want {
			t.Errorf("%s: got %+v", plan, got)
		}
	}
}
