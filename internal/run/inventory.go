package run

import (
	"errors"
	"maps"
	"slices"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/record"
	"archc/internal/verify"
)

// inventory is what has been read of the files that a build made, or may have made. Each file is read once, and any
// selection of them can then be judged.
type inventory struct {
	made     verify.Inventory    // what --verify names, and what the build surely made
	isMade   map[string]bool     // the paths of those, which are judged in any case
	byPath   map[string]contents // all that has been read, by its path on disk
	standard verify.Standard
}

// contents are the binaries in one file on disk, which may be an archive.
type contents []*verify.Binary

func newInventory(req verify.Request, standard verify.Standard) *inventory {
	inv := &inventory{made: verify.Scan(req), byPath: map[string]contents{}, standard: standard}
	inv.add(inv.made.Binaries)
	inv.isMade = list.Set(inv.paths())
	return inv
}

func (inv *inventory) add(binaries []*verify.Binary) {
	for _, b := range binaries {
		inv.byPath[b.Location.Path] = append(inv.byPath[b.Location.Path], b)
	}
}

// read adds those of some files that have not been read. mayBeBuilt says that they may be the build's own.
func (inv *inventory) read(paths []string, mayBeBuilt bool) {
	paths = list.Filter(paths, func(path string) bool { _, isRead := inv.byPath[path]; return !isRead })
	req := inv.made.Request
	req.Arguments, req.Installed = []verify.Argument{{Paths: paths}}, nil
	req.Policy = new(*req.Policy)
	req.Policy.Ignore = nil // what is ignored is left out when it is judged
	req.Fetched = map[string]bool{}
	for _, path := range paths {
		req.Fetched[path] = !mayBeBuilt
		inv.byPath[path] = nil
	}
	if len(paths) > 0 {
		inv.add(verify.Scan(req).Binaries)
	}
}

// contentsOf returns the binaries of some files that have been read.
func (inv *inventory) contentsOf(paths ...string) (all contents) {
	for _, path := range paths {
		all = append(all, inv.byPath[path]...)
	}
	return all
}

func (inv *inventory) paths() []string { return slices.Sorted(maps.Keys(inv.byPath)) }

// judge gives the verdicts on a selection. The floors of the unserved sources exempt nothing.
func (inv *inventory) judge(selection verify.Inventory, unserved []string) verify.Report {
	return verify.Pass(verify.Judge(selection.WithoutFloors(unserved)), inv.standard)
}

// hashes lists the containers that keep accepts.
func (c contents) hashes(keep func(verify.Container) bool) (hashes []fatbin.Hash) {
	for _, b := range c {
		for _, container := range list.Filter(b.Containers, keep) {
			hashes = append(hashes, container.Hash)
		}
	}
	return hashes
}

// compiledCode lists the containers with code that nvcc put into objects, so without those among a program's data.
func (c contents) compiledCode() []fatbin.Hash {
	return c.hashes(func(x verify.Container) bool { return x.HoldsCode && !x.IsEmbedded })
}

// everyHash is the set of all the containers.
func (c contents) everyHash() map[fatbin.Hash]bool {
	all := map[fatbin.Hash]bool{}
	for _, hash := range c.hashes(func(verify.Container) bool { return true }) {
		all[hash] = true
	}
	return all
}

func (c contents) codes() (codes []archdb.Code) {
	for _, b := range c {
		codes = append(codes, b.Holds...)
	}
	return archdb.SortedCodes(codes)
}

// awaitsLink reports whether only the host's link-time optimiser can read a binary.
func awaitsLink(b *verify.Binary) bool { return errors.Is(b.Damage, fatbin.ErrHostLTO) }

func isBroken(b *verify.Binary) bool {
	isDamaged := b.Damage != nil && !awaitsLink(b)
	return b.Err != nil || isDamaged
}

// entries returns the record's entries for the containers, in order. The unserved sources lose their floors.
func (c contents) entries(lookup record.Lookup, unserved []string) (entries []record.Entry) {
	for _, hash := range slices.Sorted(maps.Keys(c.everyHash())) {
		e, found := lookup(hash)
		if slices.Contains(unserved, e.Source) {
			e.Rules = list.Filter(e.Rules, func(r policy.Rule) bool { return !r.Implied })
		}
		if found {
			entries = append(entries, e)
		}
	}
	return entries
}
