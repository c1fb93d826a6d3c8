package patch

import (
	"cmp"
	"embed"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/text"
)

//go:embed options.toml
var table embed.FS

// option is one of ptxas's that a file may ask for. options.toml explains the fields.
type option struct {
	Long, Short string
	HasValue    bool `toml:"has_value"`
	IsDropped   bool `toml:"is_dropped"`
	InObjects   bool `toml:"in_objects"`
}

var knownOptions = sync.OnceValue(func() []option {
	var file struct{ Options []option }
	archdb.DecodeTable(table, "options.toml", &file)
	return file.Options
})

var (
	safeValue   = text.Pattern(`^[A-Za-z0-9][\w,]*$`)
	gluedNumber = text.Pattern(`^(-[Om])(\d+)$`)
)

// optionsOf returns what to give ptxas for an image. isObject says that a device link takes the result.
func optionsOf(img *fatbin.Image, isObject bool) ([]string, error) {
	if img.Kind != archdb.PTX {
		return nil, nil
	}
	stored, err := img.Options()
	if err != nil {
		return nil, err
	}
	return parseOptions(stored, isObject)
}

// parseOptions returns stored options in their long form, each as one word.
func parseOptions(stored string, isObject bool) (args []string, err error) {
	for words := strings.Fields(stored); len(words) > 0; words = words[1:] {
		word := words[0]
		name, value, hasValue := strings.Cut(gluedNumber().ReplaceAllString(word, "$1=$2"), "=")
		o, isKnown := list.Find(knownOptions(), func(o option) bool {
			return name == "--"+o.Long || name == "-"+cmp.Or(o.Short, o.Long)
		})
		if o.HasValue && !hasValue && len(words) > 1 {
			words = words[1:]
			value, hasValue = words[0], true
		}
		isMisplaced := o.InObjects && !isObject
		switch {
		case !isKnown, isMisplaced, hasValue != o.HasValue, hasValue && !safeValue().MatchString(value):
			return nil, Refuse(UnknownOption,
				"its PTX asks for the ptxas option %.60q, which archc does not know to be safe", word)
		case o.IsDropped:
		case hasValue:
			args = append(args, "--"+o.Long+"="+value)
		default:
			args = append(args, "--"+o.Long)
		}
	}
	return args, nil
}
