package patch

import (
	"cmp"
	"slices"
	"strings"

	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// option is one of ptxas's that a file may ask for. The file is not trusted, so none here names a file or chooses kernels.
type option struct {
	long, short string
	hasValue    bool
	isDropped   bool // it changes no code, and might fail the repair or take more than its share of CPUs
}

var knownOptions = []option{
	{long: "Ofast-compile", short: "Ofc", hasValue: true},
	{long: "allow-expensive-optimizations", hasValue: true},
	{long: "def-load-cache", short: "dlcm", hasValue: true},
	{long: "def-store-cache", short: "dscm", hasValue: true},
	{long: "device-function-maxrregcount", short: "func-maxrregcount", hasValue: true},
	{long: "device-stack-protector", hasValue: true},
	{long: "fmad", hasValue: true},
	{long: "force-load-cache", short: "flcm", hasValue: true},
	{long: "force-store-cache", short: "fscm", hasValue: true},
	{long: "maxntid", hasValue: true},
	{long: "maxrregcount", hasValue: true},
	{long: "minnctapersm", hasValue: true},
	{long: "opt-level", short: "O", hasValue: true},
	{long: "position-independent-code", short: "pic", hasValue: true},
	{long: "register-usage-level", short: "regUsageLevel", hasValue: true},
	{long: "sanitize", hasValue: true},

	{long: "compiler-annotations", short: "annotate"},
	{long: "device-debug", short: "g"},
	{long: "disable-optimizer-constants", short: "disable-optimizer-consts"},
	{long: "disable-warnings", short: "w"},
	{long: "dont-merge-basicblocks", short: "no-bb-merge"},
	{long: "g-tensor-memory-access-check", short: "g-tmem-access-check"},
	{long: "generate-line-info", short: "lineinfo"},
	{long: "gno-tensor-memory-access-check", short: "gno-tmem-access-check"},
	{long: "legacy-bar-warp-wide-behavior"},
	{long: "make-errors-visible-at-exit"},
	{long: "optimize-float-atomics", short: "opt-fp-atomics"},
	{long: "override-directive-values"},
	{long: "preserve-relocs"},
	{long: "return-at-end", short: "ret-end"},
	{long: "sp-bounds-check"},
	{long: "suppress-async-bulk-multicast-advisory-warning"},
	{long: "suppress-debug-info"},
	{long: "suppress-double-demote-warning"},
	{long: "suppress-stack-size-warning"},
	{long: "verbose", short: "v"},
	{long: "warn-on-double-precision-use", short: "warn-double-usage"},
	{long: "warn-on-local-memory-usage", short: "warn-lmem-usage"},
	{long: "warn-on-spills", short: "warn-spills"},

	{long: "gpu-name", short: "arch", hasValue: true, isDropped: true}, // a repair names its own
	{long: "jobserver", isDropped: true},
	{long: "machine", short: "m", hasValue: true, isDropped: true},
	{long: "split-compile", hasValue: true, isDropped: true},
	{long: "suppress-sparse-mma-advisory-info", isDropped: true}, // nvcc 12.9 stores it, and its ptxas refuses it
	{long: "verbose2", short: "v2", isDropped: true},
	{long: "warning-as-error", short: "Werror", isDropped: true},
}

// compileOnly is known only in an object that a device link takes, and is given to all of those.
var compileOnly = option{long: "compile-only", short: "c", isDropped: true}

var (
	optionValue = text.Pattern(`^[A-Za-z0-9][\w,]*$`)
	gluedNumber = text.Pattern(`^(-[Om])(\d+)$`)
)

func optionsOf(img *fatbin.Image, isObject bool) ([]string, error) {
	stored, err := img.Options()
	if err != nil {
		return nil, err
	}
	return parseOptions(stored, isObject)
}

// parseOptions returns stored options in their long form, each as one word.
func parseOptions(stored string, isObject bool) (args []string, err error) {
	known := knownOptions
	if isObject {
		known = append(slices.Clip(known), compileOnly)
	}
	for words := strings.Fields(stored); len(words) > 0; words = words[1:] {
		word := words[0]
		name, value, hasValue := strings.Cut(gluedNumber().ReplaceAllString(word, "$1=$2"), "=")
		o, isKnown := list.Find(known, func(o option) bool { return name == "--"+o.long || name == "-"+cmp.Or(o.short, o.long) })
		if o.hasValue && !hasValue && len(words) > 1 {
			words, value, hasValue = words[1:], words[1], true
		}
		switch {
		case !isKnown || hasValue != o.hasValue || hasValue && !optionValue().MatchString(value):
			return nil, Refuse(UnknownOption, fix.Fix{}, "its PTX asks for the ptxas option %.60q, which archc does not know to be safe", word)
		case o.isDropped:
		case hasValue:
			args = append(args, "--"+o.long+"="+value)
		default:
			args = append(args, "--"+o.long)
		}
	}
	return args, nil
}
