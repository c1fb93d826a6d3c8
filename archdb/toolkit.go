package archdb

import (
	"fmt"
	"slices"

	"archc/internal/list"
)

// Toolkit is a row of data/toolkits.toml.
type Toolkit struct {
	CUDA       CUDA
	ISA        ISA
	Driver     int        // the driver branch that came with it
	Floor      Release    // on the first row of a major: the oldest driver for SASS from its later minors
	Default    Capability // what nvcc builds when the line names nothing
	GCC        int        // the newest major that nvcc accepts
	DriverOnly bool       `toml:"driver_only"`
	Sourced
}

// Info returns the toolkit's row, which is empty if the database lacks the version.
func (v CUDA) Info() Toolkit {
	row, _ := list.Find(db().Toolkits, func(t Toolkit) bool { return t.CUDA == v })
	return row
}

// Known reports whether the database has the version.
func (v CUDA) Known() bool { return v.Info().CUDA != 0 }

// NewestToolkit is the last version that the database has.
func NewestToolkit() CUDA { return db().Toolkits[len(db().Toolkits)-1].CUDA }

// Builds reports what the database knows of whether the toolkit builds the architecture.
func (v CUDA) Builds(a Arch) Fit {
	first, last := a.Toolkits()
	switch {
	case a.Capability < Architectures()[0].CC && v >= db().Toolkits[0].CUDA:
		return No // older than the table, and gone before its first toolkit
	case first == 0:
		return Unsure
	case v < first, last != 0 && v > last:
		return No
	case !v.Known():
		return Unsure
	}
	return Yes
}

// IsDropped reports whether the newest toolkit no longer builds the architecture.
func (a Arch) IsDropped() bool { return NewestToolkit().Builds(a) == No }

// toolkitsThat lists the released toolkits that pass a test, from old to new.
func toolkitsThat(passes func(CUDA) bool) []CUDA {
	var versions []CUDA
	for _, k := range db().Toolkits {
		if !k.DriverOnly && passes(k.CUDA) {
			versions = append(versions, k.CUDA)
		}
	}
	return versions
}

// servedBy reports whether a toolkit makes SASS that the target runs.
func (t Target) servedBy(v CUDA) bool {
	builds := func(c Capability) bool {
		own := Arch{c, t.Arch.Suffix}
		return v.Builds(own) == Yes && t.Takes(own.As(SASS)) == Yes
	}
	return slices.ContainsFunc(t.Arch.Names(), builds) && t.Assumed().Meets(NeedOfToolkit(v)) == Yes
}

// fullyServed reports whether every target's driver is as new as a toolkit, so that it also compiles its PTX.
func fullyServed(targets []Target, v CUDA) bool {
	return list.Every(targets, func(t Target) bool { return t.Assumed().Meets(Need{CUDA: v}) == Yes })
}

// ToolkitFor returns a toolkit that makes SASS which all the targets run, or zero. It is the newest that their
// drivers fully serve, and of CUDA 12 where that will do, as CUDA 12 builds for the most GPUs.
func ToolkitFor(targets []Target) CUDA {
	usable := toolkitsThat(func(v CUDA) bool {
		return list.Every(targets, func(t Target) bool { return t.servedBy(v) })
	})
	if len(usable) == 0 {
		return 0
	}
	usable = prefer(usable, func(v CUDA) bool { // it knows each chip by the name that the target has
		return list.Every(targets, func(t Target) bool { return v.Builds(t.Arch) == Yes })
	})
	usable = prefer(usable, func(v CUDA) bool { return fullyServed(targets, v) })
	usable = prefer(usable, func(v CUDA) bool { return v.Major() == 12 })
	return slices.Max(prefer(usable, func(v CUDA) bool { return v.Info().Unsure == "" }))
}

// prefer narrows a list to the items that have a quality, if any has it.
func prefer[T any](items []T, has func(T) bool) []T {
	if !slices.ContainsFunc(items, has) {
		return items
	}
	return list.Filter(items, has)
}

// Toolkits describes the toolkits that make SASS which the target runs, as "CUDA 10.0 to 11.8". It is empty
// if the database knows of none.
func (t Target) Toolkits() string { return describeToolkits(toolkitsThat(t.servedBy)) }

// BuiltBy describes the toolkits whose nvcc knows the architecture by this very name. It is empty if the database
// knows of none. Where the oldest toolkit here is among them, older ones may be too, so it names only the last.
func (a Arch) BuiltBy() string {
	builders := toolkitsThat(func(v CUDA) bool { return v.Builds(a) == Yes })
	if slices.Contains(builders, ToolkitVersions()[0]) {
		return fmt.Sprintf("CUDA %s or older", slices.Max(builders))
	}
	return describeToolkits(builders)
}

func describeToolkits(versions []CUDA) string {
	if len(versions) == 0 {
		return ""
	}
	first, last := versions[0], slices.Max(versions)
	switch last {
	case NewestToolkit():
		return fmt.Sprintf("CUDA %s or newer", first)
	case first:
		return "CUDA " + first.String()
	}
	return fmt.Sprintf("CUDA %s to %s", first, last)
}

// ToolkitVersions lists the versions that have a toolkit, the oldest first.
func ToolkitVersions() (all []CUDA) {
	for _, t := range db().Toolkits {
		if !t.DriverOnly {
			all = append(all, t.CUDA)
		}
	}
	return all
}
