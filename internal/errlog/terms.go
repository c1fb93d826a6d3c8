package errlog

import (
	"cmp"
	"fmt"
	"sync"

	"archc/archdb"
	"archc/internal/text"
)

var (
	// terms are the parts that several patterns share, by name.
	terms = sync.OnceValue(func() (byName map[string]string) {
		archdb.DecodeTable(tables, "terms.toml", &byName)
		return byName
	})
	termMark = text.Pattern(`%\{\w+\}`)
)

// withTerms writes out each %{name} in a pattern, and in the terms themselves.
func withTerms(source string) (written string, err error) {
	written = termMark().ReplaceAllStringFunc(source, func(mark string) string {
		term, isKnown := terms()[mark[2:len(mark)-1]]
		if !isKnown {
			err = fmt.Errorf("in the pattern %s, %s is not in terms.toml", source, mark)
		}
		term, inTerm := withTerms(term)
		err = cmp.Or(err, inTerm)
		return "(?:" + term + ")"
	})
	return written, err
}
