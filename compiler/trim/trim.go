// Package trim lessens the work of nvcc's front ends, cicc and cudafe++. It trims what a source cannot reach from
// the headers that it includes, and judges the result against a witness if there is one. All of it is pure; the
// pipeline runs the compiles.
package trim

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// poison is in every emptied body, and so in the PTX of any architecture that would have run one.
const (
	poison    = "archc_emptied_this"
	emptyBody = `{__asm__("` + poison + `");for(;;);}`
)

// Shape is what there is to know of an architecture's source when it has been trimmed.
type Shape struct {
	Before, After int    // bytes
	Branches      Digest // of the code whose `__CUDA_ARCH__` branches a witness has to cover
}

// Trim returns a preprocessed device source without the libraries' declarations that the rest of it cannot reach
// by name, and without the bodies of their host functions. What stays keeps its file, line and column. An error
// says why the source cannot be read. The headers that isVendors accepts are treated like the toolkit's own.
func Trim(text []byte, isVendors func(header string) bool) ([]byte, Shape, error) {
	s, err := lex(text, isVendors)
	if err != nil {
		return nil, Shape{}, err
	}
	dropped, emptied := decide(s, witnessed)
	trimmed := s.without(dropped, emptied)
	return trimmed, Shape{Before: len(text), After: len(trimmed), Branches: s.branches()}, nil
}

// TrimForHost trims a preprocessed host source, for a compile that has no witness. It empties no body, and keeps all
// that may be emitted unused.
func TrimForHost(text []byte, isVendors func(header string) bool) ([]byte, error) {
	return trimAlone(text, isVendors, forHost)
}

// TrimForDevice is TrimForHost for a device source. It also empties those of the known libraries' host functions that
// cannot lead to a kernel, so its PTX is only good if CallsEmptied says no.
func TrimForDevice(text []byte, isVendors func(header string) bool) ([]byte, error) {
	return trimAlone(text, isVendors, forDevice)
}

func trimAlone(text []byte, isVendors func(header string) bool, l level) ([]byte, error) {
	s, err := lex(text, isVendors)
	if err != nil {
		return nil, err
	}
	return s.without(decide(s, l)), nil
}

// CallsEmptied reports whether the PTX of a trimmed source would run a body that was emptied.
func CallsEmptied(ptx []byte) bool { return bytes.Contains(ptx, []byte(poison)) }

// place is where a line of a preprocessed source came from.
type place struct {
	file   *file
	line   int
	system bool
}

// writer copies tokens to their places. It writes its own line markers, so that what it leaves out takes no room.
type writer struct {
	*source
	out               []byte
	in, now           place // of the byte at offset, and of the output's last line
	offset, lineStart int
	column            int // of the output
}

// without writes the source less some declarations and bodies.
func (s *source) without(dropped, emptied []span) []byte {
	cuts := slices.SortedFunc(slices.Values(slices.Concat(dropped, emptied)), func(a, b span) int { return cmp.Compare(a.from, b.from) })
	isBody := map[span]bool{}
	for _, body := range emptied {
		isBody[body] = true
	}
	w := &writer{source: s, out: make([]byte, 0, len(s.text)/4)}
	directives := s.directives
	if len(directives) > 0 && directives[0].kind == marker { // the first names the source
		w.out, w.now = append(append(w.out, s.text[directives[0].start:directives[0].end]...), '\n'), place{directives[0].file, directives[0].line, false}
	}
	// upTo passes the directives before a token; those that are attached to it go if it does.
	upTo := func(token int, stays bool) {
		for ; len(directives) > 0 && directives[0].next <= token; directives = directives[1:] {
			if d := directives[0]; d.kind == marker {
				w.in, w.offset = place{d.file, d.line - 1, d.system}, int(d.end)
			} else if stays || d.kind != attached {
				w.directive(d)
			}
		}
	}
	for i := 0; i < len(s.tokens); {
		if len(cuts) == 0 || cuts[0].from > i {
			upTo(i, true)
			w.put(int(s.tokens[i].start), s.text[s.tokens[i].start:s.tokens[i].end], i > 0 && s.tokens[i-1].end < s.tokens[i].start)
			i++
			continue
		}
		if isBody[cuts[0]] {
			upTo(i, true)
			w.put(int(s.tokens[i].start), []byte(emptyBody), false)
		}
		i, cuts = cuts[0].to, cuts[1:]
		upTo(i-1, false)
	}
	upTo(len(s.tokens), true)
	return append(w.out, '\n')
}

func (w *writer) directive(d directive) {
	if w.column > 0 {
		w.newLine()
	}
	w.put(int(d.start), w.text[d.start:d.end], false)
	w.newLine()
}

func (w *writer) newLine() {
	w.out, w.column = append(w.out, '\n'), 0
	w.now.line++
}

// put writes text at the line and column of an offset, or as near as what came before on that line allows.
func (w *writer) put(offset int, text []byte, apart bool) {
	const mostBlankLines = 8
	if gap := w.text[w.offset:offset]; bytes.IndexByte(gap, '\n') >= 0 {
		w.in.line, w.lineStart = w.in.line+bytes.Count(gap, []byte{'\n'}), w.offset+bytes.LastIndexByte(gap, '\n')+1
	}
	column := offset - w.lineStart
	if ahead := w.in.line - w.now.line; w.in.file != nil && (w.in.file != w.now.file || w.in.system != w.now.system || ahead < 0 || ahead > mostBlankLines) {
		w.mark()
	}
	for w.now.line < w.in.line {
		w.newLine()
	}
	if apart && w.column > 0 {
		column = max(column, w.column+1)
	}
	for ; w.column < column; w.column++ {
		w.out = append(w.out, ' ')
	}
	w.out, w.column, w.offset = append(w.out, text...), w.column+len(text), offset
	if lines := bytes.Count(text, []byte{'\n'}); lines > 0 { // a raw string
		w.now.line, w.column = w.now.line+lines, len(text)-1-bytes.LastIndexByte(text, '\n')
	}
}

func (w *writer) mark() {
	if w.column > 0 {
		w.newLine()
	}
	w.out = append(strconv.AppendInt(append(w.out, "# "...), int64(w.in.line), 10), ` "`...)
	w.out = append(append(w.out, w.in.file.name...), '"')
	if w.in.system {
		w.out = append(w.out, " 3"...)
	}
	w.out, w.now = append(w.out, '\n'), w.in
}
