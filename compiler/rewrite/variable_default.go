package rewrite

import (
	"regexp"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// VariableDefault is the list of architectures that a project gives a variable which nobody has set.
type VariableDefault struct {
	IsGiven bool
	// Codes are the images of every list that the value may be made of. There are none if the project computes it.
	Codes []archdb.Code
	// IsForNoGPU says that the project gives it only where it sees no GPU.
	IsForNoGPU bool
}

// defaultPatterns match how Python, the shell, Make, cargo and CMake give NAME a value. Each ends where the value
// starts.
var defaultPatterns = []string{
	`environ\.setdefault\(\s*["']NAME["']\s*,`,
	`environ\[["']NAME["']\]\s*=[^=]`,
	`(?:environ\.get|getenv)\(\s*["']NAME["']\s*(?:,|\)\s*or\b)`,
	`\$\{NAME:?[-=]`,
	`^(?:export +)?NAME *(?:\?| )=`,
	`(?i:\bset)\s*\(\s*(?:ENV\{)?NAME\}?\s`,
}

var (
	comment = text.Pattern(`(?m)^[ \t]*#.*$`)
	quoted  = text.Pattern(`"([^"\n]*)"|'([^'\n]*)'`)
	// versionTest matches what holds numbers that are versions of CUDA, and not architectures.
	versionTest = text.Pattern(`(?m)^\s*(el)?if\b.*:\s*$|(Version|parse)\([^)]*\)|[<>=!]= *["'][^"'\n]*["']`)
	// noValue matches the ways to say that there is no default after all.
	noValue    = text.Pattern(`^\s*(None\b|""|''|\}|\)|$)`)
	identifier = text.Pattern(`[A-Za-z_]\w*`)
	ifNoGPU    = text.Pattern(`\bif not [\w.]*(is_available|device_count)\(\)`)
)

// ReadVariableDefault reads a variable's default from the text of a project's build files, which it never runs.
func ReadVariableDefault(recipe, variable string) VariableDefault {
	if !strings.Contains(recipe, variable) {
		return VariableDefault{}
	}
	recipe = comment().ReplaceAllString(recipe, "")
	pattern := strings.ReplaceAll(strings.Join(defaultPatterns, "|"), "NAME", regexp.QuoteMeta(variable))
	var d VariableDefault
	isAlsoForGPU := false
	for _, at := range regexp.MustCompile("(?m)"+pattern).FindAllStringIndex(recipe, -1) {
		value := expressionAt(recipe[at[1]:])
		if noValue().MatchString(value) {
			continue
		}
		d.IsGiven = true
		d.Codes = append(d.Codes, codesIn(value, recipe, 0)...)
		isAlsoForGPU = isAlsoForGPU || !ifNoGPU().MatchString(outermostStatement(recipe, at[0]))
	}
	d.Codes = archdb.SortedCodes(d.Codes)
	d.IsForNoGPU = d.IsGiven && !isAlsoForGPU
	return d
}

// expressionAt returns the start of a text, up to a bracket that it did not open or the end of a line outside any.
func expressionAt(source string) string {
	source = strings.TrimLeft(source, " \t\r\n")
	depth := 0
	for i, c := range []byte(source) {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		endsStatement := depth == 0 && c == '\n'
		if depth < 0 || endsStatement {
			return source[:i]
		}
	}
	return source
}

// outermostStatement returns a Python text from the last line that is not indented, up to an offset.
func outermostStatement(source string, end int) string {
	start := end
	for start > 0 {
		start = strings.LastIndexByte(source[:start-1], '\n') + 1
		if !strings.ContainsRune(" \t\r\n", rune(source[start])) {
			break
		}
	}
	return source[start:end]
}

// codesIn collects the lists in an expression, and in the definitions of the names that it uses.
func codesIn(expression, recipe string, depth int) []archdb.Code {
	const deepest = 2
	if bare := parseArchList(strings.TrimSpace(expression)); len(bare) > 0 {
		return bare
	}
	expression = versionTest().ReplaceAllString(expression, "")
	var codes []archdb.Code
	for _, literal := range quoted().FindAllStringSubmatch(expression, -1) {
		codes = append(codes, parseArchList(literal[1]+literal[2])...)
	}
	if depth == deepest {
		return codes
	}
	const mostNames = 16
	names := identifier().FindAllString(quoted().ReplaceAllString(expression, ""), mostNames)
	for _, name := range list.Distinct(names) {
		for _, definition := range definitionsOf(name, recipe) {
			codes = append(codes, codesIn(definition, recipe, depth+1)...)
		}
	}
	return codes
}

// definitionsOf returns what a Python text assigns or appends to a name, and the body of a function of that name.
func definitionsOf(name, recipe string) []string {
	const most = 16
	var definitions []string
	assignment := regexp.MustCompile(`(?m)^\s*` + name + `\s*(?:(?::[^=\n]+)?\+?=[^=]|\.(?:append|extend)\()`)
	for _, at := range assignment.FindAllStringIndex(recipe, most) {
		definitions = append(definitions, expressionAt(recipe[at[1]-1:]))
	}
	function := regexp.MustCompile(`(?m)^def ` + name + `\(.*\n((?:[ \t].*\n|\r?\n)*)`)
	if body := function.FindStringSubmatch(recipe); body != nil {
		definitions = append(definitions, body[1])
	}
	return definitions
}
