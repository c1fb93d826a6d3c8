package files

import (
	"errors"
	"os"
	"testing"
)

func TestJoinGoesUpAsTheKernelDoes(t *testing.T) {
	top := Real(t.TempDir())
	err := errors.Join(os.MkdirAll(top+"/disk/src/sub", 0o755), os.Symlink("disk/src", top+"/link"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ dir, path, want string }{
		{"/link", "../obj/k.o", "/disk/obj/k.o"},
		{"", "link/../k.o", "/disk/k.o"},
		{"/link", "sub/../k.o", "/link/k.o"},
		{"/link", "k.o", "/link/k.o"},
		{"/missing", "../k.o", "/k.o"},
	} {
		if got := Join(top+c.dir, c.path); got != top+c.want {
			t.Errorf("%s from %s is %s", c.path, c.dir, got)
		}
	}
}
