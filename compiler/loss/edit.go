package loss

import (
	"slices"
	"strings"

	"archc/internal/fatbin"
	"archc/internal/list"
)

// Without returns the module's text with each loss made loud, and marked so that its images say what they lack.
//
// A kernel is left out, so that launching it gives an error and the program can go on. Where other code may name it,
// its absence would stop the assembler or the link, so it traps at once instead: if it is a device function, in
// relocatable code, and with debugging information.
func (m *Module) Without(losses []Loss, isRelocatable bool) string {
	lost := Names(losses)
	var edited strings.Builder
	from := 0 // where the text starts that is still to be copied
	for _, f := range m.functions {
		switch {
		case !slices.Contains(lost, f.name):
		case f.isKernel && !isRelocatable && !m.hasDebugInfo && !m.refersTo(f):
			edited.WriteString(m.text[from:f.start])
			from = f.end
		default:
			edited.WriteString(m.text[from:f.bodyStart] + "\n\ttrap;")
			from = f.bodyStart
		}
	}
	return withMarks(edited.String()+m.text[from:], fatbin.LeftOut, lost)
}

// Marked returns the module's text with its code as it is, and with a mark for each loss.
func (m *Module) Marked(losses []Loss) string {
	return withMarks(m.text, fatbin.Hollowed, Names(losses))
}

func withMarks(ptx string, mark fatbin.Mark, names []string) string {
	marks := list.Map(names, func(name string) string { return ".weak .global .u8 " + mark.For(name) + ";\n" })
	return ptx + "\n" + strings.Join(marks, "")
}

// refersTo reports whether the module names a function outside its definition.
func (m *Module) refersTo(f *function) bool {
	if m.mentions == nil {
		m.mentions = map[string]int{}
		s := &scanner{text: m.text}
		for token := s.next(); token != ""; token = s.next() {
			if m.byName[token] != nil {
				m.mentions[token]++
			}
		}
	}
	return m.mentions[f.name] > 1
}
