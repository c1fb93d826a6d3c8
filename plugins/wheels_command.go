package plugins

// This file reads what the command lines of pip, uv and `python -m build` have in common.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// Valued are the options of those tools whose value is neither a verb nor a requirement.
var Valued = []string{
	"-r", "--requirement", "--requirements", "-c", "--constraint", "-t", "--target", "--prefix", "--root", "-w", "--wheel-dir", "-d", "--dest",
	"-i", "--index-url", "--extra-index-url", "--index", "-f", "--find-links", "-C", "--config-settings", "--config-setting",
	"--no-binary", "--only-binary", "-p", "--python", "--cache-dir", "--log", "--src", "--upgrade-strategy", "--progress-bar",
	"--root-user-action", "--trusted-host", "--reinstall-package", "--no-build-isolation-package", "--link-mode", "--group",
	"--extra", "-o", "--outdir", "--out-dir", "--directory", "--project", "--platform", "--python-version", "--timeout", "--retries",
	"--default-timeout", "--proxy", "--cert", "--client-cert", "--exists-action", "--use-feature", "--use-deprecated",
	"--keyring-provider", "--color", "--config-file",
}

// Reinstall are the flags with which pip and uv install one distribution again.
var Reinstall = []string{"--force-reinstall", "--no-deps"}

var idleVerbs = []string{"", "uninstall", "list", "show", "freeze", "check", "config", "cache", "index", "inspect", "hash", "help", "debug", "search", "completion", "compile", "tree", "lock"}

// Pip reads a command with pip's verbs.
func Pip(tool string, c Command) Step {
	s := Step{Tool: tool, Python: c.Option("--python", "-p"), Isolated: !c.Has("--no-build-isolation"), Reinstall: Reinstall}
	verb, c := c.Verb(Valued...)
	site, prefix := c.Option("--target", "-t"), c.Option("--prefix", "--root")
	installs := verb == "install" || verb == "sync"
	switch {
	case installs && site != "":
		s.Makes, s.Site = Installs, c.Abs(site)
	case installs && prefix != "":
		s.Makes, s.New = NewFiles, []string{c.Abs(prefix)}
	case installs:
		s.Makes = Installs
	case verb == "wheel" || verb == "download":
		s.Makes, s.New = NewFiles, []string{c.Abs(c.Option("-w", "--wheel-dir", "-d", "--dest"))}
	case slices.Contains(idleVerbs, verb):
		s.Makes = Nothing
		return s
	default:
		return s
	}
	for _, word := range requirements(c, verb == "sync") {
		Require(&s, c, word)
	}
	return s
}

// requirements lists those on the line and in its files. The operands of `uv pip sync` are files.
func requirements(c Command, operandsAreFiles bool) []string {
	words, lists := c.Operands(Valued...), c.Options("-r", "--requirement", "--requirements")
	if operandsAreFiles {
		words, lists = nil, append(lists, words...)
	}
	words = append(words, list.Filter(c.Options("--editable", "-e"), func(word string) bool { return !slices.Contains(words, word) })...)
	const mostLists = 100 // they may name each other
	lists = list.Map(lists, c.Abs)
	for i := 0; i < min(len(lists), mostLists); i++ {
		data, _ := files.ReadRegular(lists[i], 1<<20)
		for line := range strings.Lines(string(text.Decode(data))) {
			entry := Command{Args: strings.Fields(line), Dir: filepath.Dir(lists[i])}
			if nested := entry.Option("-r", "--requirement"); nested != "" && !strings.HasPrefix(entry.Args[0], "#") {
				lists = append(lists, entry.Abs(nested))
			}
			if word, _ := entry.Verb(Valued...); !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

func isNotWheelFlag(option string) bool { return option != "-w" } // pip's takes a folder

// Build reads the arguments of `python -m build` or `uv build`.
func Build(tool string, c Command) Step {
	source := c.Abs(list.FirstOr(c.Operands(list.Filter(Valued, isNotWheelFlag)...), "."))
	s := Step{
		Tool: tool, Makes: NewFiles, Isolated: !c.Has("--no-isolation", "-n", "--no-build-isolation"),
		New: []string{c.Abs(cmp.Or(c.Option("-o", "--outdir", "--out-dir"), filepath.Join(source, "dist")))},
	}
	if c.Has("--sdist", "-s") && !c.Has("--wheel", "-w") {
		s.Makes = Nothing
	}
	Require(&s, c, source)
	return s
}
