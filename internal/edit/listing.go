package edit

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"

	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/python"
)

// installer reads and writes one kind of listing. A listing is a file in which an installer keeps the digests of a
// package's files. Its paths start from the folder above its own.
type installer struct {
	find   func(dir string) []string
	listed func(listing []byte) []string
	relist func(listing []byte, name string, sha256 []byte, size int64) []byte
}

// installers has conda last, as it also lists a Python package's RECORD.
var installers = []*installer{
	{find: python.Records, listed: python.Listed, relist: python.Relist},
	{find: conda.Listings, listed: conda.Listed, relist: conda.Relist},
}

// digest is what a listing says of a file's contents.
type digest struct {
	sum  [sha256.Size]byte
	size int64
}

func digestOf(r io.ReaderAt) (digest, error) {
	h := sha256.New()
	size, err := io.Copy(h, io.NewSectionReader(r, 0, math.MaxInt64))
	return newDigest(h, size), err
}

func newDigest(h hash.Hash, size int64) digest { return digest{[sha256.Size]byte(h.Sum(nil)), size} }

// mention is a line of a listing.
type mention struct {
	*installer
	listing string
	name    string // as the line has it
	of      string // the file that it was looked up for
}

func (m mention) path() string { return filepath.Join(filepath.Dir(filepath.Dir(m.listing)), m.name) }

// listings finds what mentions a file, and reads each listing once for that.
type listings struct {
	seen     map[string]bool      // folders and listings
	mentions map[string][]mention // by the last name of each file and link that they lead to
}

// mentionsOf returns the lines that name a file, or a link to it, which may be another package's.
func (l *listings) mentionsOf(place string) (found []mention) {
	for _, dir := range files.Upward(filepath.Dir(place)) {
		l.search(dir)
	}
	for _, m := range l.mentions[filepath.Base(place)] {
		if m.of = place; slices.Contains(chainOf(m.path()), place) {
			found = append(found, m)
		}
	}
	return found
}

// visit notes a path as seen, and reports whether this is the first time.
func (l *listings) visit(path string) bool {
	if l.seen == nil {
		l.seen = map[string]bool{}
		l.mentions = map[string][]mention{}
	}
	isFirst := !l.seen[path]
	l.seen[path] = true
	return isFirst
}

// search reads the listings whose paths start from a folder.
func (l *listings) search(dir string) {
	if !l.visit(dir) {
		return
	}
	for _, by := range installers {
		for _, listing := range list.Filter(by.find(dir), l.visit) {
			content, _ := files.ReadRegular(listing, python.MaxMetadata) // what cannot be read mentions nothing
			for _, name := range slices.DeleteFunc(by.listed(content), python.IsSource) {
				l.add(mention{installer: by, listing: listing, name: name})
			}
		}
	}
}

func (l *listings) add(m mention) {
	chain := []string{m.path()}
	if files.IsLink(m.path()) {
		chain = chainOf(m.path())
	}
	for _, name := range list.Distinct(list.Map(chain, filepath.Base)) {
		l.mentions[name] = append(l.mentions[name], m)
	}
}

// affectedBy returns the lines that change with a file: its own, and those of the listings that have them.
func (l *listings) affectedBy(place string) []mention {
	all := l.mentionsOf(place)
	for _, listing := range listingsOf(all) {
		all = append(all, l.mentionsOf(listing)...)
	}
	return all
}

func listingsOf(mentions []mention) []string {
	return list.Distinct(list.Map(mentions, func(m mention) string { return m.listing }))
}

// relist drafts the listings that change when a file gets a digest. The caller has locked them, and discards the
// drafts.
func relist(mentions []mention, place string, sum digest) (drafts []*draft, err error) {
	digests := map[string]digest{place: sum}
	for _, by := range installers {
		own := list.Filter(mentions, func(m mention) bool {
			_, isKnown := digests[m.of]
			return m.installer == by && isKnown
		})
		for _, lines := range list.Groups(own, func(m mention) string { return m.listing }) {
			d, err := draftListing(lines, digests)
			if err != nil {
				return drafts, err
			}
			if d != nil {
				drafts = append(drafts, d)
			}
		}
	}
	return drafts, nil
}

// draftListing gives some lines of one listing their files' digests, and adds the listing's own new digest to those.
// The draft is nil if the listing is gone, or true already.
func draftListing(lines []mention, digests map[string]digest) (*draft, error) {
	path := lines[0].listing
	old, err := files.ReadRegular(path, python.MaxMetadata)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	updated := old
	for _, m := range lines {
		of := digests[m.of]
		updated = m.relist(updated, m.name, of.sum[:], of.size)
	}
	digests[path] = digest{sha256.Sum256(updated), int64(len(updated))}
	if bytes.Equal(updated, old) {
		return nil, nil
	}
	d, err := newDraft(path, path)
	if err != nil {
		return nil, err
	}
	if err := d.finishWith(bytes.NewReader(updated)); err != nil {
		d.discard()
		return nil, fmt.Errorf("its package's list of files, %s, cannot be brought up to date: %w", path, err)
	}
	return d, nil
}
