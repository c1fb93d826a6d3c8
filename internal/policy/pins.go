package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/text"
)

const (
	// PinsFile is at the top of a mirror. Build folders point at mirrors for years, so every later
	// archc must read every format of it.
	PinsFile   = "archc-pins.toml"
	pinsFormat = 1
)

// Pins are variables that a shim takes as set, unless the environment sets them.
type Pins map[string]string

// Identity returns the pins that set one mirror apart from another. It leaves out the pins that only tune a build or a
// verdict, since a build compiles everything again for a mirror with another path.
func (p Pins) Identity() Pins {
	identity := maps.Clone(p)
	tuning := []Key{
		KeyToolkit, KeyCure, KeyLauncher, KeyJobs, KeyMemory, KeyPipeline, KeyAllowJIT, KeyStrict, KeyIgnore, KeyExpect,
	}
	for _, key := range tuning {
		delete(identity, key.Variable())
	}
	return identity
}

// Encode writes the pins as their file holds them.
func (p Pins) Encode() []byte {
	const header = "# Written by archc: what its nvcc uses where the environment says nothing.\n"
	data := fmt.Appendf(nil, header+"format = %d\n\n[variables]\n", pinsFormat)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		data = fmt.Appendf(data, "%s = %s\n", name, QuoteTOML(text.EscapeBytes(p[name])))
	}
	return data
}

// ReadPins reads a file of pins; there are none if it is missing.
func ReadPins(path string) (Pins, error) {
	data, err := files.ReadRegular(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stored struct {
		Format    int
		Variables Pins
	}
	if err == nil {
		err = checkShape(path, string(data))
	}
	if err == nil {
		err = toml.Unmarshal(data, &stored)
	}
	if err == nil && stored.Format != pinsFormat {
		err = fmt.Errorf("it has format %d, and this archc reads format %d", stored.Format, pinsFormat)
	}
	if err != nil {
		return nil, fix.Advise("run `archc home` or `archc cmake` again, with the newest archc").
			Errorf("cannot read %s: %w", path, err)
	}
	for name, value := range stored.Variables {
		stored.Variables[name] = text.UnescapeBytes(value)
	}
	return stored.Variables, nil
}

// PinsBeside reads the pins of the mirror whose bin folder holds shim.
func PinsBeside(shim string) (Pins, error) {
	if filepath.Base(shim) != "nvcc" {
		return nil, nil
	}
	return ReadPins(filepath.Join(filepath.Dir(filepath.Dir(shim)), PinsFile))
}
