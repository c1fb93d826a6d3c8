package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/internal/host"
	"archc/internal/scan"
	"archc/plugins/projects"
)

func fromTorchList(value string) (s source, err error) {
	s.origin = projects.TorchList
	items := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ;,\t\n", r) })
	for _, item := range items {
		if arch, ok := archdb.ParseArch(item); ok && strings.HasSuffix(strings.ToUpper(item), "+PTX") {
			s.ptx = append(s.ptx, arch)
		}
	}
	s.targets, err = archdb.ParseTargets(items, host.GPUs)
	return s, err
}

// fromCodes takes the GPUs that have SASS, or where none has, those of the other images. An `a` or `f` image counts
// for its GPU, as it is the build's business which sources need one.
func fromCodes(origin string, codes []archdb.Code) source {
	s := source{origin: origin}
	hasSASS := slices.ContainsFunc(codes, func(c archdb.Code) bool { return c.Kind == archdb.SASS })
	for _, c := range codes {
		if c.Kind == archdb.PTX && c.IsPlain() {
			s.ptx = append(s.ptx, c.Arch)
		}
		isKnown := slices.ContainsFunc(s.targets, func(t archdb.Target) bool { return t.Arch == c.Plain() })
		counts := c.Kind == archdb.SASS || !hasSASS
		if counts && !isKnown {
			s.targets = append(s.targets, c.Plain().Target())
		}
	}
	return s
}

// codesUnder lists the images in everything under a path.
func codesUnder(path string) ([]archdb.Code, error) {
	if err := scan.Check(path); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var codes []archdb.Code
	var damaged error
	scanner := scan.Scanner{Visit: func(it scan.Item) {
		mu.Lock()
		defer mu.Unlock()
		if it.Err != nil || it.File.Damage != nil {
			damaged = fmt.Errorf("%s is damaged", it.Location)
			return
		}
		codes = archdb.SortedCodes(append(codes, it.File.Codes()...))
	}}
	scanner.Scan(path)
	if damaged == nil && len(codes) == 0 {
		return nil, fmt.Errorf("%s holds no device code", path)
	}
	return codes, damaged
}
