package projects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/text"
)

// Supply is how a project's makers give it out. See projects.toml for the fields.
type Supply struct {
	Repository, Published, Backend string
	WithTorch, NotOnPyPI           bool
	Switches                       []string
	CMakeSwitch                    string // -DNAME=VALUE
}

// rowOf returns the row that names a distribution, or an empty one.
func rowOf(name string) row {
	matches := func(pattern string) bool { ok, _ := path.Match(pattern, python.NormalName(name)); return ok }
	r, _ := list.Find(rows(), func(r row) bool { return slices.ContainsFunc(r.Names, matches) })
	return r
}

// SupplyOf looks a distribution up.
func SupplyOf(name string) Supply {
	r := rowOf(name)
	s := Supply{r.Repository, r.Published, cmp.Or(r.Backend, "setuptools"), r.WithTorch, r.NotOnPyPI, r.Switches, ""}
	if r.Switch.Name != "" {
		s.CMakeSwitch = "-D" + r.Switch.Name + "=" + r.Switch.On
	}
	return s
}

// Source writes the requirement that gets pip a version's source. A local version such as 0.9.0a0+01dfa8e was
// built from that commit.
func Source(name, version string) string {
	release, local, _ := strings.Cut(version, "+")
	switch r := rowOf(name); {
	case r.Repository == "":
	case commit().MatchString(local):
		return "git+" + r.Repository + "@" + local
	case release != "":
		return "git+" + r.Repository + "@" + cmp.Or(r.Tags[release], "v"+release)
	}
	return strings.TrimSuffix(name+"=="+release, "==")
}

var commit = text.Pattern(`^[0-9a-f]{7,40}$`)
