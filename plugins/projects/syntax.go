package projects

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/rewrite"
	"archc/internal/list"
)

type syntaxName string

// oldest is the syntax of a variable that holds no list, but one architecture's number.
const oldest syntaxName = "oldest"

// syntax is a way to write a list of architectures.
type syntax struct {
	separators string // the first is the one to write
	// read gives the images that one item asks for; none if it is a word such as "all", which cannot be in a list.
	read func(item string) []archdb.Code
	// write gives the item for an image, or "" where the syntax has none.
	write func(archdb.Code) string
}

var syntaxes = map[syntaxName]syntax{
	"torch": {"; ", rewrite.TorchItem, func(c archdb.Code) string {
		if c.Kind == archdb.PTX {
			return c.Dotted() + string(c.Suffix) + "+PTX"
		}
		return c.Dotted() + string(c.Suffix)
	}},
	// One item for each image, which projects seldom write, so that the shim can tell archc's from theirs.
	"cmake": {";", readCMake, func(c archdb.Code) string {
		return c.Number() + map[archdb.Kind]string{archdb.SASS: "-real", archdb.PTX: "-virtual"}[c.Kind]
	}},
	"numbers": {";,", func(item string) []archdb.Code { return readNumber(item, archdb.SASS) }, func(c archdb.Code) string {
		if c.Kind == archdb.PTX {
			return ""
		}
		return c.Number()
	}},
	"gencodes": {";", func(item string) []archdb.Code {
		_, name, _ := strings.Cut(item, "code=")
		if code, ok := archdb.ParseCode(name); ok {
			return []archdb.Code{code}
		}
		return nil
	}, func(c archdb.Code) string { return "arch=" + c.As(archdb.PTX).String() + ",code=" + c.String() }},
}

func readNumber(number string, kinds ...archdb.Kind) []archdb.Code {
	arch, ok := archdb.ParseArch(number)
	var codes []archdb.Code
	for _, kind := range kinds {
		if ok {
			codes = append(codes, arch.As(kind))
		}
	}
	return codes
}

func readCMake(item string) []archdb.Code {
	switch number, form, _ := strings.Cut(item, "-"); form {
	case "real":
		return readNumber(number, archdb.SASS)
	case "virtual":
		return readNumber(number, archdb.PTX)
	default:
		return readNumber(number, archdb.SASS, archdb.PTX)
	}
}

func (s syntax) split(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(s.separators, r) })
}

// join writes a list, without the items that say nothing beside the others: 9.0 beside 9.0+PTX.
func (s syntax) join(items []string, codes []archdb.Code) string {
	items = append(items, list.Map(codes, s.write)...)
	needed := list.Filter(items, func(item string) bool { return item != "" && !slices.Contains(items, item+"+PTX") })
	return strings.Join(needed, s.separators[:1])
}

func (s syntax) readAll(value string) []archdb.Code {
	var codes []archdb.Code
	for _, item := range s.split(value) {
		codes = append(codes, s.read(item)...)
	}
	return archdb.SortedCodes(codes)
}
