package host

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"archc/internal/list"
	"archc/internal/text"
)

const visibleVariable = "CUDA_VISIBLE_DEVICES"

// HidesEveryGPU reports whether CUDA_VISIBLE_DEVICES leaves programs none, as an empty list and -1 do.
func HidesEveryGPU() bool {
	value, isSet := os.LookupEnv(visibleVariable)
	return isSet && !namesADevice().MatchString(value)
}

// LeavesNoGPU is HidesEveryGPU, but also counts a list that starts with the number of a GPU which is not there.
func LeavesNoGPU() bool {
	if os.Getenv(visibleVariable) == "" {
		return HidesEveryGPU()
	}
	cards, err := here().cards()
	namesNone := err == nil && len(here().visible(cards)) == 0
	return namesNone || HidesEveryGPU()
}

var namesADevice = text.Pattern(`^\s*(\d|GPU-|MIG-)`)

// visible returns the cards that CUDA_VISIBLE_DEVICES may name. As for CUDA, the list ends at an entry that names none.
func (m machine) visible(cards []card) []card {
	var shown []card
	for entry := range strings.SplitSeq(m.getenv(visibleVariable), ",") {
		named := m.named(cards, strings.TrimSpace(entry))
		if len(named) == 0 {
			break
		}
		shown = append(shown, named...)
	}
	return shown
}

// named returns the cards that one entry may stand for.
func (m machine) named(cards []card, entry string) []card {
	if strings.HasPrefix(entry, "GPU-") || strings.HasPrefix(entry, "MIG-") {
		out, _ := m.query("uuid")
		ids := strings.Fields(out)
		i := slices.IndexFunc(ids, func(id string) bool { return strings.HasPrefix(id, entry) })
		if i >= 0 && len(ids) == len(cards) {
			return cards[i : i+1]
		}
		return cards // a MIG slice has an ID of its own
	}
	i, err := strconv.Atoi(entry)
	if err != nil || i < 0 || i >= len(cards) {
		return nil
	}
	if m.getenv("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" {
		return cards[i : i+1]
	}
	// CUDA numbers the cards from the fastest. That is taken to be the newest generation, within which it may be any.
	majors := list.Map(cards, func(c card) int { return c.Arch.Major() })
	slices.Sort(majors)
	slices.Reverse(majors)
	return list.Filter(cards, func(c card) bool { return c.Arch.Major() == majors[i] })
}
