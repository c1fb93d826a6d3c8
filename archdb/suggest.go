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
// just like a slip: a GTX 760 is one key from a GTX 750, and a generation older. So a product is suggested only where
// any GPU of that name would have its architecture.
func suggest(name string) (meant string, ok bool) {
	if !strings.ContainsAny(name, digits) {
		return nearWord(name)
	}
	number, series := geForceNumber(name), seriesOf(name)
	sameNumber, found := list.Find(Products(), func(p Product) bool { return geForceNumber(squash(p.Name)) == number })
	if found && number != "" {
		return sameNumber.Name, true
	}
	peers := list.Filter(Products(), func(p Product) bool {
		return slices.ContainsFunc(p.names(), func(known string) bool { return seriesOf(squash(known)) == series })
	})
	if series == "" || len(peers) == 0 || !list.Every(peers, func(p Product) bool { return p.CC == peers[0].CC }) {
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

// geForceNumber returns the 4090 of "rtx4090", "4090" or "rxt4090". With one letter before the number, the name would
// be a workstation card's.
func geForceNumber(name string) string {
	if m := geForceName().FindStringSubmatch(name); len(m) > 0 && !dataCentreName().MatchString(name) {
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

// nearWord returns the generation or Jetson whose name is a slip away.
func nearWord(name string) (string, bool) {
	words := map[string]string{"native": "native"}
	for _, a := range Architectures() {
		words[a.Generation] = a.Generation
	}
	for _, p := range Products() {
		for _, known := range p.names() {
			if p.CC.isTegra() && !strings.ContainsAny(known, digits) {
				words[squash(known)] = p.Name
			}
		}
	}
	nearest := text.Nearest(name, slices.Sorted(maps.Keys(words)))
	return words[nearest], levenshtein.ComputeDistance(name, nearest) <= min(2, len(nearest)/3)
}
