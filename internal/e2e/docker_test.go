package e2e

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// dockerImage builds an image from the entries of each layer.
func (s *sandbox) dockerImage(layers ...string) v1.Image {
	img := empty.Image
	for _, entries := range layers {
		img = must(mutate.AppendLayers(img, s.dockerLayer(entries)))
	}
	return img
}

// dockerLayer builds a layer from entries: "path=file" copies a file of the sandbox, "path>other" is a hard link, and
// a bare path is empty.
func (s *sandbox) dockerLayer(entries string) v1.Layer {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for entry := range strings.FieldsSeq(entries) {
		header := tar.Header{Name: entry, Mode: 0o644}
		var content string
		if path, file, isCopy := strings.Cut(entry, "="); isCopy {
			content = s.read(file)
			header = tar.Header{Name: path, Mode: 0o644, Size: int64(len(content))}
		} else if path, other, isLink := strings.Cut(entry, ">"); isLink {
			header = tar.Header{Name: path, Mode: 0o644, Linkname: other, Typeflag: tar.TypeLink}
		}
		must(0, w.WriteHeader(&header))
		must(io.WriteString(w, content))
	}
	must(0, w.Close())
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data.Bytes())), nil }
	return must(tarball.LayerFromOpener(open))
}

func (s *sandbox) dockerSave(file string, img v1.Image) {
	must(0, tarball.WriteToFile(s.path(file), must(name.NewTag("ops:1")), img))
}

func TestDockerImagesAreReadAsTheyWouldRun(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "DEV_TOOLS")
	s.run(`nvcc -c $TESTDATA/sources/k.cu -arch=sm_75 -o good
		nvcc -c $TESTDATA/sources/k.cu -arch=sm_80 -o bad; python -m zipfile -c egg bad`)
	img := s.dockerImage(
		`replaced.so=bad deleted.so=bad gone/in/x.so=bad opaque/old.so=bad now-a-file/x.so=bad
			first.so=bad survivor.so>first.so ops.egg=egg`,
		"replaced.so=good .wh.deleted.so .wh.gone opaque/new.so=good opaque/.wh..wh..opq now-a-file .wh.first.so",
		"./gone/back.so=good",
	)
	s.dockerSave("docker.tar", img)
	must(0, must(layout.Write(s.path("oci"), empty.Index)).AppendImage(img))
	s.run("gzip -k docker.tar; tar -C oci -cf oci.tar .")
	for _, saved := range []string{"docker.tar", "docker.tar.gz", "oci", "oci.tar"} {
		rows, _ := s.verdicts("--target t4 " + saved)
		const want = "[!gone/back.so native !opaque/new.so native !ops.egg!bad fail:no-image " +
			"!replaced.so native !survivor.so fail:no-image]"
		if got := strings.ReplaceAll(fmt.Sprint(rows), saved+"!", "!"); got != want {
			t.Errorf("%s: got %s", saved, got)
		}
	}
	s.run("rm oci/blobs/sha256/" + must(must(img.Layers())[0].Digest()).Hex)
	if rows, status := s.verdicts("--target t4 oci"); status != 1 || rows[0] != "oci unknown:unreadable" {
		t.Errorf("with a layer missing: %v", rows)
	}
}
