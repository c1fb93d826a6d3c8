package fetch

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"archc/archdb"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/ui"
	"archc/testdata/fixture"
)

var (
	cuda129 = Item{Kind: CUDA, CUDA: archdb.NewCUDA(12, 9)}
	quiet   = ui.Printer{Out: io.Discard}
)

// useClient makes a home, and a client that logs its call, writes half a prefix, and ends with some lines of shell.
func useClient(t *testing.T, ending string) (home string) {
	home = files.Real(t.TempDir())
	fixture.Files{
		"bin/micromamba": "#!/bin/sh\necho \"$*\" >>" + home + "/calls; mkdir -p \"$4/bin\" \"$4/conda-meta\"\n" +
			"echo \"$4\" >>~/.conda/environments.txt\n" + ending + "\n",
		".conda/environments.txt": "",
	}.Write(t, home)
	t.Setenv("HOME", home)
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("PATH", home+"/bin:/usr/bin:/bin")
	return home
}

func contentOf(home, name string) string {
	content, _ := os.ReadFile(filepath.Join(home, name))
	return string(content)
}

func TestSeveralAtOnceFetchOnce(t *testing.T) {
	home := useClient(t, `sleep 0.1; touch "$4/bin/nvcc"`)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if f, err := cuda129.Get(context.Background(), quiet); err != nil || !files.Exists(f.NVCC()) {
				t.Error(f, err)
			}
		})
	}
	all.Wait()
	if calls := contentOf(home, "calls"); strings.Count(calls, "\n") != 1 {
		t.Error(calls)
	}
	if listed := contentOf(home, ".conda/environments.txt"); listed != "" {
		t.Errorf("the user's conda now lists %s", listed)
	}
}

func TestAFailedFetchLeavesNothing(t *testing.T) {
	for ending, want := range map[string]string{
		"kill -9 $$": "archc toolkit install cuda-12.9",
		"echo 'write failed: No space left on device'; echo 'Aborting.'; exit 1":        "fix: free 2 GB there",
		"echo 'Download error (6) [https://me:secret@mirror.invalid/t/tk-1/x]'; exit 1": "[https://mirror.invalid/x]",
	} {
		home := useClient(t, ending)
		_, err := cuda129.Get(context.Background(), quiet)
		if err == nil || !strings.Contains(fix.Of(err).String(), want) {
			t.Errorf("%s: %v", ending, err)
		}
		if left := under(home, ".local/share/*/toolkits/*/*cuda*"); len(left) > 0 {
			t.Errorf("%s leaves %v", ending, left)
		}
	}
}

func TestAMirrorMayLackAnExtra(t *testing.T) {
	useClient(t, `case "$*" in *libnpp-dev*) echo 'Could not solve: libnpp-dev does not exist'; exit 1; esac`)
	if _, err := cuda129.Get(context.Background(), quiet); err != nil {
		t.Error(err)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"12.9": "cuda-12.9", "CUDA-13.0": "cuda-13.0", "gcc-12": "gcc-12", "headers-12.4": "headers-12.4",
		"11.8": "", "gcc-3": "", "../cuda-12.9": "", "": "",
	} {
		if item, err := ItemNamed(name); (err != nil) != (want == "") || err == nil && item.Name() != want {
			t.Errorf("%q: %v, %v", name, item, err)
		}
	}
}
