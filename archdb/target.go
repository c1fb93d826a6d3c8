package archdb

import (
	"slices"
	"strconv"
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// Target is a GPU and its driver.
type Target struct {
	Name    string // the GPU alone, in its one spelling: sm_86, t4
	Arch    Arch
	Host    CPU    // empty where any will do
	Product bool   // named as a product, whose last driver then applies
	Driver  Driver // as named

	NamesHost bool // its Host was named, and does not come with the GPU
}

func (t Target) String() string {
	name := t.Name
	if t.NamesHost {
		name += "/" + string(t.Host)
	}
	if t.Driver.Name != "" {
		name += "@" + t.Driver.Name
	}
	return name
}

// Target is the architecture as a target, which constrains device code only.
func (a Arch) Target() Target { return Target{Name: a.String(), Arch: a} }

// Target is the product as a target.
func (p Product) Target() Target {
	return Target{Name: p.Name, Arch: p.CC.Plain(), Host: p.Host, Product: true}
}

// TakesCompat reports whether the target is a data-centre GPU, on which cuda-compat works as a newer driver.
func (t Target) TakesCompat() bool { return productNamed(t.Name).DataCentre }

// Names writes targets as --target takes them.
func Names(targets []Target) string {
	return strings.Join(text.Strings(targets), ",")
}

// LocalGPUs gives the meaning of "native".
type LocalGPUs func() ([]Target, error)

// ParseTargets reads lists of targets, and drops repeats. Each is a NAME, then perhaps /CPU, then perhaps @DRIVER.
func ParseTargets(lists []string, local LocalGPUs) ([]Target, error) {
	var all []Target
	for _, item := range splitLists(lists) {
		targets, err := parseItem(item, local)
		if err != nil {
			return nil, err
		}
		for _, t := range targets {
			if !slices.ContainsFunc(all, func(u Target) bool { return u.String() == t.String() }) {
				all = append(all, t)
			}
		}
	}
	return all, nil
}

// parseItem reads one entry of a list, which may stand for several GPUs.
func parseItem(item string, local LocalGPUs) ([]Target, error) {
	machine, driverName, hasDriver := strings.Cut(item, "@")
	name, cpu, hasCPU := strings.Cut(machine, "/")
	targets, err := parseName(strings.TrimSpace(name), local)
	targets = slices.Clone(targets)
	for i := 0; i < len(targets) && err == nil; i++ {
		t := &targets[i]
		if hasCPU {
			*t, err = t.withCPU(cpu)
		}
		if hasDriver && err == nil {
			t.Driver, err = ParseDriver(driverName)
			t.Driver = t.Driver.On(t.Arch.Capability)
		}
	}
	return targets, err
}

// splitLists splits on "," and ";", and on spaces where every word is a number: "RTX 4090" is one name.
func splitLists(lists []string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(",;\n", r) }
	isNumber := func(word string) bool {
		_, ok := ParseArch(word[:strings.IndexAny(word+"@", "/@")])
		return ok
	}
	var items []string
	for item := range strings.FieldsFuncSeq(strings.Join(lists, ","), isSeparator) {
		words := strings.Fields(item)
		if !list.Every(words, isNumber) {
			words = []string{item}
		}
		items = append(items, words...)
	}
	return items
}

// parseName reads one GPU, or a word for several: a generation, or "native".
func parseName(name string, local LocalGPUs) ([]Target, error) {
	const longestName = 200
	if len(name) > longestName {
		return nil, fix.Advise("separate targets with commas").
			Errorf("a target's name is over %d characters long", longestName)
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && Capability(n) < Architectures()[0].CC {
		return nil, fix.Advise("write it whole, such as %d.0 or sm_%[1]d0", n).
			Errorf("%q is ambiguous: a compute capability has a minor part too", name)
	}
	if arch, ok := ParseArch(name); ok {
		if first, _ := arch.Toolkits(); first == 0 && arch.Known() {
			return nil, fix.Advise("name %s", arch.Plain()).
				Errorf("there is no %s: that architecture has no %q form", arch, arch.Suffix)
		}
		return []Target{arch.Target()}, nil
	}
	if squash(name) == "native" {
		if local == nil {
			return nil, fix.Advise("name the GPUs or architectures").Errorf(`"native" has no meaning here`)
		}
		return local()
	}
	if targets := generation(strings.TrimSuffix(squash(name), "+ptx")); len(targets) > 0 {
		return targets, nil
	}
	p, err := FindProduct(name)
	return []Target{p.Target()}, err
}

// generation lists a generation's architectures without the Jetsons'. PyTorch's "Ampere+Tegra" lists the Jetsons'.
func generation(name string) []Target {
	name, tegra := strings.CutSuffix(name, "+tegra")
	name = strings.TrimSuffix(name, "lovelace")
	var targets []Target
	for _, a := range Architectures() {
		hasBoard := !a.Tegra || a.Chip != ""
		if a.Generation == name && a.Tegra == tegra && a.Renamed == 0 && hasBoard {
			targets = append(targets, a.CC.Plain().Target())
		}
	}
	return targets
}

// WithDriver gives d to the targets that name no driver. A JetPack goes only to Jetsons, and a desktop
// driver's own version only to the others, so that one policy can hold both.
func WithDriver(targets []Target, d Driver) []Target {
	out := slices.Clone(targets)
	for i, t := range out {
		switch {
		case t.Driver.Name != "":
		case d.jetPack != nil && !t.Arch.isTegra():
		case len(d.release) > 0 && t.Arch.isTegra():
		default:
			out[i].Driver = d
		}
	}
	return out
}
