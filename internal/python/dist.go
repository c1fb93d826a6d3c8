package python

import (
	"encoding/csv"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"archc/internal/files"
	"archc/internal/list"
	"archc/internal/text"
)

// Distribution is an installed or packed project.
type Distribution struct {
	Name, Version string
	Site          string   // the folder that its paths start from, as text; see Locate
	Metadata      string   // its .dist-info, .egg-info or EGG-INFO
	Binaries      []string // the files in its RECORD that may hold device code, from Site
	Packages      []string // its top-level names

	Installer string // pip, uv or conda; empty in a wheel

	// Known only of a distribution that is installed on this machine.
	Origin       string   // the folder, file or URL that it came from, if not from an index
	Subdirectory string   // of the project, in that repository or archive
	Editable     []string // the folders outside Site that it is imported from; nil unless it is editable
	Beside       []string // the libraries that it loads from elsewhere in that project
	Requested    bool     // asked for by name, not as a dependency
	Installed    time.Time

	tags []string        // of its wheel
	site *files.Location // nil where Site says all, as it is on disk
}

// Locate returns where one of the distribution's paths leads.
func (d *Distribution) Locate(name string) files.Location {
	if d.site == nil {
		return files.Location{Path: d.Site + name}
	}
	return d.site.WithName(d.site.Name() + name)
}

// IsFromWheel reports whether the distribution was installed from a wheel's path or URL.
func (d *Distribution) IsFromWheel() bool {
	origin, _, _ := strings.Cut(d.Origin, "#")
	origin, _, _ = strings.Cut(origin, "?")
	return strings.HasSuffix(origin, ".whl") || strings.HasSuffix(d.Origin, ".whl")
}

// NormalName writes a project's name as indexes compare it.
func NormalName(name string) string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("-_.", r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}

// metadataFiles are the files that read knows.
var metadataFiles = []string{"METADATA", "PKG-INFO", "RECORD", "WHEEL", "top_level.txt", "INSTALLER", "direct_url.json"}

var headerField = text.Pattern(`(?m)^(Name|Version): *(\S+)`)

// read takes in one file of the distribution's metadata.
func (d *Distribution) read(file, content string) {
	switch file {
	case "METADATA", "PKG-INFO":
		d.readHeader(content)
	case "top_level.txt":
		d.Packages = append(d.Packages, strings.Fields(content)...)
	case "INSTALLER":
		d.Installer = list.FirstOr(strings.Fields(content), "")
	case "direct_url.json":
		d.readOrigin(content)
	case "WHEEL":
		d.readTags(content)
	case "RECORD":
		d.readRecord(content)
	}
}

func (d *Distribution) readHeader(content string) {
	header, _, _ := strings.Cut(content, "\n\n")
	for _, m := range headerField().FindAllStringSubmatch(header, 2) {
		if m[1] == "Name" {
			d.Name = m[2]
		} else {
			d.Version = m[2]
		}
	}
}

func (d *Distribution) readOrigin(content string) {
	var origin struct {
		URL, Subdirectory string
		VCS               struct {
			VCS    string
			Commit string `json:"commit_id"`
		} `json:"vcs_info"`
		Dir *struct{ Editable bool } `json:"dir_info"`
	}
	_ = json.Unmarshal([]byte(content), &origin)
	d.Origin = origin.URL
	d.Subdirectory = origin.Subdirectory
	if origin.VCS.VCS != "" {
		d.Origin = strings.TrimSuffix(origin.VCS.VCS+"+"+origin.URL+"@"+origin.VCS.Commit, "@")
	} else if u, err := url.Parse(origin.URL); err == nil && u.Scheme == "file" {
		d.Origin = u.Path
	}
	if origin.Dir != nil && d.Subdirectory != "" {
		d.Origin = path.Join(d.Origin, d.Subdirectory)
		d.Subdirectory = ""
	}
	if origin.Dir != nil && origin.Dir.Editable {
		d.Editable = []string{} // Installed finds the folders
	}
}

func (d *Distribution) readRecord(content string) {
	rows := csv.NewReader(strings.NewReader(content))
	rows.FieldsPerRecord = -1
	rows.LazyQuotes = true
	rows.ReuseRecord = true
	for row, err := rows.Read(); err == nil; row, err = rows.Read() {
		top, _, _ := strings.Cut(row[0], "/")
		if strings.HasSuffix(top, ".dist-info") {
			continue
		}
		if !IsSource(row[0]) || strings.HasPrefix(top, "__editable__") {
			d.Binaries = append(d.Binaries, strings.Clone(row[0]))
		}
		top = strings.TrimSuffix(top, ".py")
		if !slices.Contains(d.Packages, top) && top != ".." && top != "__pycache__" {
			d.Packages = append(d.Packages, strings.Clone(top))
		}
	}
}
