package python

import (
	"encoding/csv"
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archc/archdb/files"
	"archc/archdb/text"
)

// Distribution is an installed or packed project. Its paths may lead into archives.
type Distribution struct {
	Name, Version string
	Site          string   // what its paths start with, up to and with the last "/" or "!"
	Metadata      string   // its .dist-info, .egg-info or EGG-INFO
	Binaries      []string // the files in its RECORD that may hold device code, from Site
	Packages      []string // its top-level names

	// Known only of one that is installed on this machine.
	Origin    string   // the folder, file or URL that it came from, if not from an index
	Editable  []string // the folders outside Site that it is imported from
	Requested bool     // asked for by name, not as a dependency
	Installed time.Time
}

// NormalName writes a project's name as indexes compare it.
func NormalName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

var metadataFile = text.Pattern(`^(.*[/!])?(([^/!]+)\.(?:dist|egg)-info|EGG-INFO)/(RECORD|top_level\.txt|METADATA|PKG-INFO|direct_url\.json)$`)

// IsMetadata reports whether a file says something of a distribution or of PyTorch.
func IsMetadata(name string) bool {
	return (strings.Contains(name, "-info/") || strings.Contains(name, "EGG-INFO/")) && metadataFile().MatchString(name) ||
		strings.HasSuffix(name, "/"+TorchVersionFile) || strings.HasSuffix(name, "!"+TorchVersionFile)
}

// Index collects what the files for which IsMetadata holds say.
type Index struct {
	Distributions []*Distribution
	Torches       []Torch
	byFolder      map[string]*Distribution
}

// Add reads one such file.
func (x *Index) Add(name, content string) {
	m := metadataFile().FindStringSubmatch(name)
	if m == nil {
		if t := ParseTorch(strings.TrimSuffix(name, TorchVersionFile), content); t.Version != "" {
			x.Torches = append(x.Torches, t)
		}
		return
	}
	d := x.byFolder[m[1]+m[2]]
	if d == nil {
		d = &Distribution{Site: m[1], Metadata: m[1] + m[2]}
		if d.Name, d.Version, _ = strings.Cut(m[3], "-"); d.Name != "" {
			d.Packages = []string{strings.ToLower(d.Name)} // where nothing lists its files
		}
		if x.byFolder == nil {
			x.byFolder = map[string]*Distribution{}
		}
		x.byFolder[d.Metadata], x.Distributions = d, append(x.Distributions, d)
	}
	d.read(m[4], content)
}

var (
	headerField = text.Pattern(`(?m)^(Name|Version): *(\S+)`)
	sourceLike  = []string{".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".cu", ".cpp", ".txt", ".json", ".md", ".cmake"}
)

func (d *Distribution) read(file, content string) {
	switch file {
	case "METADATA", "PKG-INFO":
		header, _, _ := strings.Cut(content, "\n\n")
		for _, m := range headerField().FindAllStringSubmatch(header, 2) {
			*map[string]*string{"Name": &d.Name, "Version": &d.Version}[m[1]] = m[2]
		}
	case "top_level.txt":
		d.Packages = append(d.Packages, strings.Fields(content)...)
	case "direct_url.json":
		var origin struct {
			URL string `json:"url"`
			VCS struct {
				VCS    string `json:"vcs"`
				Commit string `json:"commit_id"`
			} `json:"vcs_info"`
			Dir struct {
				Editable bool `json:"editable"`
			} `json:"dir_info"`
		}
		_ = json.Unmarshal([]byte(content), &origin)
		if d.Origin = origin.URL; origin.VCS.VCS != "" {
			d.Origin = origin.VCS.VCS + "+" + origin.URL + "@" + origin.VCS.Commit
		} else if u, err := url.Parse(origin.URL); err == nil && u.Scheme == "file" {
			d.Origin = u.Path
		}
		if origin.Dir.Editable {
			d.Editable = []string{}
		}
	case "RECORD":
		rows := csv.NewReader(strings.NewReader(content))
		rows.FieldsPerRecord, rows.LazyQuotes, rows.ReuseRecord = -1, true, true
		for row, err := rows.Read(); err == nil; row, err = rows.Read() {
			top, _, _ := strings.Cut(row[0], "/")
			if strings.HasSuffix(top, ".dist-info") {
				continue
			}
			if !slices.Contains(sourceLike, path.Ext(row[0])) || strings.HasPrefix(top, "__editable__") {
				d.Binaries = append(d.Binaries, strings.Clone(row[0]))
			}
			if top = strings.TrimSuffix(top, ".py"); !slices.Contains(d.Packages, top) && top != ".." && top != "__pycache__" {
				d.Packages = append(d.Packages, strings.Clone(top))
			}
		}
	}
}

// Owner returns the distribution that a file belongs to, or nil.
func (x *Index) Owner(file string) *Distribution {
	var byPackage *Distribution
	for _, d := range x.Distributions {
		if slices.ContainsFunc(d.Editable, func(dir string) bool { return strings.HasPrefix(file, dir+"/") }) {
			return d
		}
		rest, ok := strings.CutPrefix(file, d.Site)
		if !ok {
			continue
		}
		rest, _, _ = strings.Cut(rest, "!")
		if slices.Contains(d.Binaries, rest) {
			return d
		}
		if top := rest[:strings.IndexAny(rest+"/", "/.")]; slices.Contains(d.Packages, top) || strings.HasSuffix(d.Metadata, "EGG-INFO") {
			byPackage = d
		}
	}
	return byPackage
}

// TorchFor returns the PyTorch nearest to a path: in its own site, else in the same archive or image if that
// has only one.
func (x *Index) TorchFor(file string) Torch {
	var best Torch
	var inArchive []Torch
	archive, _, packed := strings.Cut(file, "!")
	for _, t := range x.Torches {
		site := t.Site
		if egg := strings.LastIndexAny(strings.TrimRight(site, "/!"), "/!"); strings.HasSuffix(strings.TrimRight(site, "/!"), ".egg") {
			site = site[:egg+1]
		}
		if strings.HasPrefix(file, site) && len(t.Site) > len(best.Site) {
			best = t
		}
		if packed && strings.HasPrefix(t.Site, archive+"!") {
			inArchive = append(inArchive, t)
		}
	}
	if best.Version == "" && len(inArchive) == 1 {
		return inArchive[0]
	}
	return best
}

// Installed reads the distributions in the given sites.
func Installed(sites ...string) []*Distribution {
	var x Index
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, e := range entries {
			folder := filepath.Join(site, e.Name())
			switch filepath.Ext(folder) {
			case ".egg-link": // setup.py develop
				project, _, _ := strings.Cut(readSmall(folder), "\n")
				x.Distributions = append(x.Distributions, &Distribution{
					Name: strings.TrimSuffix(e.Name(), ".egg-link"), Site: site + "/", Metadata: folder, Origin: project, Editable: []string{project},
				})
				continue
			case ".egg":
				folder = filepath.Join(folder, "EGG-INFO")
			case ".dist-info", ".egg-info":
			default:
				continue
			}
			for _, name := range []string{"METADATA", "PKG-INFO", "RECORD", "top_level.txt", "direct_url.json"} {
				if content := readSmall(filepath.Join(folder, name)); content != "" {
					x.Add(filepath.ToSlash(filepath.Join(folder, name)), content)
				}
			}
		}
	}
	for _, d := range x.Distributions {
		if info, err := os.Stat(d.Metadata); err == nil {
			d.Installed = info.ModTime()
		}
		d.Requested = files.Exists(filepath.Join(d.Metadata, "REQUESTED"))
		if len(d.Editable) == 0 && d.Editable != nil {
			d.Editable = d.editableFolders()
		}
	}
	return x.Distributions
}

var finderPath = text.Pattern(`['"](/[^'"\n]+)['"]`)

// editableFolders reads where an editable install points: the lines of its .pth files, and the paths in
// setuptools' finder. Other back ends' finders are not read, so failing those it is the project's folder.
func (d *Distribution) editableFolders() []string {
	var folders []string
	for _, name := range d.Binaries {
		content := ""
		if strings.HasSuffix(name, ".pth") || strings.HasPrefix(name, "__editable__") {
			content = readSmall(d.Site + name)
		}
		candidates := strings.Split(content, "\n")
		for _, m := range finderPath().FindAllStringSubmatch(content, -1) {
			if candidates = append(candidates, m[1]); !files.IsDir(m[1]) { // a top-level module
				candidates = append(candidates, filepath.Dir(m[1]))
			}
		}
		for _, dir := range candidates {
			if filepath.IsAbs(dir) && dir != "/" && files.IsDir(dir) && !slices.Contains(folders, filepath.Clean(dir)) {
				folders = append(folders, filepath.Clean(dir))
			}
		}
	}
	if folders == nil && files.IsDir(d.Origin) {
		return []string{d.Origin}
	}
	return folders
}

// Files lists what to read for the device code of an installed distribution.
func (d *Distribution) Files() []string {
	var paths []string
	for _, name := range d.Binaries {
		paths = append(paths, filepath.Join(d.Site, name))
	}
	if len(paths) == 0 { // no RECORD
		for _, name := range d.Packages {
			modules, _ := filepath.Glob(escapeGlob(filepath.Join(d.Site, name)) + ".*so")
			paths = append(append(paths, filepath.Join(d.Site, name)), modules...)
		}
	}
	return append(slices.DeleteFunc(paths, func(p string) bool { return !files.Exists(p) }), Modules(d.Editable...)...)
}

// Modules lists the shared libraries under folders that are not sites, leaving out build folders, whose
// copies are never imported.
func Modules(folders ...string) []string {
	var found []string
	for _, folder := range folders {
		_ = filepath.WalkDir(folder+"/", func(path string, e os.DirEntry, err error) error {
			switch {
			case err != nil || path == folder+"/":
			case e.IsDir() && (e.Name() == "build" || strings.HasPrefix(e.Name(), ".") || IsEnvironment(path)):
				return filepath.SkipDir
			case !e.IsDir() && isLibrary(e.Name()) && files.Exists(path):
				found = append(found, path)
			}
			return nil //nolint:nilerr // Python cannot import from a folder that cannot be read
		})
	}
	return found
}

func isLibrary(name string) bool {
	return strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.")
}

// Importable lists the shared libraries and zipped eggs in the environment's sites.
func (e *Env) Importable(installed []*Distribution) []string {
	paths := Modules(e.Sites...)
	for _, site := range e.Sites {
		eggs, _ := filepath.Glob(filepath.Join(escapeGlob(site), "*.egg"))
		paths = append(paths, slices.DeleteFunc(eggs, files.IsDir)...)
	}
	for _, d := range installed { // in folders that Modules passes over
		for _, name := range d.Binaries {
			if file := filepath.Join(d.Site, name); isLibrary(path.Base(name)) && files.Exists(file) {
				paths = append(paths, file)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Built lists the modules that setuptools has left in a project's build folder. While they are newer than their
// sources it builds nothing.
func Built(project string) []string {
	folders, _ := filepath.Glob(filepath.Join(escapeGlob(project), "build", "lib*"))
	return Modules(folders...)
}

// IsEnvironment reports whether a folder is a virtual or conda environment.
func IsEnvironment(dir string) bool {
	return files.Exists(filepath.Join(dir, "pyvenv.cfg")) || files.Exists(filepath.Join(dir, "conda-meta"))
}

// Outside lists what a site's .pth files add to the search path from outside it, eggs aside.
func Outside(site string) []string {
	var folders []string
	names, _ := filepath.Glob(filepath.Join(escapeGlob(site), "*.pth"))
	for _, name := range names {
		for line := range strings.Lines(readSmall(name)) {
			if dir := strings.TrimSpace(line); filepath.IsAbs(dir) && files.IsDir(dir) && !strings.HasPrefix(dir, site) {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}
