package verdict

import (
	"bytes"
	"strings"
	"testing"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/testdata/fixture"
)

// synthetic makes a linked x86-64 file of containers as fixture.Fatbin describes them. The words "relocatable" and
// "dlink" say what a container is to a device link.
func synthetic(t *testing.T, containers ...string) *fatbin.File {
	t.Helper()
	data := fixture.Fatbin(containers...)
	f, err := fatbin.Read(bytes.NewReader(data), int64(len(data)), fatbin.Whole)
	if err != nil || f.Damage != nil || len(f.Containers) != len(containers) {
		t.Fatalf("%q: %+v, %v", containers, f, err)
	}
	f.Host, f.Linked = archdb.X8664, true
	for i, c := range f.Containers {
		c.Relocatable, c.DeviceLinked = strings.Contains(containers[i], "relocatable"),
			strings.Contains(containers[i], "dlink")
	}
	return f
}

func judged(f *fatbin.File, targets []archdb.Target, o Options) Result {
	return Read(f, targets, o).Result()
}
