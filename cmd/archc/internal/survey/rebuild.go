package survey

import (
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/text"
	"archc/plugins/project"
	"archc/plugins/python"
)

// Rebuilder writes the commands that build things again for some targets.
type Rebuilder struct {
	Targets  []archdb.Target
	NVCC     string   // where a build would take another
	Install  []string // in place of `pip install`
	Isolated bool     // the environment lacks the build's tools, so pip has to fetch them
}

// Command builds a distribution again, or without one the file at a path.
func (r Rebuilder) Command(d *python.Distribution, path string) string {
	run := []string{"archc", "run"}
	if len(r.Targets) > 0 {
		run = append(run, "--target", archdb.Names(r.Targets))
	}
	if r.NVCC != "" {
		run = append(run, "--nvcc", r.NVCC)
	}
	if d != nil && d.Name != "" {
		return r.reinstall(run, d)
	}
	if dir, ok := project.MadeIn(path); ok {
		return text.Command(append(run, "--", "make", "-B", "-C", dir)...)
	}
	return text.Command(run...) + " -- <the command that built it>"
}

// reinstall builds a distribution from where it came from, without pip answering that it is already satisfied,
// or setuptools that there is no work to do.
func (r Rebuilder) reinstall(run []string, d *python.Distribution) string {
	install := slices.Clone(r.Install)
	if install == nil {
		install = []string{"pip", "install"}
	}
	if install = append(slices.Insert(install, 0, "--"), "--force-reinstall", "--no-deps"); !r.Isolated {
		install = append(install, "--no-build-isolation")
	}
	switch {
	case d.Editable != nil && d.Origin != "":
		install = append(install, "-e", d.Origin)
	case d.Origin != "" && !strings.HasSuffix(d.Origin, ".whl") && (files.Exists(d.Origin) || strings.Contains(d.Origin, "://")):
		install = append(install, d.Origin)
	default:
		run, install = append(run, "--from-source"), append(install, project.Source(d.Name, d.Version))
	}
	command := text.Command(slices.Concat(run, install)...)
	if !filepath.IsAbs(d.Origin) {
		return command
	}
	if stale := python.Built(d.Origin); stale != nil {
		return text.Command(append([]string{"rm", "-f", "--"}, stale...)...) + " && " + command
	}
	return command
}
