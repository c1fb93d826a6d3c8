package remedy

import (
	"strings"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/python"
	"archc/plugins"
	"archc/plugins/projects"
)

// Subject is what has to be replaced: a package, or without one a file.
type Subject struct {
	File         files.Location
	Distribution *python.Distribution
	Conda        *conda.Package
	Python       *python.Env  // where it is installed; if nil, that is looked for above the distribution
	Torch        python.Torch // the one that it will meet
	LinksTorch   bool
	Holds        []archdb.Code
}

// Origin is where another build comes from.
type Origin interface{ Fix(Wanted) fix.Fix }

// OriginOf finds where a subject came from. No name is taken from an index unless it came from one.
func OriginOf(s Subject) Origin {
	d := s.Distribution
	switch {
	case s.Conda != nil:
		return ChannelOf(s.Conda)
	case d == nil && s.File.Path != "" && len(s.File.Members) == 0:
		return Build{Command: plugins.Rebuild(s.File.Path), Holds: s.Holds}
	case d == nil:
		return Build{Holds: s.Holds}
	case d.Installer == "conda":
		return ChannelOf(&conda.Package{Name: d.Name})
	}
	isSource := d.Origin != "" && !d.IsFromWheel()
	switch known := projects.SupplyOf(d.Name); {
	case known.Published != "" && !isSource:
		return Makers{d.Name, known.Published}
	case d.IsFromWheel():
		return Wheel{d.Name, d.Origin}
	case known.WithTorch && !isSource && !isLocalBuild(d) && s.Torch.IsFromIndex():
		return Companion{python.NormalName(d.Name), s.Torch, InstallerFor(s.environment(), d), s.build()}
	}
	return s.build()
}

// isLocalBuild recognises an egg, and a version such as 0.9.0a0+01dfa8e.
func isLocalBuild(d *python.Distribution) bool {
	isEgg := d.Metadata != "" && !strings.HasSuffix(d.Metadata, ".dist-info")
	return isEgg || strings.Contains(d.Version, "a0")
}

// isHere reports whether the distribution is on this machine's disk, and not in an archive or a log.
func (s Subject) isHere() bool {
	return s.Distribution.Site != "" && len(s.Distribution.Locate("").Members) == 0
}

func (s Subject) environment() *python.Env {
	if s.Python != nil || !s.isHere() {
		return s.Python
	}
	return python.OfSite(s.Distribution.Site)
}
