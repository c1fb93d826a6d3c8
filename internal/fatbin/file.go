package fatbin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
)

// Format is what kind of file holds the device code.
type Format string

// The formats that Read knows.
const (
	ELF    Format = "elf"
	PE     Format = "pe"
	Fatbin Format = "fatbin"
	Cubin  Format = "cubin"
	PTX    Format = "ptx"
)

// HeadSize is how much of a file Sniff needs; PTX may start with a long comment.
const HeadSize = 8192

// Sniff tells a format by a file's first bytes, and returns "" for any other.
func Sniff(head []byte) Format {
	switch {
	case isCubin(head):
		return Cubin
	case bytes.HasPrefix(head, []byte(elfMagic)):
		return ELF
	case bytes.HasPrefix(head, []byte(containerMagic[:4])):
		return Fatbin
	case isPE(head):
		return PE
	}
	if _, _, ok := ptxHeader(head); ok && bytes.IndexByte(bytes.TrimRight(head, "\x00"), 0) < 0 {
		return PTX
	}
	return ""
}

// File is the device code of one file, and what its host code says that bears on it.
type File struct {
	Format     Format
	Host       archdb.CPU // empty for loose device code
	Linked     bool       // a library or program, not an object
	Soname     string
	Needs      []string // the libraries that it loads
	RunPath    []string // the folders in which it looks for those
	Containers []*Container
	LoadsCode  bool // its host code hands device code to the driver itself
	Compiles   Compiler
	Edits      []Edit // by archc, the oldest first
	// Appended is the offset of data that the loader passes over, such as an archive; zero if there is none.
	Appended int64
	// Damage says why Containers may not be all there is. A file with it is never free of device code.
	Damage error

	r                io.ReaderAt
	size             int64
	depth            Depth
	isDeviceLink     bool // it is the object that one writes
	constantSections []span
	constants        []byte // their contents, once they are needed
	readConstants    sync.Once
}

// ErrFormat says that a file is of no format that Read knows.
var ErrFormat = errors.New("not an object, library, program, fatbin, cubin or PTX file")

// ErrHostLTO is the Damage of an object whose contents wait for the host compiler's link-time optimiser.
var ErrHostLTO = errors.New("it was compiled with -flto, so its device code cannot be seen until it is linked")

// Depth is how hard Read looks.
type Depth int

// The depths.
const (
	Sections Depth = iota // the sections that nvcc writes
	Usual                 // and the other data, if those hold no code or the host code loads some itself
	Deep                  // and the other data in any case
)

// Read finds the device code in a file of any Format. The File reads from r for as long as it is used.
func Read(r io.ReaderAt, size int64, depth Depth) (*File, error) {
	head := make([]byte, min(size, HeadSize))
	if err := readFull(r, head, 0); err != nil {
		return nil, err
	}
	f := &File{Format: Sniff(head), r: r, size: size, depth: depth}
	var layout []section
	switch f.Format {
	case ELF:
		layout, f.Damage = guarded(func() ([]section, error) { return f.readELF(r, size) })
	case PE:
		layout, f.Damage = guarded(func() ([]section, error) { return f.readPE(r, size) })
	case Fatbin:
		layout = []section{{span: span{0, size}, role: finished}}
	case Cubin, PTX:
		if c, err := readBare(r, span{0, size}, head); err != nil {
			f.Damage = err
		} else {
			f.Containers = []*Container{c}
		}
	default:
		return nil, ErrFormat
	}
	f.readSections(r, size, layout)
	return f, nil
}

// role is what a section is for.
type role int

const (
	data        role = iota // anything; a program may embed a fatbin here and load it itself
	finished                // containers that are ready to load
	relocatable             // containers that need a device link
)

type section struct {
	span
	name   string
	role   role
	linked []int64 // the offsets of containers in it that a device link made
}

func (s section) holdsConstants() bool {
	return strings.HasPrefix(s.name, ".rodata") || s.name == ".rdata"
}

func (f *File) readSections(r io.ReaderAt, size int64, layout []section) {
	read := func(s section, find func(io.ReaderAt, span) ([]*Container, error)) {
		if s.offset < 0 || s.size < 0 || s.offset > size || s.size > size-s.offset {
			f.Damage = cmp.Or[error](f.Damage, &FormatError{s.offset, fmt.Sprintf("the file is cut short: section %q runs past its end", s.name)})
			return
		}
		containers, err := find(r, s.span)
		for _, c := range containers {
			c.Section, c.Relocatable, c.Embedded = s.name, s.role == relocatable, s.role == data
			c.DeviceLinked = slices.Contains(s.linked, c.Offset) || f.isDeviceLink && s.role == finished
		}
		f.Containers, f.Damage = append(f.Containers, containers...), cmp.Or(f.Damage, err)
	}
	// Sections of a sound file do not overlap; each byte is read once, whatever the table claims.
	slices.SortStableFunc(layout, func(a, b section) int { return cmp.Compare(a.offset, b.offset) })
	layout = slices.DeleteFunc(layout, func(s section) bool { return s.size == 0 })
	for i := 1; i < len(layout); i++ {
		if layout[i].offset < layout[i-1].end() {
			f.Damage, layout = cmp.Or[error](f.Damage, &FormatError{layout[i].offset, "two sections overlap"}), layout[:i]
		}
	}
	for _, s := range layout {
		if s.role != data {
			read(s, walk)
		} else if s.holdsConstants() && s.offset >= 0 && s.size > 0 && s.size <= size-s.offset {
			f.constantSections = append(f.constantSections, s.span)
		}
	}
	if f.depth == Deep || f.depth == Usual && (f.LoadsCode || !f.HoldsCode()) {
		finders := []finder{wholeContainers, bareCubins, barePTX}
		if !f.HoldsCode() && !f.Compiles.IsUsed() { // a library with kernels of its own may only have that option
			finders = append(finders, f.namesOfNVRTC())
		}
		embedded := func(r io.ReaderAt, s span) ([]*Container, error) { return search(r, s, finders...) }
		for _, s := range layout {
			if s.role == data {
				read(s, embedded)
			}
		}
	}
}

// Bytes returns the file itself, as Read got it.
func (f *File) Bytes() *io.SectionReader { return io.NewSectionReader(f.r, 0, f.size) }

// HoldsCode reports whether any container does.
func (f *File) HoldsCode() bool { return slices.ContainsFunc(f.Containers, (*Container).HoldsCode) }

// Codes lists the images of the containers that hold code.
func (f *File) Codes() []archdb.Code {
	var codes []archdb.Code
	for _, c := range f.Containers {
		if c.HoldsCode() {
			codes = append(codes, c.Codes()...)
		}
	}
	return archdb.SortedCodes(codes)
}
