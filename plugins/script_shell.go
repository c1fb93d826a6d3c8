package plugins

import (
	"os"
	"path/filepath"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"archc/internal/files"
)

// shell is the folder and the variables at a point in a script.
type shell struct {
	dir       string
	isLost    bool                  // the script has changed to an unknown folder; dir is the last known folder
	variables map[string]shellValue // what the script sets; the other variables are this process's
}

// shellValue is a variable's value. The zero value is an unknown one.
type shellValue struct {
	text    string
	isKnown bool
}

// maxExpanded bounds a word or a value, in bytes: a few lines of shell can ask for gigabytes.
const maxExpanded = 1 << 16

func changesDir(program string) bool {
	return program == "cd" || program == "pushd" || program == "popd"
}

func (sh *shell) changeDir(to string) {
	sh.dir = files.Join(sh.dir, to)
	sh.isLost = sh.isLost && !filepath.IsAbs(to)
}

func (sh *shell) lookup(name string) shellValue {
	if name == "PWD" {
		return shellValue{text: sh.dir, isKnown: !sh.isLost}
	}
	v, isSetByScript := sh.variables[name]
	if !isSetByScript {
		v.text, v.isKnown = os.LookupEnv(name)
	}
	return v
}

func (sh *shell) config() *expand.Config {
	return &expand.Config{Env: expand.FuncEnviron(func(name string) string { return sh.lookup(name).text })}
}

// knows reports whether a word's value follows from text and known variables alone.
func (sh *shell) knows(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch n := node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			if !sh.knowsParameter(n) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// knowsParameter accepts $NAME for a known variable, and ${NAME:-default} also for one that is not set at all.
func (sh *shell) knowsParameter(p *syntax.ParamExp) bool {
	isTransformed := p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil
	if isTransformed || p.Param == nil || !syntax.ValidName(p.Param.Value) {
		return false
	}
	isKnown := sh.lookup(p.Param.Value).isKnown
	if p.Exp == nil {
		return isKnown
	}
	_, isSetByScript := sh.variables[p.Param.Value]
	isKnownOrUnset := isKnown || !isSetByScript
	return p.Exp.Op == syntax.DefaultUnsetOrNull && isKnownOrUnset
}

// expandAll returns the arguments that a command's words become. A word of unknown value stays as it was written, and
// is also listed in unknown.
func (sh *shell) expandAll(words []*syntax.Word) (args, unknown []string) {
	for _, word := range words {
		fields, isKnown := sh.expand(word)
		if !isKnown {
			fields = []string{sourceOf(word)}
			unknown = append(unknown, fields...)
		}
		args = append(args, fields...)
	}
	return args, unknown
}

// expand returns the arguments that a word becomes. Patterns stay as they are, as their files may not exist yet.
func (sh *shell) expand(word *syntax.Word) (fields []string, isKnown bool) {
	if !sh.knows(word) {
		return nil, false
	}
	size := 0
	for field, err := range expand.FieldsSeq(sh.config(), word) {
		size += len(field) + 1
		if err != nil || size > maxExpanded {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, true
}

func (sh *shell) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		if a.Name == nil || a.Naked { // an option of export, or a name without a value
			continue
		}
		var v shellValue
		isPlain := !a.Append && a.Array == nil && a.Index == nil
		isKnown := a.Value == nil || sh.knows(a.Value)
		if isPlain && isKnown {
			text, err := expand.Literal(sh.config(), a.Value)
			v = shellValue{text: text, isKnown: err == nil && len(text) <= maxExpanded}
		}
		sh.variables[a.Name.Value] = v
	}
}

// forgetChangesIn gives up on whatever a part of the script may have changed.
func (sh *shell) forgetChangesIn(stmt *syntax.Stmt) {
	for node := range syntax.Preorder(stmt) {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				sh.variables[n.Name.Value] = shellValue{}
			}
		case *syntax.WordIter:
			sh.variables[n.Name.Value] = shellValue{}
		case *syntax.CallExpr:
			if len(n.Args) > 0 && changesDir(n.Args[0].Lit()) {
				sh.isLost = true
			}
		}
	}
}
