package archdb

import (
	"slices"
	"strings"

	"archc/internal/fix"
)

// JetPack is a row of data/jetpacks.toml.
type JetPack struct {
	Versions []string
	L4T      []string
	Drivers  []string // as nvidia-smi shows them
	CUDA     CUDA
	Chips    []Capability
	Desktop  bool // its driver also takes SASS built for desktop GPUs of the same major
	Sourced
}

func (j JetPack) supports(t Target) bool { return slices.Contains(j.Chips, t.Arch.Chip()) }

// parseJetPack takes a version at any precision; a bare major means its first release.
func parseJetPack(version string) (Driver, error) {
	_, isVersion := parseDotted(version)
	agrees := func(v string) bool { return strings.HasPrefix(version+".", v+".") || strings.HasPrefix(v, version+".") }
	var known []string
	for _, row := range db().JetPacks {
		if isVersion && slices.ContainsFunc(row.Versions, agrees) {
			return Driver{Name: "jetpack-" + version, CUDA: row.CUDA, jetPack: &row}, nil
		}
		known = append(known, row.Versions...)
	}
	return Driver{}, fix.Advise("name one of %s, or its CUDA version, such as cuda-12.6", strings.Join(known, ", ")).
		Errorf("unknown JetPack %q", version)
}

// IsJetPack reports whether the driver is known as a JetPack.
func (d Driver) IsJetPack() bool { return d.jetPack != nil }

// JetPackOfL4T returns the name of the JetPack with this release of Linux for Tegra, such as "36.4.3".
func JetPackOfL4T(release string) (string, bool) {
	version, _ := parseDotted(release)
	return latestJetPack(version, func(j JetPack) []string { return j.L4T })
}

// latestJetPack names the last JetPack that is of a version's major and not after it. So a release that is newer than
// the table is taken for the one before it, and not for the newest of all.
func latestJetPack(version Release, versionsOf func(JetPack) []string) (name string, found bool) {
	for _, j := range db().JetPacks {
		for _, written := range versionsOf(j) {
			known, _ := parseDotted(written)
			if len(version) > 0 && known[0] == version[0] && !version.before(known) {
				name, found = "jetpack-"+j.Versions[0], true
			}
		}
	}
	return name, found
}

// On returns what a driver means on a GPU: a Jetson's version stands for its JetPack.
func (d Driver) On(gpu Capability) Driver {
	name, isJetPack := latestJetPack(d.release, func(j JetPack) []string { return j.Drivers })
	if isJetPack && gpu.isTegra() {
		d, _ = ParseDriver(name)
	}
	return d
}

// jetsonsTakeDesktopSASS reports whether, with a CUDA version, a Jetson's driver and nvlink take SASS for the desktop
// GPUs of its major.
func jetsonsTakeDesktopSASS(v CUDA) bool {
	return slices.ContainsFunc(db().JetPacks, func(j JetPack) bool { return j.Desktop && j.CUDA <= v })
}
