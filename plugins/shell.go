package plugins

import (
	"os"
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// shell is the folder and the variables at a point in a script.
type shell struct {
	dir       string
	isLost    bool             // the folder has changed to one that is not known; dir is the last that was
	variables map[string]value // those that the script sets; the rest are this process's
}

type value struct {
	text    string
	isKnown bool
}

// maxExpanded bounds a word or a value, in bytes: a few lines of shell can ask for gigabytes.
const maxExpanded = 1 << 16

func changesDir(program string) bool {
	return slices.Contains([]string{"cd", "pushd", "popd"}, program)
}

func (sh *shell) changeDir(to string) {
	sh.dir = Command{Dir: sh.dir}.Abs(to)
	sh.isLost = sh.isLost && !filepath.IsAbs(to)
}

func (sh *shell) lookup(name string) value {
	if name == "PWD" {
		return value{sh.dir, !sh.isLost}
	}
	if v, ok := sh.variables[name]; ok {
		return v
	}
	text, isSet := os.LookupEnv(name)
	return value{text, isSet}
}

func (sh *shell) config() *expand.Config {
	return &expand.Config{Env: expand.FuncEnviron(func(name string) string { return sh.lookup(name).text })}
}

// knows reports whether a word's value follows from text and known variables alone.
func (sh *shell) knows(word *syntax.Word) bool {
	known := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			known = known && sh.knowsParameter(n)
		default:
			known = false
		}
		return known
	})
	return known
}

// knowsParameter accepts $NAME, and ${NAME:-default} for a variable that the script does not set.
func (sh *shell) knowsParameter(p *syntax.ParamExp) bool {
	if p.Param == nil || !syntax.ValidName(p.Param.Value) || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return false
	}
	_, isScripts := sh.variables[p.Param.Value]
	if p.Exp != nil {
		return p.Exp.Op == syntax.DefaultUnsetOrNull && (!isScripts || sh.lookup(p.Param.Value).isKnown)
	}
	return sh.lookup(p.Param.Value).isKnown
}

// expand returns the arguments that a word becomes. Patterns stay as they are, as their files may not exist yet.
func (sh *shell) expand(word *syntax.Word) (fields []string, ok bool) {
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
		var v value
		if !a.Append && a.Array == nil && a.Index == nil && (a.Value == nil || sh.knows(a.Value)) {
			text, err := expand.Literal(sh.config(), a.Value)
			v = value{text, err == nil && len(text) <= maxExpanded}
		}
		sh.variables[a.Name.Value] = v
	}
}

// forgetChangesIn gives up on whatever a part of the script may have changed.
func (sh *shell) forgetChangesIn(stmt *syntax.Stmt) {
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				sh.variables[n.Name.Value] = value{}
			}
		case *syntax.WordIter:
			sh.variables[n.Name.Value] = value{}
		case *syntax.CallExpr:
			sh.isLost = sh.isLost || len(n.Args) > 0 && changesDir(n.Args[0].Lit())
		}
		return true
	})
}
