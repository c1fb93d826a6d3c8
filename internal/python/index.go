package python

import (
	"path"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/text"
)

var metadataFile = text.Pattern(`^(.*/)?(([^/]+)\.(?:dist|egg)-info|EGG-INFO)/(RECORD|top_level\.txt|METADATA|PKG-INFO|INSTALLER|direct_url\.json)$`)

// IsMetadata reports whether a file says something of a distribution or of PyTorch.
func IsMetadata(at files.Location) bool {
	name := at.Name()
	if strings.HasSuffix(name, "/"+TorchVersionFile) || name == TorchVersionFile && at.Members != nil {
		return true
	}
	mayMatch := strings.Contains(name, "-info/") || strings.Contains(name, "EGG-INFO/") // quicker than the pattern
	return mayMatch && metadataFile().MatchString(name)
}

// Index collects what the files for which IsMetadataAt holds say.
type Index struct {
	Distributions []*Distribution
	Torches       []Torch

	byFolder   map[string]*Distribution
	torchSites map[Torch]files.Location
}

// Add reads one such file.
func (x *Index) Add(at files.Location, content string) {
	if x.byFolder == nil {
		x.byFolder, x.torchSites = map[string]*Distribution{}, map[Torch]files.Location{}
	}
	m := metadataFile().FindStringSubmatch(at.Name())
	if m == nil {
		site := at.WithName(strings.TrimSuffix(at.Name(), TorchVersionFile))
		if t := ParseTorch(site.String(), content); t.Version != "" {
			x.Torches = append(x.Torches, t)
			x.torchSites[t] = site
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

// Owner returns the distribution that a file belongs to, or nil.
func (x *Index) Owner(file files.Location) *Distribution {
	var byPackage *Distribution
	for _, d := range x.Distributions {
		if slices.ContainsFunc(d.Editable, func(dir string) bool { return strings.HasPrefix(file.Path, dir+"/") }) {
			return d
		}
		if slices.Contains(d.Beside, file.Path) {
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

// Torch returns the PyTorch nearest to a file: in its own site, else in the same archive or image if that
// has only one.
func (x *Index) Torch(file files.Location) Torch {
	var nearest Torch
	var inArchive []Torch
	for _, t := range x.Torches {
		site, ok := x.torchSites[t]
		if !ok {
			site = files.Location{Path: t.Site}
		}
		if _, ok := file.Under(aboveEgg(site)); ok && len(t.Site) > len(nearest.Site) {
			nearest = t
		}
		if file.Members != nil && site.Members != nil && site.Path == file.Path {
			inArchive = append(inArchive, t)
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
