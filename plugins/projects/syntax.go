package projects

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/rewrite"
	"archc/internal/list"
)

// syntax is a way to write a list of architectures.
type syntax struct {
	separators string // the first is the one to write
	// read gives the images that one item asks for; none if it is a word such as "all", which cannot be in a list.
	read func(item string) []archdb.Code
	// write gives the item for an image, or "" where the syntax has none.
	write func(archdb.Code) string
}

// syntaxes are by their names in projects.toml. There is also "oldest", for a variable that holds no list, but the
// number of one architecture.
var syntaxes = map[string]syntax{
	"torch":    {separators: "; ", read: rewrite.ParseTorchItem, write: writeTorch}, // 8.0;9.0+PTX
	"cmake":    {separators: ";", read: readCMake, write: writeCMake},               // 80-real;90-virtual
	"numbers":  {separators: ";,", read: readNumber, write: writeNumber},            // 80;90
	"gencodes": {separators: ";", read: readGencode, write: writeGencode},           // arch=compute_80,code=sm_80
}

func writeTorch(c archdb.Code) string {
	item := c.Dotted() + string(c.Suffix)
	if c.Kind == archdb.PTX {
		return item + "+PTX"
	}
	return item
}

func readCMake(item string) []archdb.Code {
	number, form, _ := strings.Cut(item, "-")
	switch arch, isArch := archdb.ParseArch(number); {
	case !isArch:
		return nil
	case form == "real":
		return []archdb.Code{arch.As(archdb.SASS)}
	case form == "virtual":
		return []archdb.Code{arch.As(archdb.PTX)}
	default:
		return []archdb.Code{arch.As(archdb.SASS), arch.As(archdb.PTX)}
	}
}

// writeCMake gives each image an item of its own. Projects seldom do, so the shim can tell archc's items from theirs.
func writeCMake(c archdb.Code) string {
	if c.Kind == archdb.PTX {
		return c.Number() + "-virtual"
	}
	return c.Number() + "-real"
}

func readNumber(item string) []archdb.Code {
	if arch, isArch := archdb.ParseArch(item); isArch {
		return []archdb.Code{arch.As(archdb.SASS)}
	}
	return nil
}

func writeNumber(c archdb.Code) string {
	if c.Kind == archdb.PTX {
		return ""
	}
	return c.Number()
}

func readGencode(item string) []archdb.Code {
	_, name, _ := strings.Cut(item, "code=")
	if code, isCode := archdb.ParseCode(name); isCode {
		return []archdb.Code{code}
	}
	return nil
}

func writeGencode(c archdb.Code) string {
	return "arch=" + c.As(archdb.PTX).String() + ",code=" + c.String()
}

func (s syntax) split(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(s.separators, r) })
}

// join writes a list of some items and some further images. It leaves out an item that says nothing beside the
// others: 9.0 beside 9.0+PTX.
func (s syntax) join(items []string, codes ...archdb.Code) string {
	items = slices.Concat(items, list.Map(codes, s.write))
	needed := list.Filter(items, func(item string) bool { return item != "" && !slices.Contains(items, item+"+PTX") })
	return strings.Join(needed, s.separators[:1])
}

// readAll returns the images that a whole list asks for.
func (s syntax) readAll(value string) []archdb.Code {
	return archdb.SortedCodes(slices.Concat(list.Map(s.split(value), s.read)...))
}
