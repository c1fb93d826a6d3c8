package scan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"archc/internal/files"
	"archc/internal/list"
)

// opener opens a file of a saved image by its name there.
type opener func(name string) (*io.SectionReader, func(), error)

// image is a list of layers, lowest first, as docker save's manifest.json has it.
type image struct {
	RepoTags []string
	Config   string
	Layers   []string

	ociConfig string // in the place of Config, which also says that the image is docker save's own
}

const (
	maxManifest = 16 << 20
	blobFolder  = "blobs"
)

func readJSON[T any](open opener, name string) (value T, err error) {
	r, closeFile, err := open(name)
	if err != nil {
		return value, err
	}
	defer closeFile()
	return value, json.NewDecoder(io.LimitReader(r, maxManifest)).Decode(&value)
}

func blobName(d v1.Descriptor) string { return path.Join(blobFolder, d.Digest.Algorithm, d.Digest.Hex) }

// listImages reads an OCI layout or docker save's own. It returns nothing for any other archive.
func listImages(open opener) (images []image, isImage bool) {
	_, err := readJSON[json.RawMessage](open, "oci-layout")
	isOCI := err == nil
	if isOCI {
		images = ociImages(open, "index.json", "", map[string]bool{})
	}
	if len(images) == 0 {
		images, _ = readJSON[[]image](open, "manifest.json")
		images = list.Filter(images, open.isReal)
	}
	return images, isOCI || len(images) > 0
}

// isReal tells an image from what else a manifest.json may list: a neural network has layers too.
func (open opener) isReal(img image) bool {
	if strings.HasSuffix(img.Config, ".json") || strings.HasPrefix(img.Config, blobFolder+"/") {
		return len(img.Layers) > 0
	}
	return slices.ContainsFunc(img.Layers, open.isLayer)
}

func (open opener) isLayer(name string) bool {
	r, closeFile, err := open(name)
	if err != nil {
		return false
	}
	defer closeFile()
	k := kindOf(r)
	return k == tarFile || k.isCompression()
}

func (open opener) has(name string) bool {
	_, closeFile, err := open(name)
	if err == nil {
		closeFile()
	}
	return err == nil
}

// saved leaves out the images that have no layer of their own here, if another is whole. containerd saves the manifest
// of every platform, and the layers of only the platforms that were pulled.
func saved(images []image, open opener) []image {
	var shared []string
	for _, img := range images {
		if list.Every(img.Layers, open.has) {
			shared = append(shared, img.Layers...)
		}
	}
	isOwn := func(layer string) bool { return open.has(layer) && !slices.Contains(shared, layer) }
	return list.Filter(images, func(img image) bool {
		return len(shared) == 0 || img.Config != "" ||
			list.Every(img.Layers, open.has) || slices.ContainsFunc(img.Layers, isOwn)
	})
}

// ociImages follows an index. An index lists every platform, and the archive holds only those that were pulled.
func ociImages(open opener, index, label string, seen map[string]bool) []image {
	manifests, _ := readJSON[v1.IndexManifest](open, index)
	var images []image
	for _, d := range manifests.Manifests {
		if seen[blobName(d)] {
			continue
		}
		seen[blobName(d)] = true
		notes := d.Annotations
		name := cmp.Or(notes["io.containerd.image.name"], notes["org.opencontainers.image.ref.name"], label)
		if d.Platform != nil {
			name = strings.TrimSpace(name + " " + d.Platform.Architecture)
		}
		images = append(images, ociImages(open, blobName(d), name, seen)...)
		manifest, _ := readJSON[v1.Manifest](open, blobName(d))
		found := image{RepoTags: []string{name}, ociConfig: blobName(manifest.Config)}
		for _, layer := range manifest.Layers {
			if !strings.HasSuffix(string(layer.MediaType), "json") { // an attestation
				found.Layers = append(found.Layers, blobName(layer))
			}
		}
		if len(found.Layers) > 0 {
			images = append(images, found)
		}
	}
	return images
}

// readImageFolder is readImages for a folder.
func (s *Scanner) readImageFolder(dir string) map[string]bool {
	if !files.Exists(filepath.Join(dir, "oci-layout")) && !files.Exists(filepath.Join(dir, "manifest.json")) {
		return nil
	}
	return s.readImages(place{at: onDisk(dir)}, func(name string) (*io.SectionReader, func(), error) {
		return files.OpenRegular(filepath.Join(dir, cleanName(name)))
	})
}

// readImages visits what containers started from the images would see. It returns the names of the files and folders
// that they take up, since there may be others beside them.
func (s *Scanner) readImages(p place, open opener) (taken map[string]bool) {
	listed, isImage := listImages(open)
	if !isImage {
		return nil
	}
	if len(listed) == 0 {
		s.fail(p.at, errors.New("the image's index names no manifest that it holds"))
	}
	images := saved(listed, open)
	s.Unsaved.Add(int64(len(listed) - len(images)))
	taken = map[string]bool{blobFolder: open.has("oci-layout")}
	for i, img := range images {
		root := p
		if len(images) > 1 {
			root.at = p.at.Inside(cmp.Or(list.FirstOr(img.RepoTags, ""), fmt.Sprint("image ", i+1)))
		}
		above := overlay{paths: map[string]bool{}, contents: map[string]bool{}}
		found := Image{Location: root.at}
		found.readSettings(open, cmp.Or(img.Config, img.ociConfig))
		for n, name := range slices.Backward(img.Layers) {
			taken[cleanName(name)] = true
			shown, err := s.readLayer(root, open, name, above)
			found.noteCompat(shown)
			if err != nil {
				s.fail(root.at, fmt.Errorf("layer %d cannot be read whole: %w", n+1, err))
			}
		}
		s.mu.Lock()
		s.Images = append(s.Images, found)
		s.mu.Unlock()
	}
	return taken
}

// readLayer visits and lists what the layers above leave of a layer. go-containerregistry's own flattening gives a
// stream, from which every binary would have to be copied; a layer that is indexed is read in place.
func (s *Scanner) readLayer(root place, open opener, name string, above overlay) (shown []*tarEntry, err error) {
	r, closeFile, err := open(name)
	if err != nil {
		return nil, err
	}
	defer closeFile()
	if root.budget == nil { // in a folder, each layer is a file on disk
		root.budget = newBudget(r.Size())
	}
	var damage error
	if k := kindOf(r); k.isCompression() {
		stream, err := decompress(k, r)
		if err != nil {
			return nil, err
		}
		defer func() { _ = stream.Close() }()
		var data spool
		defer data.Close()
		if damage = data.fill(root.budget, stream, -1); isLimit(damage) {
			return nil, damage
		}
		r = data.Reader()
	}
	if r.Size() == 0 {
		return nil, damage
	}
	index, err := indexTar(r, root.budget)
	shown = above.apply(index.entries)
	s.readEntries(root, shown)
	if errors.Is(err, errNoEnd) { // some builders leave it off, and a manifest's layer has a length of its own
		err = nil
	}
	return shown, cmp.Or(damage, err)
}
