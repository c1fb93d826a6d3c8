package doctor

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/files"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/loader"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verify"
)

// Request says what to examine.
type Request struct {
	Policy      *policy.Policy
	Named       bool                   // --target names another machine's GPUs, so this one's do not count
	Programs    []string               // to follow to their libraries
	Python      *python.Env            // may be nil
	Installed   []*python.Distribution // in Python, if they have been read already
	Record      record.Lookup          // beyond what builds have left here; may be nil
	NeedCUDA    []string               // distributions that are at fault if they have no device code
	OnlyTargets bool                   // leave the toolkits and the software unread
}

// Examine looks at this machine. It runs nvidia-smi, ldconfig and the compilers, and nothing else.
func Examine(req Request) *Machine {
	m := &Machine{CPU: host.CPU(), IsNamed: req.Named, IsWindows: runtime.GOOS == "windows", Programs: req.Programs}
	system := loader.Here()
	m.examineDriver(system)
	m.Targets = joinTargets(nil, req.Policy.Targets)
	if !req.Named {
		m.Targets = joinTargets(m.GPUs, req.Policy.Targets)
	}
	if req.OnlyTargets {
		return m
	}
	var sites []string
	if m.Python, m.Torch = req.Python, req.Python.Torch(); m.Python != nil {
		sites, m.IsWindows = m.Python.Sites, m.Python.IsWindows
	}
	if home := os.Getenv("CUDA_HOME"); home != "" && !m.IsWindows && !files.Exists(filepath.Join(home, "bin", "nvcc")) {
		m.EmptyHome = home
	}
	var asking sync.WaitGroup
	asking.Go(func() {
		m.Toolkits, m.NoNVCC = toolkits.Installed(req.Policy.NVCC, m.Torch.Version != "", sites...)
		toolkits.Needs{Targets: m.Targets, Torch: m.Torch.CUDA}.Try(m.Toolkits)
	})
	if req.Installed == nil {
		req.Installed = python.Installed(sites...)
	}
	e := &examiner{Request: req, m: m, system: system, index: python.Index{Distributions: req.Installed}, binaries: map[string]binary{}}
	e.examineSoftware()
	asking.Wait()
	e.findMissingLibraries()
	return m
}

// examiner has what is learned of the software on the way.
type examiner struct {
	Request
	m            *Machine
	system       *loader.System
	index        python.Index
	environments conda.Above
	nvrtcs       []verify.NVRTC

	binaries map[string]binary // by path
}

func (e *examiner) examineSoftware() {
	if e.Python != nil {
		imported := sync.OnceValue(e.startPython)
		go imported() // meanwhile
		e.judge(verify.Importable(e.Python, e.Installed), true)
		e.loadModules(imported())
		e.findInstallers()
		e.findCompilers(imported().bare)
	}
	for _, path := range e.Programs {
		e.examineProgram(path)
	}
	slices.SortStableFunc(e.m.Packages, func(a, b *Package) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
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

// installed returns the distribution whose name matches a pattern, or nil.
func (e *examiner) installed(pattern string) *python.Distribution {
	d, _ := list.Find(e.Installed, func(d *python.Distribution) bool { ok, _ := path.Match(pattern, python.NormalName(d.Name)); return ok })
	return d
}

func (e *examiner) findInstallers() {
	m, torch := e.m, e.installed("torch")
	m.Companions = list.Filter([]string{"torchvision", "torchaudio"}, func(name string) bool { return e.installed(name) != nil })
	m.Installer = remedy.InstallerFor(e.Python, torch)
	if e.Python.Conda == "" {
		return
	}
	channel := remedy.ChannelOf(&conda.Package{Name: "python", Home: e.Python.Conda})
	m.Conda = &channel
	if own := e.environments.Owner(filepath.Join(m.Torch.Site, python.TorchVersionFile)); own != nil && (torch == nil || torch.Installer != "pip" && torch.Installer != "uv") {
		channel := remedy.ChannelOf(own)
		m.TorchConda = &channel
	}
}
