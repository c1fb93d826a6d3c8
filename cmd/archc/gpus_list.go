package main

// This file lists the GPUs that archc knows.

import (
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/host"
	"archc/internal/list"
)

// allGPUs lists every product, and each architecture that has none.
func allGPUs() []archdb.Target {
	var targets []archdb.Target
	for _, p := range archdb.Products() {
		targets = append(targets, p.Target())
	}
	for _, a := range archdb.Architectures() {
		if !slices.ContainsFunc(targets, func(t archdb.Target) bool { return t.Arch.Capability == a.CC }) {
			targets = append(targets, a.CC.Plain().Target())
		}
	}
	slices.SortStableFunc(targets, func(a, b archdb.Target) int { return a.Arch.Compare(b.Arch) })
	return targets
}

// gpusNamed reads words as one name ("RTX 4090"), or else as several. Each bare architecture is followed by the
// products that have it. No words name them all.
func gpusNamed(words []string) ([]archdb.Target, error) {
	all := allGPUs()
	if len(words) == 0 {
		return all, nil
	}
	named, err := archdb.ParseTargets([]string{strings.Join(words, " ")}, host.GPUs)
	if err != nil {
		several, severalErr := archdb.ParseTargets(words, host.GPUs)
		if severalErr != nil {
			return nil, err
		}
		named = several
	}
	var targets []archdb.Target
	for _, t := range named {
		targets = append(targets, t)
		if !t.Product && t.Driver.Name == "" {
			hasIt := func(p archdb.Target) bool { return p.Product && p.Arch.Capability == t.Arch.Capability }
			targets = append(targets, list.Filter(all, hasIt)...)
		}
	}
	return targets, nil
}
