package rewrite

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
)

// Reach returns the best image that a toolkit can make for a target: the target's own SASS; else older SASS
// that runs there; else PTX. It fails if nothing that the toolkit makes would run.
func Reach(t archdb.Target, k nvcc.Toolkit) (archdb.Code, error) {
	if cause, advice := t.Mismatch(); cause != "" {
		return archdb.Code{}, fix.Fix{Advice: advice}.Errorf("nothing can run on %s: %s", t, cause)
	}
	driver := t.Assumed()
	if need := archdb.NeedOfToolkit(k.Version); driver.Meets(need) == archdb.No {
		has := "it has " + driver.String()
		if t.Driver.Name == "" {
			has = "its last driver is for CUDA " + driver.CUDA.String()
		}
		return archdb.Code{}, unreachable(t, fmt.Sprintf("%s cannot load what %s makes: %s", t, k, has))
	}
	for _, suffix := range []archdb.Suffix{t.Arch.Suffix, ""} {
		for _, name := range t.Arch.Names() {
			if own := (archdb.Arch{Capability: name, Suffix: suffix}); k.Builds(own) {
				return own.As(archdb.SASS), nil
			}
		}
	}
	loadsPTX := driver.Meets(archdb.NeedOfPTX(k.Version.Info().ISA)) == archdb.Yes
	for _, kind := range []archdb.Kind{archdb.SASS, archdb.PTX} {
		for _, cc := range slices.Backward(k.Capabilities) {
			code := cc.Plain().As(kind)
			if t.Takes(code) == archdb.Yes && !cc.Info().Tegra && (kind == archdb.SASS || loadsPTX) {
				return code, nil
			}
		}
	}
	return archdb.Code{}, unreachable(t, fmt.Sprintf("%s cannot build anything that runs on %s", k, describe(t)))
}

func unreachable(t archdb.Target, cause string) error {
	if toolkits := t.Toolkits(); toolkits != "" {
		return fix.Advise("build with %s (name its nvcc with ARCHC_NVCC), or take %s out of the targets", toolkits, t).Errorf("%s", cause)
	}
	return fix.Advise("no toolkit from CUDA 9.0 on would do; take %s out of the targets", t).Errorf("%s", cause)
}

func describe(t archdb.Target) string {
	if t.Name == t.Arch.String() {
		return t.String()
	}
	return fmt.Sprintf("%s (%s)", t, t.Arch)
}

// reach is Reach, with a warning where the toolkit is too old for the target's own SASS.
func (d *draft) reach(t archdb.Target) (archdb.Code, error) {
	code, err := Reach(t, d.Toolkit)
	if err != nil || code.Arch == t.Arch || t.Takes(code) == archdb.Yes && code.Chip() == t.Arch.Chip() && code.Suffix == t.Arch.Suffix {
		return code, err
	}
	instead := code.String() + " runs there"
	if code.Kind == archdb.PTX || t.Takes(code) != archdb.Yes {
		instead = "it gets PTX, which its driver compiles at load"
		d.plan.JIT = append(d.plan.JIT, t.Arch.Capability)
	}
	better := "a newer toolkit"
	if toolkits := t.Toolkits(); toolkits != "" {
		better = toolkits
	}
	d.warn("%s is too old for %s; %s. Its own SASS takes %s", d.Toolkit, describe(t), instead, better)
	return code, nil
}
