package rewrite

import (
	"cmp"
	"fmt"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fix"
)

// BestImage returns the best image that a toolkit can make for a target: the target's own SASS; else older SASS
// that runs there; else PTX. It fails if nothing that the toolkit makes would run.
func BestImage(t archdb.Target, k nvcc.Toolkit) (best archdb.Code, err error) {
	if err := checkDriver(t, k); err != nil {
		return best, err
	}
	for _, suffix := range []archdb.Suffix{t.Arch.Suffix, ""} {
		for _, name := range t.Arch.Names() {
			if own := (archdb.Arch{Capability: name, Suffix: suffix}); k.Builds(own) {
				return own.As(archdb.SASS), nil
			}
		}
	}
	kinds := []archdb.Kind{archdb.SASS}
	if t.Assumed().Meets(archdb.NeedOfPTX(k.Version.Info().ISA)) == archdb.Yes {
		kinds = append(kinds, archdb.PTX)
	}
	for _, kind := range kinds {
		for _, cc := range slices.Backward(k.Capabilities) {
			if older := cc.Plain().As(kind); takes(t, older) && !cc.Info().Tegra {
				return older, nil
			}
		}
	}
	return best, otherToolkit(t).Errorf("%s cannot build anything that runs on %s", k, describe(t))
}

// checkDriver fails if a target's driver does not run its GPU, or is too old for all that a toolkit makes.
func checkDriver(t archdb.Target, k nvcc.Toolkit) error {
	if cause, advice := t.Mismatch(); cause != "" {
		return fix.Fix{Advice: advice}.Errorf("nothing can run on %s: %s", t, cause)
	}
	driver := t.Assumed()
	if driver.Meets(archdb.NeedOfToolkit(k.Version)) != archdb.No {
		return nil
	}
	has := "it has " + driver.String()
	if t.Driver.Name == "" {
		has = "its last driver is for CUDA " + driver.CUDA.String()
	}
	return otherToolkit(t).Errorf("%s cannot load what %s makes: %s", t, k, has)
}

// otherToolkit is the fix for a target that a toolkit can make nothing for.
func otherToolkit(t archdb.Target) fix.Fix {
	if toolkits := t.Toolkits(); toolkits != "" {
		return fix.Advise("build with %s (name its nvcc with ARCHC_NVCC), or take %s out of the targets", toolkits, t)
	}
	return fix.Advise("no toolkit from CUDA 9.0 on would do; take %s out of the targets", t)
}

// describe names a target with its architecture.
func describe(t archdb.Target) string {
	if t.Name == t.Arch.String() {
		return t.String()
	}
	return fmt.Sprintf("%s (%s)", t, t.Arch)
}

// warnIfTooOld warns if a target's best image is not its own SASS, and notes whether the target is left to JIT.
func (d *draft) warnIfTooOld(t archdb.Target, best archdb.Code) {
	isOwnByOtherName := best.Chip() == t.Arch.Chip() && best.Suffix == t.Arch.Suffix && takes(t, best)
	if best.Arch == t.Arch || isOwnByOtherName {
		return
	}
	instead := best.String() + " runs there"
	if best.Kind == archdb.PTX || !takes(t, best) {
		instead = "it gets PTX, which its driver compiles at load"
		d.plan.JIT = append(d.plan.JIT, t.Arch.Capability)
	}
	better := cmp.Or(t.Toolkits(), "a newer toolkit")
	d.warn("%s is too old for %s; %s. Its own SASS takes %s", d.Toolkit, describe(t), instead, better)
}
