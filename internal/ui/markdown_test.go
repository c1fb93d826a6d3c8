package ui

import (
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	var got strings.Builder
	m := Markdown{&got}
	m.Table([][]string{{"a", Code("")}, {Code("b|\nc"), Code("`d")}})
	m.Block(func(p Printer) { p.Line("```") })
	m.Block(func(Printer) {})
	const want = "| a |  |\n|---|---|\n| `b\\|\\x0ac` | `` `d `` |\n\n````text\n```\n````\n\n"
	if got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}
