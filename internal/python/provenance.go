package python

import (
	"path"
	"strings"

	"archc/internal/list"
)

// Provenance is what a distribution's metadata shows of who built it.
type Provenance int

// The provenances.
const (
	// FromSource is a distribution that was built from a folder, a repository or an archive of sources.
	FromSource Provenance = iota
	// BareWheel is a wheel with a tag such as linux_x86_64, or what was installed from it. Every local build has that
	// tag, also one that pip makes of a source release, and PyPI refuses it.
	BareWheel
	// Published is any other wheel, or what came from a server as a wheel.
	Published
)

// Provenance says who built the distribution.
func (d *Distribution) Provenance() Provenance {
	isFromSource := d.Origin != "" && !d.IsFromWheel()
	isBare := func(platform string) bool { return strings.HasPrefix(platform, "linux_") }
	switch platforms := d.platforms(); {
	case !strings.HasSuffix(d.Metadata, ".dist-info"):
		return FromSource
	case d.Installer == "conda":
		return Published
	case isFromSource:
		return FromSource
	case strings.Contains(d.Origin, "://"):
		return Published
	case len(platforms) > 0 && list.Every(platforms, isBare):
		return BareWheel
	}
	return Published
}

// platforms lists the last parts of the wheel's tags. Its file's name outranks its metadata, since that name is what an
// index reads, and some projects change nothing else.
func (d *Distribution) platforms() []string {
	tags, file := d.tags, d.Origin
	if at := d.Locate(""); file == "" && len(at.Members) > 0 && at.Name() == "" {
		at.Members = at.Members[:len(at.Members)-1]
		file = at.Name()
	}
	const fewestDashes = 4 // NAME-VERSION-PYTHON-ABI-PLATFORM
	name, isWheel := strings.CutSuffix(path.Base(file), ".whl")
	if isWheel && strings.Count(name, "-") >= fewestDashes {
		tags = []string{name}
	}
	var platforms []string
	for _, tag := range tags {
		platforms = append(platforms, strings.Split(tag[strings.LastIndex(tag, "-")+1:], ".")...)
	}
	return platforms
}

func (d *Distribution) readTags(wheelFile string) {
	for line := range strings.Lines(wheelFile) {
		if tag, ok := strings.CutPrefix(line, "Tag:"); ok {
			d.tags = append(d.tags, strings.TrimSpace(tag))
		}
	}
}
