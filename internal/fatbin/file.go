package fatbin

import (
	"bytes"
	"cmp"
	"errors"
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
	RunPath    []string // the folders in which it looks for its Needs
	Containers []*Container
	LoadsCode  bool // its host code hands device code to the driver itself
	Compiles   Compiler
	Edits      []Edit // by archc, the oldest first
	HasAMDCode bool   // for ROCm's GPUs

	CallsCUDA   bool     // it is linked, and imports functions of the driver, the runtime or NVIDIA's libraries
	DriverCalls []string // the functions that it imports from libcuda
	Unlinked    []Module // objects in a linked file whose device link is not in it
	DeviceLinks []Module // objects outside the file whose device link is in it

	// Appended is the offset of data that the loader passes over, such as an archive; zero if there is none.
	Appended int64
	// Damage says why Containers may not be all there is. A file with it is never free of device code.
	Damage error

	r                io.ReaderAt
	size             int64
	depth            Depth
	constantSections []span
	constants        []byte // their contents, once they are needed
	readConstants    sync.Once
	runtime          archdb.CUDA
	findRuntime      sync.Once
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
	Whole                 // and the other data, since any host code may load kernels from there
)

// Read finds the device code in a file of any Format. The File reads from r for as long as it is used.
func Read(r io.ReaderAt, size int64, depth Depth) (*File, error) {
	head, err := span{0, min(size, HeadSize)}.read(r)
	if err != nil {
		return nil, err
	}
	f := &File{Format: Sniff(head), r: r, size: size, depth: depth}
	var layout []section
	switch f.Format {
	case ELF:
		layout, f.Damage = guarded(f.readELF)
	case PE:
		layout, f.Damage = guarded(f.readPE)
	case Fatbin:
		layout = []section{{span: span{0, size}, role: finished}}
	case Cubin, PTX:
		var c *Container
		if c, f.Damage = readBare(r, span{0, size}, head); c != nil {
			f.Containers = []*Container{c}
		}
	default:
		return nil, ErrFormat
	}
	f.readSections(layout)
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
	return strings.HasPrefix(s.name, ".rodata") || s.name == ".lrodata" || s.name == ".rdata"
}

// readSections reads the sections that nvcc writes, and then searches the others if the depth asks for that.
func (f *File) readSections(layout []section) {
	layout, overlap := inOrder(layout)
	f.Damage = cmp.Or(f.Damage, overlap)
	for _, s := range layout {
		switch {
		case s.role != data:
			f.readSection(s)
		case s.holdsConstants() && s.fitsIn(f.size):
			f.constantSections = append(f.constantSections, s.span)
		}
	}
	if f.depth == Sections {
		return
	}
	finders := []finder{wholeContainers, bareCubins, barePTX}
	if !f.HoldsCode() && !f.Compiles.IsUsed() { // a library with kernels of its own may have NVRTC only as an option
		finders = append(finders, f.namesOfNVRTC())
	}
	for _, s := range layout {
		if s.role == data {
			f.readSection(s, finders...)
		}
	}
}

// inOrder sorts the sections that hold anything, and ends the list at the first overlap, which a sound file never has.
// So each byte is read once, whatever the table claims.
func inOrder(layout []section) ([]section, error) {
	slices.SortStableFunc(layout, func(a, b section) int { return cmp.Compare(a.offset, b.offset) })
	layout = slices.DeleteFunc(layout, func(s section) bool { return s.size == 0 })
	for i := 1; i < len(layout); i++ {
		if layout[i].offset < layout[i-1].end() {
			return layout[:i], damageAt(layout[i].offset, "two sections overlap")
		}
	}
	return layout, nil
}

// readSection adds a section's containers to the file. Only a section of data needs finders.
func (f *File) readSection(s section, finders ...finder) {
	var containers []*Container
	var err error
	switch {
	case !s.fitsIn(f.size):
		err = damageAt(s.offset, "the file is cut short: section %q runs past its end", s.name)
	case s.role == data:
		containers, err = search(f.r, s.span, finders...)
	default:
		containers, err = walk(f.r, s.span)
	}
	allLinked := len(f.DeviceLinks) > 0 && !f.Linked && s.role == finished // the object that a device link writes
	for _, c := range containers {
		c.Section = s.name
		c.Relocatable = s.role == relocatable
		c.Embedded = s.role == data
		c.DeviceLinked = allLinked || slices.Contains(s.linked, c.Offset)
	}
	f.Containers = append(f.Containers, containers...)
	f.Damage = cmp.Or(f.Damage, err)
}

// Bytes returns the file itself, as Read got it.
func (f *File) Bytes() *io.SectionReader { return io.NewSectionReader(f.r, 0, f.size) }

// HoldsCode reports whether any of the file's containers holds code.
func (f *File) HoldsCode() bool { return slices.ContainsFunc(f.Containers, (*Container).HoldsCode) }

// Codes lists the images of the containers that hold code.
func (f *File) Codes() []archdb.Code { return CodesOf(f.Containers) }

// CodesOf lists the images of those of some containers that hold code.
func CodesOf(containers []*Container) []archdb.Code {
	var codes []archdb.Code
	for _, c := range containers {
		if c.HoldsCode() {
			codes = append(codes, c.Codes()...)
		}
	}
	return archdb.SortedCodes(codes)
}
