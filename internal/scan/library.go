package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"archc/archdb"
	"archc/internal/fatbin"
)

// readLibrary visits the members of a static library. A library that picks among its containers at run time is a
// single item, as no member has to run everywhere.
func (s *Scanner) readLibrary(p place, r *io.SectionReader) error {
	var whole *fatbin.File
	if archdb.FindLibrary(baseName(p.at)).Chooses {
		whole = &fatbin.File{Format: fatbin.ELF}
		defer func() { s.Visit(Item{Location: p.at, File: whole}) }()
	}
	for m, err := range fatbin.Members(r, r.Size()) {
		if err := cmp.Or(err, p.budget.take(1, 0)); err != nil {
			return err
		}
		member := p.inside(m.Name)
		switch {
		case s.ignores(member.at):
		case m.Data == nil && p.disk == "":
			// Its members are files beside it in the same archive, where they are read in their own right.
		case m.Data == nil:
			s.readThinMember(member, m, p.disk)
		case whole == nil:
			s.read(member, m.Data)
		default:
			s.mergeMember(whole, m)
		}
	}
	return nil
}

// mergeMember adds a member's containers to the file that stands for its whole library.
func (s *Scanner) mergeMember(whole *fatbin.File, m fatbin.Member) {
	f, err := fatbin.Read(m.Data, m.Data.Size(), fatbin.Whole)
	if err != nil { // it is no object
		return
	}
	whole.Host = f.Host
	whole.Containers = append(whole.Containers, f.Containers...)
	if f.Damage != nil {
		whole.Damage = fmt.Errorf("%s: %w", m.Name, f.Damage)
	}
}

// readThinMember reads only objects, so that a thin library that names itself comes to an end.
func (s *Scanner) readThinMember(p place, m fatbin.Member, library string) {
	r, closeFile, err := m.Open(library)
	if err != nil {
		s.fail(p.at, err)
		return
	}
	defer closeFile()
	f, err := fatbin.Read(r, r.Size(), fatbin.Whole)
	if errors.Is(err, fatbin.ErrFormat) {
		err = errors.New("this member of a thin library is not an object")
	}
	s.Visit(Item{Location: p.at, File: f, Err: err})
}
