package doctor

import (
	"os/exec"
	"slices"
	"sync"

	"archc/archdb"
	"archc/archdb/host"
	"archc/archdb/list"
	"archc/archdb/policy"
	"archc/cmd/archc/internal/toolkits"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// Request says what to examine.
type Request struct {
	Policy      *policy.Policy
	Named       bool                   // --target names another machine's GPUs, so this one's do not count
	Python      *python.Env            // may be nil
	Installed   []*python.Distribution // in Python, if they have been read already
	NeedCUDA    []string               // distributions that are at fault if they have no device code
	OnlyTargets bool                   // leave the toolkits and Python unread
	Progress    func(*scan.Scanner) (stop func())
}

// Examine looks at this machine. It runs nvidia-smi and each nvcc, and nothing of Python.
func Examine(req Request) *Machine {
	m := &Machine{CPU: host.CPU()}
	var asking sync.WaitGroup
	defer asking.Wait()
	if !req.OnlyTargets {
		m.Python, m.Torch = req.Python, req.Python.Torch()
		asking.Go(func() { m.Toolkits, m.NoNVCC = toolkits.Installed(req.Policy.NVCC, m.Torch.Version != "") })
	}
	m.GPUs, m.NoGPU = host.GPUs()
	m.Targets = joinTargets(nil, req.Policy.Targets)
	if !req.Named {
		m.Targets = joinTargets(m.GPUs, req.Policy.Targets)
	}
	if m.Python == nil {
		return m
	}
	if req.Installed == nil {
		req.Installed = python.Installed(m.Python.Sites...)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(req.Installed, func(d *python.Distribution) bool { return python.NormalName(d.Name) == name })
	}
	m.Companions = list.Filter([]string{"torchvision", "torchaudio"}, has)
	m.Installer = installerOf(m.Python, has("pip"))
	m.findPackages(req)
	m.findRebuilds(has("setuptools"))
	return m
}

// joinTargets adds the policy's targets that are not among the local GPUs.
func joinTargets(local, named []archdb.Target) []archdb.Target {
	targets := slices.Clone(local)
	for _, t := range named {
		same := func(u archdb.Target) bool {
			return u.Name == t.Name && (t.Driver.Name == "" || u.String() == t.String())
		}
		if !slices.ContainsFunc(targets, same) {
			targets = append(targets, t)
		}
	}
	return targets
}

// installerOf picks the shortest command that installs into this very environment.
func installerOf(env *python.Env, hasPip bool) []string {
	if interpreter, ok := python.OfScript("pip"); ok {
		if pips, err := python.Find(interpreter); err == nil && slices.Equal(pips.Sites, env.Sites) {
			return []string{"pip", "install"}
		}
	}
	if _, err := exec.LookPath("uv"); err == nil && !hasPip {
		return []string{"uv", "pip", "install", "--python", env.Interpreter}
	}
	return []string{env.Interpreter, "-m", "pip", "install"}
}
