package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/python"
)

// Makers is the origin of a project that users install and do not build.
type Makers struct {
	Name string
	How  string // to choose among its builds
}

// Fix names no command, as only the project knows which of its releases has what.
func (m Makers) Fix(w Wanted) fix.Fix {
	advice := fmt.Sprintf("%sinstall another published build of %s, one %s", w.Otherwise(), m.Name, w)
	if m.How == "" {
		return w.orRepair(fix.Fix{Advice: advice})
	}
	major := "N"
	if v := cmp.Or(w.CUDA, w.Torch.CUDA, archdb.ToolkitFor(w.Targets)); v != 0 {
		major = strconv.Itoa(v.Major())
	}
	return w.orRepair(fix.Advise("%s; %s", advice, strings.ReplaceAll(m.How, "{major}", major)))
}

// Wheel is the origin of what was installed from a wheel's path or URL, which says nothing of its source.
type Wheel struct{ Name, Origin string }

// Fix points to where that wheel lay.
func (x Wheel) Fix(w Wanted) fix.Fix {
	return w.orRepair(fix.Advise("%sget a wheel of %s %s from where this one came: %s; "+
		"or build it from its makers' source, with `archc run`", w.Otherwise(), x.Name, w, x.Origin))
}

// Companion is the origin of what PyTorch's indexes publish beside each of its builds.
type Companion struct {
	Name      string
	Torch     python.Torch
	Installer []string
	Source    Build
}

// Fix takes the release that goes with the installed PyTorch. It has PyTorch's own GPUs, so only a build adds another.
func (c Companion) Fix(w Wanted) fix.Fix {
	build := archdb.TorchIndex(c.Torch.CUDA)
	wantsOtherCUDA := w.Lack == OtherCUDA && w.CUDA != c.Torch.CUDA
	if w.Lack == NewerGPU || w.Lack == OlderGPU || wantsOtherCUDA || !build.Carries(c.Name) {
		return c.Source.Fix(w)
	}
	args := []string{"--force-reinstall", "torch==" + c.Torch.Release(), c.Name, "--index-url", build.Index()}
	return fix.Fix{
		Advice:  fmt.Sprintf("install the %s that goes with %s", c.Name, c.Torch),
		Command: fix.Run(slices.Concat(c.Installer, args)...),
	}
}
