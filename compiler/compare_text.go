package compiler

import (
	"bytes"
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"archc/archdb"
	"archc/compiler/pipeline"
	"archc/internal/files"
)

// ownTexts tells whether a source's own text, which is all but the headers of CUDA and PyTorch, is the same for two
// architectures once it is preprocessed.
type ownTexts struct {
	trial
	source string
	atHand map[archdb.Arch]pipeline.DeviceFiles

	mu       sync.Mutex
	digests  map[archdb.Arch]digests
	isVendor func(header string) bool
	isOwn    map[string]bool // by header
	toolkit  string          // the real folder of cuda_runtime.h
}

// digests are zero for a source that cannot be preprocessed.
type digests struct{ own, whole [sha256.Size]byte }

func newOwnTexts(t trial, source string, atHand map[archdb.Arch]pipeline.DeviceFiles) *ownTexts {
	return &ownTexts{
		trial: t, source: source, atHand: atHand,
		digests: map[archdb.Arch]digests{}, isVendor: pipeline.VendorTest(), isOwn: map[string]bool{},
	}
}

func (o *ownTexts) areAlike(ctx context.Context, a, b archdb.Arch) bool {
	return o.of(ctx, a).own == o.of(ctx, b).own
}

// of may be called for several architectures at once.
func (o *ownTexts) of(ctx context.Context, a archdb.Arch) digests {
	o.mu.Lock()
	known, isKnown := o.digests[a]
	o.mu.Unlock()
	if isKnown {
		return known
	}
	path := o.atHand[a].Preprocessed
	if path == "" {
		path = o.preprocess(ctx, o.source, a)
	}
	preprocessed, err := os.ReadFile(path)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.digests[a] = (digests{}); err == nil {
		o.digests[a] = digests{o.digestOwn(preprocessed), sha256.Sum256(preprocessed)}
	}
	return o.digests[a]
}

func (o *ownTexts) digestOwn(preprocessed []byte) [sha256.Size]byte {
	digest, isOwn := sha256.New(), true
	for line := range bytes.Lines(preprocessed) {
		if header, isMarker := pipeline.MarkedFile(line); isMarker {
			isOwn = o.isOwnFile(header)
		} else if isOwn {
			digest.Write(bytes.TrimSpace(line))
		}
	}
	return [sha256.Size]byte(digest.Sum(nil))
}

func (o *ownTexts) isOwnFile(path string) bool {
	if isOwn, isKnown := o.isOwn[path]; isKnown {
		return isOwn
	}
	real := files.Real(path)
	if o.toolkit == "" && filepath.Base(path) == "cuda_runtime.h" { // nvcc includes it before all else
		o.toolkit = filepath.Dir(real)
	}
	isToolkits := o.toolkit != "" && strings.HasPrefix(real, o.toolkit+"/")
	o.isOwn[path] = !isToolkits && !o.isVendor(path)
	return o.isOwn[path]
}
