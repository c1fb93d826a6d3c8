// Package gate decides whether a build has passed, and if not, why. It is pure: package run collects the evidence.
package gate

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/verify"
	"archc/plugins"
	"archc/plugins/projects"
)

// Invocation is a command line of `archc run`.
type Invocation struct {
	Flags      []string // archc's own, as typed
	Command    []string
	Dir        string
	FromSource bool
	CatchNVCC  bool
}

// Again returns the same command line, with more flags for archc and more arguments for the command.
func (in Invocation) Again(flags []string, args ...string) fix.Command {
	return fix.Run(slices.Concat([]string{"archc", "run"}, in.Flags, flags, []string{"--"}, in.Command, args)...)
}

// running returns the same flags with another command.
func (in Invocation) running(command []string) fix.Command {
	in.Command = list.Map(command, in.short)
	return in.Again(nil)
}

// short writes a path from the command's folder if it is under that.
func (in Invocation) short(path string) string {
	if path == in.Dir {
		return "."
	}
	if rest, ok := strings.CutPrefix(path, in.Dir+"/"); ok && !strings.HasPrefix(rest, "-") {
		return rest
	}
	return path
}

// shortAll is short for several paths, sorted and each once.
func (in Invocation) shortAll(paths []string) []string {
	return list.Map(list.Distinct(paths), in.short)
}

// Evidence is what is known of a build that ended well.
type Evidence struct {
	Invocation
	Targets []archdb.Target
	Steps   []plugins.Step // what the command line suggests
	Events  []record.Event // what the shim saw

	Verdicts   verify.Report  // on the outputs
	HoldsCode  bool           // the outputs have device code, or --verify named them
	MadeAny    bool           // there is a library, program or object among them, with device code or not
	Configured bool           // a step of an unknown tool configured a build folder
	Entries    []record.Entry // of the outputs' containers, as far as they went through the shim
	Unserved   []string       // sources whose own floor exempts nothing; see the function Unserved
	Made       []archdb.Code  // the images in the outputs
	Unjudged   Unjudged
	Folders    []Folder // that the command builds in or configured

	ThroughMirror []string      // outputs that look for libraries in a mirror
	Misshapen     []string      // outputs that were compiled under another prune or ptx, and would now differ
	NotLoading    []fix.Problem // of new extensions, beside their PyTorch
	Lack          Lack

	// The rest only explains a failure.
	Installed     []Installed
	Projects      []Project
	Failing       map[string]Failing // by path on disk
	Redo          []Redo
	ForceCUDAOff  bool
	IsAllCompiled bool // there are Entries, and this run compiled the source of each
	NeedsCatching bool // as an earlier run showed
}

// Lack is CUDA's libraries that some outputs need, and that are not installed.
type Lack struct {
	Files, Libraries []string
	Install          fix.Command
	IsForHere        bool // the targets are this machine's GPUs, so the outputs are sure not to start
}

// Failing is what is known of a failing file besides its verdicts.
type Failing struct {
	IsWritten  bool     // by this run
	LinksTo    string   // if it is only a link to a file that the build did not make
	Recorded   []string // the sources of its code, as far as the shim has compiled them at any time
	Compiled   []string // those of them of which it holds only what the shim made in this run
	IsOneImage bool     // a cubin or PTX file, or a program that embeds such
	StaleParts []string // older files that it was made from, which fail in a way that compiling again would cure
}

// Redo is how one of the steps would build the failing files again.
type Redo struct {
	plugins.Redo
	Step plugins.Step
}

// Folder is a build folder.
type Folder struct {
	plugins.Folder
	UsesShim bool // its Compiler is a mirror's
	Options  []projects.Option
}

// Project is a local folder, archive or script that the command names.
type Project struct {
	Path     string
	IsFolder bool
	Recipe   string   // the text of its build files
	Kept     []string // see plugins.Folder; only those from before this run
}

// Installed is a distribution that the command installed, or named and found there.
type Installed struct {
	*python.Distribution
	WasThere bool
}

// Compiled lists the sources that the shim compiled.
func Compiled(events []record.Event) []string {
	var sources []string
	for _, e := range events {
		if !e.Failed {
			sources = append(sources, e.Sources...)
		}
	}
	return sources
}

// AsksFor reports whether a step names a distribution.
func AsksFor(s plugins.Step, d *python.Distribution) bool {
	installsItsFolder := s.Makes == plugins.Installs && slices.Contains(s.Local, d.Origin)
	return installsItsFolder || slices.Contains(s.Named, python.NormalName(d.Name))
}

// HoldsCode reports whether a build made device code. What came only with its dependencies does not count, nor do
// the files that it only made links to.
func HoldsCode(r verify.Report, installed []*python.Distribution, events []record.Event, links map[string]bool) bool {
	anyRequested := slices.ContainsFunc(installed, func(d *python.Distribution) bool { return d.Requested })
	return slices.ContainsFunc(r.Files, func(f *verify.File) bool {
		isDependency := anyRequested && f.Distribution != nil && !f.Distribution.Requested
		return (!isDependency || len(events) > 0) && !links[f.Location.Path]
	})
}
