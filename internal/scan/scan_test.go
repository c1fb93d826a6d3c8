package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
)

const ptx = ".version 8.0\n.target sm_80\n.entry k() { ret; }\n"

func tarOf(name string, content []byte) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, _ = w.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func zipOf(name string, content []byte) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	member, _ := w.Create(name)
	_, _ = member.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func gzipOf(content []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func visit(data []byte, b *budget) (items []Item) {
	var mu sync.Mutex
	s := Scanner{Visit: func(it Item) {
		mu.Lock()
		defer mu.Unlock()
		items = append(items, it)
	}}
	s.read(place{at: onDisk("f"), budget: b}, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	return items
}

// However an archive is cut, what was in it is either found or reported.
func TestNoCutIsSilent(t *testing.T) {
	for _, whole := range [][]byte{
		tarOf("k", []byte(ptx)), zipOf("k", []byte(ptx)), gzipOf(tarOf("z", zipOf("k", []byte(ptx)))),
	} {
		for n := range len(whole) + 1 {
			if sniff(whole[:n]) != other && len(visit(whole[:n], newBudget(1))) == 0 {
				t.Fatalf("nothing is said of the first %d of %d bytes", n, len(whole))
			}
		}
	}
}

func TestLimitsRefuseAtOnce(t *testing.T) {
	var claim bytes.Buffer
	w := zip.NewWriter(&claim)
	member, _ := w.CreateRaw(&zip.FileHeader{Name: "k", UncompressedSize64: 1 << 50, CompressedSize64: 9000})
	_, _ = member.Write([]byte("\x7fELF" + strings.Repeat("\x00", 8996)))
	_ = w.Close()
	items := visit(claim.Bytes(), newBudget(1))
	if len(items) != 1 || !strings.Contains(items[0].Err.Error(), "unpacks to more than") {
		t.Errorf("a claim of a petabyte: %v", items)
	}
	full := newBudget(1)
	full.entries.Store(maxEntries)
	items = visit(tarOf("k", []byte(ptx)), full)
	if len(items) != 1 || !strings.Contains(items[0].Err.Error(), "entries") {
		t.Errorf("one entry too many: %v", items)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(gzipOf(tarOf("a.whl", zipOf("k.ptx", []byte(ptx)))))
	f.Add(tarOf("manifest.json", []byte(`[{"Layers": ["manifest.json", "missing"]}]`)))
	f.Add(tarOf("oci-layout", []byte(`{}`)))
	f.Add(zipOf("a-1.dist-info/RECORD", []byte("a/b.so,,\n\"")))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, it := range visit(data, &budget{allowed: 1 << 24}) {
			if (it.File == nil) == (it.Err == nil) || strings.Contains(fmt.Sprint(it.Err), "runtime error") {
				t.Fatalf("%+v", it)
			}
		}
	})
}
