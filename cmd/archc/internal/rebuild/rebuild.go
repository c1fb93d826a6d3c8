// Package rebuild makes the commands that build something again through archc.
package rebuild

import (
	"slices"

	"archc/archdb"
	"archc/archdb/fix"
	"archc/archdb/text"
	"archc/plugins"
	"archc/plugins/build"
	"archc/plugins/project"
)

// Find asks the build systems how to build a product again. It reads the disk.
func Find(p build.Product) build.Rebuild {
	if d := p.Distribution; d != nil {
		p.Requirement = project.Source(d.Name, d.Version)
	}
	return plugins.Rebuild(p)
}

// Command wraps a rebuild in `archc run`. nvccPath is empty unless a build would take the wrong toolkit.
func Command(r build.Rebuild, targets []archdb.Target, nvccPath string) fix.Command {
	run := []string{"archc", "run"}
	if len(targets) > 0 {
		run = append(run, "--target", archdb.Names(targets))
	}
	if nvccPath != "" {
		run = append(run, "--nvcc", nvccPath)
	}
	if r.FromSource {
		run = append(run, "--from-source")
	}
	if r.Command == nil {
		return fix.Shell(text.Command(run...) + " -- <the command that built it>")
	}
	return Remove(r.Remove).Then(fix.Run(slices.Concat(run, []string{"--"}, r.Command)...))
}

// Remove returns the command that deletes files, or none for no files.
func Remove(paths []string) fix.Command {
	if len(paths) == 0 {
		return fix.Command{}
	}
	return fix.Run(append([]string{"rm", "-f", "--"}, paths...)...)
}
