package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archc/internal/files"
	"archc/internal/gate"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/record"
)

// A lead is a path that a build was told of or worked in. Leads are taken from every word that is a path, whatever
// option it belongs to, so they do not depend on what archc knows of a tool.

// ownLeads lists the leads in the command, and in the environment that it was given.
func (b *Build) ownLeads() []string {
	callers := []record.Caller{{Dir: b.Dir, Words: slices.Concat(b.Command, record.PlacesIn(os.Environ()))}}
	for _, s := range b.steps {
		callers = append(callers, record.Caller{Dir: s.Dir, Words: s.Args})
	}
	return leadsOf(callers)
}

// shimsLeads lists the leads of the programs that called the shim.
func (b *Build) shimsLeads() []string {
	var callers []record.Caller
	for _, e := range b.events {
		callers = append(callers, e.Callers...)
	}
	return leadsOf(callers)
}

func leadsOf(callers []record.Caller) []string {
	var paths []string
	for _, c := range list.Filter(callers, func(c record.Caller) bool { return c.Dir != "" }) {
		paths = append(paths, c.Dir)
		for _, word := range c.Words {
			for _, path := range pathsIn(word) {
				paths = append(paths, files.Join(c.Dir, path))
			}
		}
	}
	return list.Filter(list.Distinct(paths), files.Exists)
}

// pathsIn returns what may be a path in a word: all of it, or the value in --name=value, NAME=value or -xvalue.
func pathsIn(word string) []string {
	_, value, hasValue := strings.Cut(word, "=")
	switch {
	case word == "", strings.Contains(word, "\n"):
		return nil
	case hasValue && value != "":
		return []string{word, value}
	case strings.HasPrefix(word, "--"):
		return nil
	case strings.HasPrefix(word, "-") && len(word) > len("-x"):
		return []string{word[len("-x"):]}
	}
	return []string{word}
}

// reachableSites lists the sites that the build could have installed into, by their real paths.
func (b *Build) reachableSites(o *outputs) []string {
	var sites []string
	if b.python != nil {
		sites = list.Map(b.python.Sites, files.Real)
	}
	isNamed := func(environment string) bool {
		return slices.ContainsFunc(b.Command, func(word string) bool {
			return slices.Contains(pathsIn(word), filepath.Base(environment))
		})
	}
	named := list.Filter(python.ManagedEnvironments(), isNamed)
	for _, lead := range list.Distinct(slices.Concat(b.ownLeads(), b.shimsLeads(), o.environments, named)) {
		sites = append(sites, python.SitesAround(lead)...)
	}
	return list.Distinct(sites)
}

// findNamedWheels takes the new wheels in the folders that the command names.
func (b *Build) findNamedWheels(o *outputs) {
	for _, folder := range list.Filter(b.ownLeads(), isOneBuilds) {
		entries, _ := os.ReadDir(folder)
		for _, e := range entries {
			if path := filepath.Join(folder, e.Name()); filepath.Ext(path) == ".whl" && b.isNew(path) {
				o.add(path, product, gate.Made)
			}
		}
	}
}

// findAlongLeads looks wherever else the shim's code may have gone: under the leads, and in the environments that tools
// keep. What is new there may be another build's, so it counts only if it holds that code. It reports whether anything
// is new.
func (b *Build) findAlongLeads(o *outputs) bool {
	known := len(o.candidates)
	var paths []string
	for _, environment := range python.ManagedEnvironments() {
		for _, d := range b.installedNow(python.SitesUnder(environment)) {
			paths = append(paths, filesOf(d)...)
		}
	}
	var searched []string
	for _, lead := range list.Distinct(slices.Concat(b.ownLeads(), b.shimsLeads())) { // a folder comes before its own
		isSearched := slices.ContainsFunc(searched, func(dir string) bool { return strings.HasPrefix(lead, dir+"/") })
		if files.IsDir(lead) && isOneBuilds(lead) && !holdsNoOutput(lead) && !isSearched {
			searched = append(searched, lead)
			paths = append(paths, filesUnder(lead)...)
		}
	}
	for _, path := range list.Filter(paths, b.isNewProduct) {
		o.add(path, product, gate.Nearby)
	}
	return len(o.candidates) > known
}
