package archdb

import (
	"fmt"
	"slices"
	"strings"

	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/text"
)

// CPU is a host processor, named as uname does.
type CPU string

// The host processors that CUDA has run on.
const (
	X8664   CPU = "x86_64"
	AArch64 CPU = "aarch64"
	PPC64LE CPU = "ppc64le"
)

// Product is a GPU or a board as it is sold.
type Product struct {
	Name    string
	Aliases []string
	CC      Capability
	Host    CPU // empty unless the product comes with its CPU
	Sourced
}

// Products lists the known products, from old architectures to new.
func Products() []Product {
	var all []Product
	for _, row := range db().Products {
		for _, entry := range row.Names {
			names := strings.Split(entry, "|")
			all = append(all, Product{names[0], names[1:], row.CC, row.Host, row.Sourced})
		}
	}
	return all
}

// qualifiers matches what may follow a model's name without changing its architecture: form factor,
// memory, edition, vGPU profile. No qualifier is a bare number, so that "a100" is not "a10" and a "0".
var qualifiers = text.Pattern(`^(ti|super|laptop|mobile|notebook|gpu|with|maxq|design|generation|blackwell|` +
	`workstation|server|edition|embedded|sff|sxm\d?|pcie|pg\d{3}(200)?|nvl\d*|dgxs|fhhl|ls|hbm\de?|oem|lhr|lc|ac|active|mega|shared|d|v2|3e|` +
	`\d{4}core|rtx|nvgpu|developerkit|devkit|industrial|mig\dg\.\d+gb|[1-9]\d{0,2}(gb|g|q|c))*$`)

// FindProduct reads a product's name as people and nvidia-smi write it.
func FindProduct(name string) (Product, error) {
	forms := spellings(squash(name))
	var best Product
	var meanings []string
	longest := 0
	try := func(key string) bool {
		key = squash(key)
		ok := len(key) > longest && slices.ContainsFunc(forms, func(form string) bool {
			rest, has := strings.CutPrefix(form, key)
			return has && (rest == "" || qualifiers().MatchString(rest))
		})
		if ok {
			longest = len(key)
		}
		return ok
	}
	for _, p := range Products() {
		for _, key := range append([]string{p.Name}, p.Aliases...) {
			if try(key) {
				best = p
			}
		}
	}
	for _, a := range db().Ambiguous {
		if try(a.Name) {
			meanings = a.Means
		}
	}
	switch {
	case meanings != nil:
		return Product{}, ambiguous(name, meanings)
	case longest == 0:
		advice := "`archc gpus` lists the names. A number such as 8.6 names any GPU, and `nvidia-smi --query-gpu=compute_cap --format=csv` shows it"
		if meant, ok := suggest(forms[len(forms)-1]); ok {
			advice = "did you mean " + meant + "? " + advice
		}
		return Product{}, fix.Fix{Advice: advice}.Errorf("unknown target %q", name)
	}
	return best, nil
}

// spellings lists a squashed name, then what is left as each brand is taken off its front.
func spellings(name string) []string {
	forms := []string{name}
	for _, brand := range []string{"nvidia", "geforce", "tesla", "grid", "quadro"} {
		if rest, ok := strings.CutPrefix(forms[len(forms)-1], brand); ok {
			forms = append(forms, rest)
		}
	}
	return forms
}

func ambiguous(name string, meanings []string) error {
	described := list.Map(meanings, func(meaning string) string {
		p, _ := list.Find(Products(), func(p Product) bool { return p.Name == meaning })
		return fmt.Sprintf("%s (%s)", p.Name, p.CC.Plain())
	})
	return fix.Advise("name one of %s", strings.Join(described, ", ")).Errorf("target %q is ambiguous", name)
}
