package archdb

import (
	"strings"

	"archc/internal/text"
)

// Requirement is what a container image asks of its machine in a variable such as NVIDIA_REQUIRE_CUDA. NVIDIA's
// container toolkit starts the image if any of its words holds. A word is conditions joined by commas, which must all
// hold: "cuda>=12.9 brand=tesla,driver>=535,driver<536".
type Requirement string

var condition = text.Pattern(`^(\w+)(=|!=|<=|>=|<|>)(.+)$`)

// Need returns the oldest driver that meets the requirement on any GPU, as far as a word of its own says that.
func (r Requirement) Need() Need {
	for word := range strings.FieldsSeq(string(r)) {
		if version, ok := strings.CutPrefix(word, "cuda>="); ok {
			v, _ := ParseCUDA(version)
			return Need{CUDA: v}
		}
	}
	return Need{}
}

// Meets reports whether a container with a requirement starts on the target.
func (t Target) Meets(r Requirement) Fit {
	words := strings.Fields(string(r))
	if len(words) == 0 {
		return Yes
	}
	best := No
	for _, word := range words {
		all := Yes
		for c := range strings.SplitSeq(word, ",") {
			all = min(all, t.meetsCondition(c))
		}
		best = max(best, all)
	}
	return best
}

func (t Target) meetsCondition(written string) Fit {
	m := condition().FindStringSubmatch(written)
	if len(m) == 0 {
		return Unsure
	}
	key, operator, value := strings.ToLower(m[1]), m[2], strings.ToLower(m[3])
	if key == "brand" {
		return t.hasBrand(operator, value)
	}
	wanted, isVersion := parseDotted(value)
	own := t.versionOf(key)
	if !isVersion || len(own) == 0 {
		return Unsure
	}
	isOlder, isNewer := own.before(wanted), wanted.before(own)
	holds := map[string]bool{
		"<": isOlder, ">": isNewer, "<=": !isNewer, ">=": !isOlder, "=": !isOlder && !isNewer, "!=": isOlder || isNewer,
	}
	switch {
	case holds[operator]:
		return Yes
	case key == "cuda" && t.Driver.beyond:
		return Unsure
	}
	return No
}

// versionOf returns what a condition's key stands for on the target, or nothing.
func (t Target) versionOf(key string) Release {
	const newerThanAny = 1 << 20
	driver := t.Assumed()
	switch {
	case key == "arch":
		return Release{t.Arch.Major(), int(t.Arch.Capability) % 10}
	case key != "cuda" && key != "driver":
		return nil
	case driver.CUDA == 0:
		return Release{newerThanAny}
	case key == "cuda":
		version, _ := parseDotted(driver.CUDA.String())
		return version
	case len(driver.kernel) > 0:
		return driver.kernel
	case len(driver.release) > 0:
		return driver.release
	}
	return Release{driver.CUDA.Info().Driver}
}

// hasBrand judges a condition on the brand that the driver reports. Each kind of product has several, and NVIDIA's
// images name all of a kind or none.
func (t Target) hasBrand(operator, brand string) Fit {
	if !t.Product || operator != "=" {
		return Unsure
	}
	own := []string{"quadro", "quadrortx", "nvidiartx"}
	switch {
	case t.TakesCompat():
		own = []string{"tesla", "nvidia"}
	case strings.Contains(t.Name, "titan"):
		own = []string{"titan", "titanrtx"}
	case consumerName().MatchString(t.Name):
		own = []string{"geforce", "geforcertx"}
	}
	if matchesAny(brand, own, strings.EqualFold) {
		return Yes
	}
	return No
}

var consumerName = text.Pattern(`^(gtx?-|mx|rtx-\d0[5-9]0|\d+m$)`)
