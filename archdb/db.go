package archdb

import (
	"embed"
	"fmt"
	"sync"

	"github.com/BurntSushi/toml"

	"archc/internal/list"
)

//go:embed data/*.toml
var data embed.FS

// Sourced says where a row's facts come from.
type Sourced struct {
	Source []string // keys of data/sources.toml
	Unsure string   // what in the row is inferred rather than documented
}

// Architecture is a row of data/architectures.toml.
type Architecture struct {
	CC          Capability
	Generation  string
	First, Last CUDA       // the toolkits that build it; Last is zero while they still do
	Specific    CUDA       // the first toolkit with its "a" form
	FamilyFrom  CUDA       `toml:"family_from"` // the first toolkit with its "f" form
	Tegra       bool       // a Jetson's chip
	Chip        string     // its name in a Jetson's device tree
	Renamed     Capability // what later toolkits call the same chip
	LastDriver  CUDA       `toml:"last_driver"`
	Sourced
}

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

type productRow struct {
	CC    Capability
	Names []string // each "name" or "name|alias|alias"
	Host  CPU
	Sourced
}

type ambiguity struct {
	Name  string
	Means []string
}

type database struct {
	Sources        map[string]string
	Architectures  []Architecture
	Toolkits       []Toolkit
	JetPacks       []JetPack
	Products       []productRow
	Ambiguous      []ambiguity
	DataCentre     namesRow `toml:"data_centre"`
	Libraries      []Library
	Shipped        []Library
	Closed         []namesRow
	Distributions  []namesRow
	Loaders        []namesRow
	Uncalled       []uncalledRow
	Floors         []namesRow
	Dispatched     []namesRow
	Torch          []TorchBuild
	TorchEnded     []endedRow      `toml:"torch_ended"`
	TorchCompilers []TorchCompiler `toml:"torch_compilers"`
	Zstd           struct {
		CUDA CUDA
		Sourced
	}
}

// The embedded tables are decoded on first use. The shim starts once for each source, and reads only those of db.
var (
	db      = sync.OnceValue(func() *database { return decode("architectures", "jetpacks", "products", "software", "toolkits") })
	torchDB = sync.OnceValue(func() *database { return decode("torch") })
)

// decode reads some of the tables in data.
func decode(names ...string) *database {
	var d database
	for _, name := range names {
		DecodeTable(data, "data/"+name+".toml", &d)
	}
	return &d
}

// DecodeTable reads a TOML file that is embedded in the program. A fault in it, or a key that rows has no field for, is
// a bug that every test finds, so it panics.
func DecodeTable(tables embed.FS, path string, rows any) {
	meta, err := toml.DecodeFS(tables, path, rows)
	if err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprintf("%s: %v %v", path, err, meta.Undecoded()))
	}
}

// Architectures lists the known architectures from old to new.
func Architectures() []Architecture { return db().Architectures }

// Info returns the capability's row; it is empty for one that the database has never heard of.
func (c Capability) Info() Architecture {
	return *c.row()
}

// row spares the copy, as a verdict asks for each image.
func (c Capability) row() *Architecture {
	rows := db().Architectures
	for i := range rows {
		if rows[i].CC == c {
			return &rows[i]
		}
	}
	return &noArchitecture
}

var noArchitecture Architecture

// Known reports whether the database has the capability.
func (c Capability) Known() bool { return c.row().CC != 0 }

// Chip returns the capability's current name, so that two names of one chip compare equal.
func (c Capability) Chip() Capability {
	if renamed := c.row().Renamed; renamed != 0 {
		return renamed
	}
	return c
}

// Names lists every name that toolkits have had for the capability's chip, its own first.
func (c Capability) Names() []Capability {
	names := []Capability{c}
	for _, a := range db().Architectures {
		if a.CC != c && (a.CC == c.Chip() || a.Renamed == c) {
			names = append(names, a.CC)
		}
	}
	return names
}

// Toolkits returns the first and last toolkit that build the architecture. First is zero if the database
// knows of none, and last is zero while current ones do.
func (a Arch) Toolkits() (first, last CUDA) {
	row := a.Info()
	return map[Suffix]CUDA{"": row.First, Specific: row.Specific, Family: row.FamilyFrom}[a.Suffix], row.Last
}

// Builds reports what the database knows of whether the toolkit builds the architecture.
func (v CUDA) Builds(a Arch) Fit {
	first, last := a.Toolkits()
	switch {
	case a.Capability < db().Architectures[0].CC && v >= db().Toolkits[0].CUDA:
		return No // older than the table, and gone before its first toolkit
	case first == 0:
		return Unsure
	case v < first || last != 0 && v > last:
		return No
	case !v.Known():
		return Unsure
	}
	return Yes
}

// Info returns the toolkit's row; it is empty for one that the database has never heard of.
func (v CUDA) Info() Toolkit {
	row, _ := list.Find(db().Toolkits, func(t Toolkit) bool { return t.CUDA == v })
	return row
}

// NewestToolkit is the last version that the database has.
func NewestToolkit() CUDA { return db().Toolkits[len(db().Toolkits)-1].CUDA }

// Known reports whether the database has the version.
func (v CUDA) Known() bool { return v.Info().CUDA != 0 }
