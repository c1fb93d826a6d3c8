package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"archc/internal/text"
)

// Schema is the version of every JSON answer. Keys are added to it, and never renamed or removed.
const Schema = 1

// JSON writes a value, with everything that a terminal could act on escaped.
func JSON[T any](w io.Writer, value T) error {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var safe strings.Builder
	for _, r := range b.String() {
		if r >= 0x7f && text.Printable(string(r)) != string(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}
