package elfedit

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/testdata/fixture"
)

// The tests of package patch also edit files of many layouts, and load them as a loader would.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func containersIn(data []byte) []*fatbin.Container {
	return must(fatbin.Read(bytes.NewReader(data), int64(len(data)), fatbin.Whole)).Containers
}

func open(data []byte, containers []*fatbin.Container) (*File, error) {
	offsets := list.Map(containers, func(c *fatbin.Container) int64 { return c.Offset })
	return Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), offsets)
}

func sectionIn(data []byte, name string) *elf.Section {
	return must(elf.NewFile(bytes.NewReader(data))).Section(name)
}

func TestContainersShrinkAndGrow(t *testing.T) {
	large := "sm_80 sm_90 kernel=" + strings.Repeat("k", 20_000)
	old := []byte(fixture.Shared(large, "sm_80"))
	f := must(open(old, containersIn(old)))
	contents := Contents{Edits: []byte("[]")}
	for _, description := range []string{"sm_90", "sm_75 sm_80 sm_86"} {
		data := fixture.Fatbin(description)
		contents.Containers = append(contents.Containers, bytes.NewReader(data))
		contents.Sizes = append(contents.Sizes, int64(len(data)))
	}
	out := must(os.Create(filepath.Join(t.TempDir(), "out.so")))
	if err := errors.Join(f.Write(out, contents), out.Close()); err != nil {
		t.Fatal(err)
	}

	edited := must(os.ReadFile(out.Name()))
	if int64(len(edited)) != f.Size(contents) || len(edited) > len(old)/4 {
		t.Errorf("it went from %d to %d bytes, and %d were foretold", len(old), len(edited), f.Size(contents))
	}
	containers := containersIn(edited)
	if got := fmt.Sprint(list.Map(containers, (*fatbin.Container).Codes)); got != "[[sm_90] [sm_75 sm_80 sm_86]]" {
		t.Errorf("it holds %s", got)
	}
	if err := f.Compare(must(open(edited, containers))); err != nil {
		t.Error(err)
	}
	edited[sectionIn(edited, ".text").Offset]++
	if err := f.Compare(must(open(edited, containers))); fmt.Sprint(err) != `its section ".text" has changed` {
		t.Errorf("other host code gives %v", err)
	}
}

func TestOpenRefuses(t *testing.T) {
	const machineAt, entrySizeAt = 18, 54
	whole := []byte(fixture.Shared("sm_80"))
	wrappers := sectionIn(whole, wrapperSection).Offset
	relocations := sectionIn(whole, ".rela.dyn").Offset //nolint:misspell // ELF's name
	for _, c := range []struct {
		spoilt uint64 // the offset of the byte that changes
		kind   error
		words  string
	}{
		{machineAt, ErrLayout, "not a library or program for x86-64 or aarch64"},
		{entrySizeAt, ErrDamaged, "its ELF header makes no sense"},
		{wrappers, ErrPointer, "has none of nvcc's wrappers"},
		{relocations + wordSize, ErrPointer, "goes through a symbol"},
		{relocations + addendAt, ErrDamaged, "points into the middle of a container"},
		{relocations, ErrPointer, "the data at address"},
	} {
		data := bytes.Clone(whole)
		data[c.spoilt]++
		_, err := open(data, containersIn(whole))
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %s", err, c.words)
		}
	}
}
