package toolkits

import (
	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/text"
	"archc/internal/ui"
)

// Listing is the answer of `archc toolkit`.
type Listing struct {
	Schema   int      `json:"schema"`
	Toolkits []Listed `json:"toolkits"`
}

// Listed is an installed toolkit, or something that was fetched.
type Listed struct {
	Name      string `json:"name"`
	Path      string `json:"path"` // of its folder
	IsFetched bool   `json:"fetched"`
	IsDefault bool   `json:"default"` // a build would take it
}

// List finds the installed toolkits, also in some of Python's sites, and all that was fetched.
func List(sites ...string) Listing {
	l, own := Listing{Schema: ui.Schema, Toolkits: []Listed{}}, Default("")
	for _, path := range nvcc.Installed(sites...) {
		if k, err := nvcc.Ask(path); err == nil && !fetch.Holds(path) {
			name := fetch.Item{Kind: fetch.CUDA, CUDA: k.Version}.Name()
			l.Toolkits = append(l.Toolkits, Listed{Name: name, Path: k.Home(), IsDefault: path == own.NVCC})
		}
	}
	for _, f := range fetch.All() {
		listed := ListingOf(f).Toolkits[0]
		listed.IsDefault = f.NVCC() == own.NVCC
		l.Toolkits = append(l.Toolkits, listed)
	}
	return l
}

// ListingOf lists one thing that was fetched.
func ListingOf(f fetch.Fetched) Listing {
	return Listing{Schema: ui.Schema, Toolkits: []Listed{{Name: f.Name(), Path: f.Folder, IsFetched: true}}}
}

// Print writes the listing as a table.
func (l Listing) Print(p ui.Printer) {
	if len(l.Toolkits) == 0 {
		p.Line("no CUDA toolkit is installed; `archc run` will fetch one")
		return
	}
	rows := [][]ui.Cell{ui.Bold.Row("NAME", "FROM", "FOLDER", "")}
	for _, k := range l.Toolkits {
		from, note := "installed", ""
		if k.IsFetched {
			from = "fetched"
		}
		if k.IsDefault {
			note = "a build would take this"
		}
		rows = append(rows, ui.Plain.Row(k.Name, from, ui.ShortPath(k.Path), note))
	}
	p.Table("", rows)
}

// ToFetch returns the toolkit that suits some needs best, on this machine.
func (n Needs) ToFetch() (fetch.Item, error) {
	item := n.versionToFetch(Machine{Usual: usualHostOf(false).describe(), IsJetson: host.IsJetson()})
	if item.CUDA == 0 {
		return item, fix.Advise("name fewer targets, or install an older toolkit yourself").
			Errorf("no toolkit that conda-forge has builds for all of %s", text.List(n.Targets))
	}
	return item, nil
}
