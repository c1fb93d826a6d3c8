package files

import "testing"

func at(path string, members ...string) Location { return Location{path, members} }

func TestUnder(t *testing.T) {
	for _, c := range []struct {
		file, folder Location
		want         string // empty if it is not under it
	}{
		{at("/a!b/ops/_C.so"), at("/a!b/"), "ops/_C.so"},
		{at("/a/ops.egg", "_C.so"), at("/a/"), "ops.egg"},
		{at("/x.whl", "ops/_C.so"), at("/x.whl", ""), "ops/_C.so"},
		{at("/x.tar", "y.whl", "ops/lib.a", "k.o"), at("/x.tar", "y.whl", "ops/"), "lib.a"},
		{at("/x.tar", "z.whl", "ops/_C.so"), at("/x.tar", "y.whl", ""), ""},
		{at("/x.whl!ops/_C.so"), at("/x.whl", ""), ""},
		{at("/x.whl", "ops/_C.so"), at("/x.whl!ops/"), ""},
	} {
		if got, ok := c.file.Under(c.folder); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%#v under %#v: got %q, %v", c.file, c.folder, got, ok)
		}
	}
}

func TestSiblingsShareNoMembers(t *testing.T) {
	layer := at("/image.tar").Inside("a").Inside("b").Inside("layer")
	first, second := layer.Inside("first"), layer.Inside("second")
	renamed := first.WithName("third")
	got := first.String() + " " + second.Name() + " " + renamed.String()
	if got != "/image.tar!a!b!layer!first second /image.tar!a!b!layer!third" {
		t.Error(got)
	}
}
