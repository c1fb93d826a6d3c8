package pipeline

import (
	"errors"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"archc/internal/list"
	"archc/internal/text"
)

var errNotPlain = errors.New("more than one plain command")

// splitCommand returns the arguments that /bin/sh makes of a line of nvcc's plan, whose variables are env. It refuses
// a line whose meaning depends on more than env: on the disk, on another program, or on which shell it is.
func splitCommand(command string, env []string) ([]string, error) {
	parser := syntax.NewParser(syntax.Variant(syntax.LangPOSIX))
	file, err := parser.Parse(strings.NewReader(text.EscapeBytes(command)), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, errNotPlain
	}
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 || len(call.Assigns) > 0 {
		return nil, errNotPlain
	}
	planned := expand.ListEnviron(env...)
	for i, word := range call.Args {
		// The program's folder may also come from the user's environment.
		isKnown := func(variable string) bool { return i == 0 || planned.Get(variable).IsSet() }
		if !isPlainWord(word, isKnown) {
			return nil, errors.New("an argument that only the shell can expand")
		}
	}
	value := func(variable string) string {
		if v := planned.Get(variable); v.IsSet() {
			return text.EscapeBytes(v.String())
		}
		return text.EscapeBytes(os.Getenv(variable))
	}
	args, err := expand.Fields(&expand.Config{Env: expand.FuncEnviron(value)}, call.Args...)
	return list.Map(args, text.UnescapeBytes), err
}

// isPlainWord accepts text without patterns, and known variables within double quotes.
func isPlainWord(word *syntax.Word, isKnown func(variable string) bool) bool {
	isQuotedPart := func(part syntax.WordPart) bool {
		switch p := part.(type) {
		case *syntax.Lit:
			return !strings.Contains(p.Value, "$[") // arithmetic, to bash
		case *syntax.ParamExp:
			return p.Exp == nil && !p.Length && syntax.ValidName(p.Param.Value) && isKnown(p.Param.Value)
		}
		return false
	}
	return list.Every(word.Parts, func(part syntax.WordPart) bool {
		switch p := part.(type) {
		case *syntax.Lit:
			return !strings.ContainsAny(p.Value, "*?[{$") && !strings.HasPrefix(p.Value, "~")
		case *syntax.SglQuoted:
			return true
		case *syntax.DblQuoted:
			return list.Every(p.Parts, isQuotedPart)
		}
		return false
	})
}
