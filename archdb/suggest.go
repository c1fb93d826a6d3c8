package archdb

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"archc/internal/list"
	"archc/internal/text"
)

// suggest returns what an unknown name, squashed and without its brand, was meant to be. A GPU that archc lacks looks
// just like a slip: a GTX 760 is one key from a GTX 750, and a generation older. So a product is suggested only where any
// GPU of that name would have its architecture.
func suggest(name string) (meant string, ok bool) {
	if !strings.ContainsAny(name, "0123456789") {
		return nearWord(name)
	}
	products := Products()
	if number := geForceNumber(name); number != "" {
		if p, ok := list.Find(products, func(p Product) bool { return geForceNumber(squash(p.Name)) == number }); ok {
			return p.Name, true
		}
	}
	series := seriesOf(name)
	peers := list.Filter(products, func(p Product) bool {
		return slices.ContainsFunc(append(p.Aliases, p.Name), func(known string) bool { return seriesOf(squash(known)) == series })
	})
	if series == "" || peers == nil || !list.Every(peers, func(p Product) bool { return p.CC == peers[0].CC }) {
		return "", false
	}
	names := map[string]string{}
	for _, p := range peers {
		names[squash(p.Name)] = p.Name
	}
	return names[text.Nearest(name, slices.Sorted(maps.Keys(names)))], true
}

var (
	geForceName    = text.Pattern(`^[gtrx]{0,3}([1-9]\d[3-9]\d)(ti|super)?$`)
	dataCentreName = text.Pattern(`^[a-z]\d`)
)

// geForceNumber returns the 4090 of "rtx4090", "4090" or "rxt4090". One letter before it would make it a workstation card.
func geForceNumber(name string) string {
	if m := geForceName().FindStringSubmatch(name); m != nil && !dataCentreName().MatchString(name) {
		return m[1]
	}
	return ""
}

// seriesOf returns the part of a name that tells its generation, if any: the 40 of an RTX 4090, or the h of an H100.
func seriesOf(name string) string {
	if number := geForceNumber(name); number != "" {
		return number[:2]
	}
	if dataCentreName().MatchString(name) {
		return name[:1]
	}
	return ""
}

// nearWord mends a slip in the name of a generation or a Jetson.
func nearWord(name string) (string, bool) {
	words := map[string]string{"native": "native"}
	for _, a := range db().Architectures {
		words[a.Generation] = a.Generation
	}
	for _, p := range list.Filter(Products(), func(p Product) bool { return p.CC.Info().Tegra }) {
		for _, known := range append(p.Aliases, p.Name) {
			if !strings.ContainsAny(known, "0123456789") {
				words[squash(known)] = p.Name
			}
		}
	}
	nearest := text.Nearest(name, slices.Sorted(maps.Keys(words)))
	return words[nearest], levenshtein.ComputeDistance(name, nearest) <= min(2, len(nearest)/3)
}
