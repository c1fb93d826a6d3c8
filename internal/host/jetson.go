package host

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/list"
	"archc/internal/text"
)

// IsJetson reports whether this machine is one.
func IsJetson() bool {
	_, isJetson := here().jetson()
	return isJetson
}

// jetson returns the board, if this machine is one.
func (m machine) jetson() (archdb.Target, bool) {
	board, ok := m.boardInDeviceTree()
	if !ok {
		board, ok = m.boardByChipID()
	}
	if !ok {
		return archdb.Target{}, false
	}
	c := card{Target: board.Target()}
	if name, ok := archdb.JetPackOfL4T(m.l4t()); ok {
		c.Driver, _ = archdb.ParseDriver(name)
	} else if cards, err := m.cards(); err == nil { // a container may lack the file with the release
		c.Driver = cards[0].Driver
	}
	return m.withCompat(c), true
}

func (m machine) read(name string) string {
	content, _ := fs.ReadFile(m.root, name)
	return strings.TrimRight(string(content), "\x00\n")
}

// boardInDeviceTree looks also under /sys, where a privileged container has the tree.
func (m machine) boardInDeviceTree() (archdb.Product, bool) {
	for _, tree := range []string{"proc/device-tree/", "sys/firmware/devicetree/base/"} {
		compatible := strings.Split(m.read(tree+"compatible"), "\x00")
		board, ok := boardWith(func(chip string) bool { return slices.Contains(compatible, "nvidia,"+chip) })
		if !ok {
			continue
		}
		if named, _ := archdb.FindProduct(m.read(tree + "model")); named.CC == board.CC {
			return named, true
		}
		return board, true
	}
	return archdb.Product{}, false
}

// boardByChipID reads what Docker leaves visible. The ID in hexadecimal starts the chip's number: 35 is a tegra234.
func (m machine) boardByChipID() (archdb.Product, bool) {
	written := m.read("sys/module/tegra_fuse/parameters/tegra_chip_id")
	if written == "" && m.read("sys/devices/soc0/family") == "Tegra" {
		written = m.read("sys/devices/soc0/soc_id")
	}
	id, err := strconv.Atoi(written)
	if err != nil {
		return archdb.Product{}, false
	}
	return boardWith(func(chip string) bool { return strings.HasPrefix(chip, fmt.Sprintf("tegra%02x", id)) })
}

// boardWith returns the first Jetson whose chip, by its name in the device tree, passes a test.
func boardWith(passes func(chip string) bool) (archdb.Product, bool) {
	return list.Find(archdb.Products(), func(p archdb.Product) bool {
		chip := p.CC.Info().Chip
		return chip != "" && passes(chip)
	})
}

var l4tRelease = text.Pattern(`R(\d+) \(release\), REVISION: ([\d.]+)`)

// l4t returns the release of Linux for Tegra, such as 36.4.3, or nothing.
func (m machine) l4t() string {
	if found := l4tRelease().FindStringSubmatch(m.read("etc/nv_tegra_release")); len(found) > 0 {
		return found[1] + "." + found[2]
	}
	return ""
}
