package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Build builds it again from its source, through archc.
type Build struct {
	Command    []string // nil if that is not known
	Unknown    string   // then why not, if there is more to say
	Switches   []string // NAME=value, without which the project leaves CUDA out
	FromSource bool     // a prebuilt wheel must not be taken
	IsPip      bool     // the command takes pip's flags
	Windows    bool     // where there is no shim

	Modules []string // files that would make the build find nothing to do
	Objects []string // folders with the objects behind those
	Holds   []archdb.Code
}

// Fix keeps the GPUs that it had, as far as the toolkit builds them.
func (b Build) Fix(w Wish) fix.Fix {
	kept, lost := b.keeps(w)
	advice := w.Advice
	if lost != nil {
		advice += fmt.Sprintf(" (that toolkit drops its %s)", text.List(lost))
	}
	if b.Unknown != "" {
		advice += "; " + b.Unknown
	}
	again := fix.Fix{Advice: advice, Command: b.command(w, slices.Concat(w.Targets, kept)).AsRebuild()}
	if b.Command == nil || b.FromSource {
		return w.orRepair(again)
	}
	return again
}

func (b Build) keeps(w Wish) (kept, lost []archdb.Target) {
	if len(w.Targets) == 0 && b.Holds == nil {
		return nil, nil
	}
	toolkit := w.Toolkit
	if toolkit.Version == 0 {
		toolkit = nvcc.Assumed(cmp.Or(w.CUDA, archdb.ToolkitFor(w.Targets)))
	}
	for _, chip := range b.chips() {
		switch t := chip.Plain().Target(); {
		case slices.ContainsFunc(w.Targets, func(named archdb.Target) bool { return named.Arch.Chip() == chip.Chip() }):
		case toolkit.Builds(t.Arch):
			kept = append(kept, t)
		default:
			lost = append(lost, t)
		}
	}
	return kept, lost
}

func (b Build) chips() []archdb.Capability {
	var chips []archdb.Capability
	for _, code := range b.Holds {
		chips = append(chips, code.Capability)
	}
	return list.Distinct(chips)
}

func (b Build) command(w Wish, targets []archdb.Target) fix.Command {
	run := []string{"archc", "run"}
	if len(targets) > 0 {
		run = append(run, "--target", archdb.Names(targets))
	}
	if w.NameNVCC {
		run = append(run, "--nvcc", w.Toolkit.NVCC)
	}
	if b.FromSource {
		run = append(run, "--from-source")
	}
	if run = append(run, "--"); b.Switches != nil {
		run = slices.Concat(run, []string{"env"}, b.Switches)
	}
	if b.Windows {
		run = nil
	}
	if b.Command == nil {
		return fix.Shell(strings.TrimSpace(text.Command(run...) + " <the command that built it>"))
	}
	command, clean := slices.Concat(run, b.Command), Remove(b.Modules)
	// No cache knows which PyTorch or which switches a wheel was built with, and headers may be older than the objects.
	if b.IsPip && (w.Lack == OtherTorch || b.Switches != nil) {
		command = append(command, "--no-cache-dir")
	}
	if w.Lack == OtherTorch && b.Objects != nil {
		clean = clean.Then(fix.Run(append([]string{"rm", "-rf", "--"}, b.Objects...)...))
	}
	return clean.Then(fix.Run(command...))
}

// Remove returns the command that deletes files, or none for no files.
func Remove(paths []string) fix.Command {
	if len(paths) == 0 {
		return fix.Command{}
	}
	return fix.Run(append([]string{"rm", "-f", "--"}, paths...)...)
}
