package python

import (
	"path"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

var metadataFile = text.Pattern(`^(.*/)?(([^/]+)\.(?:dist|egg)-info|EGG-INFO)/([^/]+)$`)

// IsMetadata reports whether a file says something of a distribution or of PyTorch.
func IsMetadata(at files.Location) bool {
	name := at.Name()
	switch {
	case strings.HasSuffix(name, "/"+TorchVersionFile):
		return true
	case name == TorchVersionFile: // at the top of a wheel
		return len(at.Members) > 0
	}
	return slices.Contains(metadataFiles, path.Base(name)) && metadataFile().MatchString(name)
}

// Index collects what the files for which IsMetadata holds say.
type Index struct {
	Distributions []*Distribution

	torches  []torchAt
	byFolder map[string]*Distribution
}

// torchAt is a PyTorch with the location of its site.
type torchAt struct {
	Torch
	site files.Location
}

// Add reads a file for which IsMetadata holds.
func (x *Index) Add(at files.Location, content string) {
	if x.byFolder == nil {
		x.byFolder = map[string]*Distribution{}
	}
	m := metadataFile().FindStringSubmatch(at.Name())
	if len(m) == 0 {
		site := at.WithName(strings.TrimSuffix(at.Name(), TorchVersionFile))
		if t := parseTorch(site.String(), content); t.Version != "" {
			x.torches = append(x.torches, torchAt{t, site})
		}
		return
	}
	site, folder, nameAndVersion, file := at.WithName(m[1]), m[2], m[3], m[4]
	metadata := site.String() + folder
	d := x.byFolder[metadata]
	if d == nil {
		d = &Distribution{Site: site.String(), Metadata: metadata, site: &site}
		d.Name, d.Version, _ = strings.Cut(nameAndVersion, "-")
		if d.Name != "" {
			d.Packages = []string{strings.ToLower(d.Name)} // where nothing lists its files
		}
		x.byFolder[metadata] = d
		x.Distributions = append(x.Distributions, d)
	}
	d.read(file, content)
}

// Owner returns the distribution that a file belongs to, or nil. A distribution that lists the file beats one that only
// has the package that the file lies in.
func (x *Index) Owner(file files.Location) *Distribution {
	var byPackage *Distribution
	for _, d := range x.Distributions {
		holdsFile := func(dir string) bool { return strings.HasPrefix(file.Path, dir+"/") }
		if slices.ContainsFunc(d.Editable, holdsFile) || slices.Contains(d.Beside, file.Path) {
			return d
		}
		name, ok := file.Under(d.Locate(""))
		if !ok {
			continue
		}
		if slices.Contains(d.Binaries, name) {
			return d
		}
		top := name[:strings.IndexAny(name+"/", "/.")]
		if slices.Contains(d.Packages, top) || strings.HasSuffix(d.Metadata, "EGG-INFO") {
			byPackage = d
		}
	}
	return byPackage
}

// Torch returns the PyTorch nearest to a file: in its own site, else the only one in the same archive or image.
func (x *Index) Torch(file files.Location) Torch {
	var nearest Torch
	var inArchive []Torch
	for _, t := range x.torches {
		if _, ok := file.Under(aboveEgg(t.site)); ok && len(t.Site) > len(nearest.Site) {
			nearest = t.Torch
		}
		if len(file.Members) > 0 && len(t.site.Members) > 0 && t.site.Path == file.Path {
			inArchive = append(inArchive, t.Torch)
		}
	}
	if nearest.Version == "" && len(inArchive) == 1 {
		return inArchive[0]
	}
	return nearest
}

// aboveEgg returns the site that an egg lies in, zipped or not, and any other site as it is.
func aboveEgg(site files.Location) files.Location {
	egg := site.WithName(strings.TrimSuffix(site.Name(), "/"))
	if n := len(site.Members); n > 0 && site.Name() == "" { // the top of an archive
		egg = files.Location{Path: site.Path, Members: site.Members[:n-1]}
	}
	if dir, name := path.Split(egg.Name()); strings.HasSuffix(name, ".egg") {
		return egg.WithName(dir)
	}
	return site
}
