// Package gate decides whether a build has passed, and if not, why. It is pure: package run collects the evidence.
package gate

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/cmd/archc/internal/survey"
	"archc/compiler/record"
	"archc/plugins/build"
	"archc/plugins/python"
)

// Invocation is a command line of `archc run`.
type Invocation struct {
	Flags      []string // archc's own, as typed
	Command    []string
	Dir        string
	FromSource bool
}

// Again returns the same command line, with more flags for archc and more arguments for the command.
func (in Invocation) Again(flags []string, args ...string) fix.Command {
	return fix.Run(slices.Concat([]string{"archc", "run"}, in.Flags, flags, []string{"--"}, in.Command, args)...)
}

// running returns the same flags with another command.
func (in Invocation) running(command []string) fix.Command {
	in.Command = text.Map(command, in.short)
	return in.Again(nil)
}

// short writes a path from the command's folder if it is under that.
func (in Invocation) short(path string) string { return strings.TrimPrefix(path, in.Dir+"/") }

// Evidence is what is known of a build that ended well.
type Evidence struct {
	Invocation
	Targets []archdb.Target
	Steps   []build.Step   // what the command line suggests
	Events  []record.Event // what the shim saw

	Verdicts   *survey.Report // on the outputs
	HoldsCode  bool           // they have device code, or --verify named them
	MadeAny    bool           // there is a library, program or object among them, with device code or not
	Configured bool           // a step of an unknown tool configured a build folder
	Installed  []Installed

	// The rest only explains a failure.
	Folders      []Folder // that the command builds in or configured
	Projects     []Project
	StaleObjects []string        // from before this run, and failing in a way that compiling again would cure
	Written      map[string]bool // of the failing and the kept files, those that this run wrote
	ForceCUDAOff bool
}

// Folder is a build folder.
type Folder struct {
	build.Folder
	UsesShim bool // its Compiler is a mirror's
}

// Project is a local folder, archive or script that the command names.
type Project struct {
	Path     string
	IsFolder bool
	Recipe   string   // the text of its build files
	Kept     []string // see build.Folder
}

// Installed is a distribution that the command installed, or named and found there.
type Installed struct {
	*python.Distribution
	WasThere bool
	Rebuild  build.Rebuild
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
func AsksFor(s build.Step, d *python.Distribution) bool {
	return slices.Contains(s.Named, python.NormalName(d.Name)) || s.Makes == build.Installs && slices.Contains(s.Local, d.Origin)
}

// HoldsCode reports whether a build made device code. What came only with its dependencies does not count.
func HoldsCode(r *survey.Report, installed []*python.Distribution, events []record.Event) bool {
	anyRequested := slices.ContainsFunc(installed, func(d *python.Distribution) bool { return d.Requested })
	return slices.ContainsFunc(r.Files, func(f *survey.File) bool {
		isDependency := anyRequested && f.Package != nil && !f.Package.Requested && len(events) == 0
		return !f.IsStandIn && !isDependency
	})
}
