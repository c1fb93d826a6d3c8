package archdb

import (
	"strings"

	"archc/internal/fix"
)

// CPU is a host processor, named as uname does.
type CPU string

// The CPUs that NVIDIA has drivers for.
const (
	X8664   CPU = "x86_64"
	AArch64 CPU = "aarch64"
	PPC64LE CPU = "ppc64le"
)

func (c CPU) String() string { return string(c) }

// cpuNames also has the names that Docker, conda and NVIDIA's downloads use.
var cpuNames = map[string]CPU{
	"x86_64": X8664, "x86-64": X8664, "amd64": X8664, "x64": X8664,
	"aarch64": AArch64, "arm64": AArch64, "sbsa": AArch64,
	"ppc64le": PPC64LE,
}

// CPUNamed returns the CPU that a name stands for, or "".
func CPUNamed(name string) CPU { return cpuNames[strings.ToLower(strings.TrimSpace(name))] }

// withCPU returns the target on the CPU that a user has named for it.
func (t Target) withCPU(name string) (Target, error) {
	cpu := CPUNamed(name)
	switch {
	case cpu == "":
		return t, fix.Advise("write %s, %s or %s, as in t4/%[1]s@535", X8664, AArch64, PPC64LE).
			Errorf("unknown CPU %q", name)
	case t.Host != "" && t.Host != cpu:
		return t, fix.Advise("name %s alone, or %s/%s", t.Name, t.Arch, cpu).
			Errorf("%s comes with an %s CPU, not with %s", t.Name, t.Host, cpu)
	}
	t.NamesHost = t.Host == ""
	t.Host = cpu
	return t, nil
}
