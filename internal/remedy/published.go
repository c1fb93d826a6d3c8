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

// Makers is the way for a project that users install and do not build.
type Makers struct {
	Name string
	How  string // to choose among its builds
}

// Fix names no command, as only the project knows which of its releases has what.
func (m Makers) Fix(w Wish) fix.Fix {
	advice := fmt.Sprintf("%sinstall another published build of %s, one %s", w.Or, m.Name, w)
	if m.How == "" {
		return w.orRepair(fix.Fix{Advice: advice})
	}
	major := "N"
	if v := cmp.Or(w.CUDA, w.Torch.CUDA, archdb.ToolkitFor(w.Targets)); v != 0 {
		major = strconv.Itoa(v.Major())
	}
	return w.orRepair(fix.Advise("%s; %s", advice, strings.ReplaceAll(m.How, "{major}", major)))
}

// Wheel is the way for what was installed from a wheel's path or URL, which says nothing of its source.
type Wheel struct{ Name, Origin string }

// Fix points to where that wheel lay.
func (x Wheel) Fix(w Wish) fix.Fix {
	return w.orRepair(fix.Advise("%sget a wheel of %s %s from where this one came: %s; or build it from its makers' source, with `archc run`", w.Or, x.Name, w, x.Origin))
}

// Companion is the way for what PyTorch's indexes publish beside each of its builds.
type Companion struct {
	Name      string
	Torch     python.Torch
	Installer []string
	Source    Build
}

// Fix takes the one that goes with the installed PyTorch. That has PyTorch's own GPUs, so only a build adds another.
func (c Companion) Fix(w Wish) fix.Fix {
	build := archdb.TorchIndex(c.Torch.CUDA)
	wantsOtherCode := w.Lack == NewerGPU || w.Lack == OlderGPU || w.Lack == OtherCUDA && w.CUDA != c.Torch.CUDA
	if wantsOtherCode || !build.Carries(c.Name) {
		return c.Source.Fix(w)
	}
	index := build.Index()
	return fix.Fix{
		Advice:  fmt.Sprintf("install the %s that goes with %s", c.Name, c.Torch),
		Command: fix.Run(slices.Concat(c.Installer, []string{"--force-reinstall", "torch==" + c.Torch.Release(), c.Name, "--index-url", index})...),
	}
}
