package edit

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zip"
)

// Splice is new bytes in the place of as many old ones.
type Splice struct {
	At    int64
	Bytes []byte
}

// Splicer says what to change in an ELF file, if anything. The name is its path on disk, or inside its wheel.
type Splicer func(name string, file *io.SectionReader) ([]Splice, error)

// refusing returns a splicer that fails where s would change something.
func (s Splicer) refusing(refusal error) Splicer {
	return func(name string, file *io.SectionReader) ([]Splice, error) {
		splices, err := s(name, file)
		if len(splices) > 0 {
			return nil, refusal
		}
		return nil, err
	}
}

// Rewrite changes a few bytes of an ELF file, or of each ELF file in a wheel, as an edit in place does: by one rename,
// with all attributes kept, and with the records of pip and conda true. A plain file also keeps its time, so that
// nothing is built again for it. Another hard link to the file, such as a cache's, keeps the old bytes.
//
// Rewrite writes nothing where there is nothing to change, and passes over a file of another kind. Its error is a
// patch.Refusal if the file may not be changed, as one inside a cache.
func Rewrite(ctx context.Context, path string, splicer Splicer) (isChanged bool, err error) {
	var k disk
	place := k.placeOf(path)
	if s := k.stores.OfFile(place); s != nil {
		splicer = splicer.refusing(refuseStored(s))
	}
	d, err := newDraft(place, place)
	if err != nil {
		return false, err
	}
	defer d.discard()
	if isELF(d.source.bytes()) {
		d.keepsTime = true
		isChanged, err = spliceFile(path, d, splicer)
	} else if strings.HasSuffix(path, ".whl") {
		isChanged, err = spliceWheel(ctx, d, splicer)
	}
	if err != nil || !isChanged {
		return false, err
	}
	if err = d.finish(); err == nil {
		err = k.deliver(ctx, d.asEdit())
	}
	return err == nil, err
}

func isELF(r io.Reader) bool {
	head := make([]byte, len(elf.ELFMAG))
	_, err := io.ReadFull(r, head)
	return err == nil && string(head) == elf.ELFMAG
}

func spliceFile(name string, d *draft, splicer Splicer) (isChanged bool, err error) {
	splices, err := splicer(name, d.source.bytes())
	if err != nil || len(splices) == 0 {
		return false, err
	}
	if err := d.fill(d.source.file); err != nil {
		return false, err
	}
	return true, applySplices(d.file, d.source.info.Size(), splices)
}

func spliceWheel(ctx context.Context, d *draft, splicer Splicer) (isChanged bool, err error) {
	w, err := openWheel(ctx, d.source.bytes())
	if err != nil {
		return false, err
	}
	defer w.close()
	for _, zipped := range w.File {
		if err := spliceMember(w, zipped, splicer); err != nil {
			return false, err
		}
	}
	if len(w.replaced) == 0 {
		return false, nil
	}
	_, err = w.write(d)
	return true, err
}

func spliceMember(w *wheel, zipped *zip.File, splicer Splicer) error {
	head, err := zipped.Open()
	if err != nil {
		return damagedWheel(err)
	}
	defer func() { _ = head.Close() }()
	if !isELF(head) {
		return nil
	}
	return w.withUnpacked(zipped, func(file *os.File, size int64) error {
		splices, err := splicer(zipped.Name, io.NewSectionReader(file, 0, size))
		if err != nil || len(splices) == 0 {
			return err
		}
		if err := applySplices(file, size, splices); err != nil {
			return err
		}
		return w.replace(zipped, file)
	})
}

func applySplices(file io.WriterAt, size int64, splices []Splice) error {
	for _, s := range splices {
		if s.At < 0 || s.At > size-int64(len(s.Bytes)) {
			return fmt.Errorf("a change of %d bytes at %d lies outside a file of %d", len(s.Bytes), s.At, size)
		}
		if _, err := file.WriteAt(s.Bytes, s.At); err != nil {
			return err
		}
	}
	return nil
}
