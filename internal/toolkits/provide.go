package toolkits

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/fetch"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/host"
	"archc/internal/list"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/ui"
)

// Request asks for a build's compilers.
type Request struct {
	Needs
	Mode  policy.Toolkit
	Named string   // the nvcc that the user named to archc, if any
	Sites []string // Python's, in which pip may have put a toolkit
	Log   ui.Printer
}

// Provide carries out the steps that Next decides on. If nothing works, it returns the toolkit that the build would
// take, as the build may have flags of its own that make it work. It fails only if there is none.
func Provide(r Request) (Choice, error) {
	p := &provider{Request: r, usual: usualHostOf(r.Torch != 0)}
	own, errOwn := ask(r.Named)
	if errOwn != nil && r.Named != "" {
		return Choice{}, errOwn
	}
	p.m = Machine{Mode: r.Mode, Own: own, IsNamed: r.Named != "", Usual: p.usual.describe(), Trials: map[Pair]string{}}
	if errOwn != nil {
		p.m.BadHome = os.Getenv("CUDA_HOME")
	}
	if s := p.follow(policy.ToolkitInstalled); s.Action == Take && r.Mode != policy.ToolkitManaged {
		return Choice{Toolkit: own}, nil
	}
	p.lookAround()
	s := p.follow(r.Mode)
	if _, isInterrupt := process.InterruptIn(p.failure); isInterrupt {
		return Choice{}, p.failure
	}
	if s.Action == GiveUp {
		return p.makeDo(errOwn)
	}
	c := r.choiceOf(s, p.m)
	if c.Compiler.CXX != "" {
		c.Unfit = p.usual.paths()
	}
	return c, nil
}

// provider learns of the machine only as much as the decision takes.
type provider struct {
	Request
	m       Machine
	usual   usualHost
	failure error // of a fetch
}

// follow takes steps until one is final.
func (p *provider) follow(mode policy.Toolkit) Step {
	for {
		m := p.m
		if m.Mode = mode; p.failure != nil {
			m.Mode = policy.ToolkitInstalled
		}
		switch s := p.Next(m); s.Action {
		case Try:
			p.m.Trials[Pair{s.Toolkit.NVCC, s.Compiler.CXX}] = p.try(s.Toolkit, s.Compiler)
		case Fetch:
			_, p.failure = s.Item.Get(process.Watch(), p.Log)
			p.lookAround()
			p.m.Fetched = append(p.m.Fetched, s.Item)
		default:
			return s
		}
	}
}

// lookAround finds the other toolkits and compilers.
func (p *provider) lookAround() {
	var paths []string
	if p.Mode != policy.ToolkitManaged && p.Named == "" {
		paths = nvcc.Installed(p.Sites...)
	}
	for _, f := range fetch.All() {
		p.m.Fetched = append(p.m.Fetched, f.Item)
		switch f.Kind {
		case fetch.CUDA:
			paths = append(paths, f.NVCC())
		case fetch.GCC:
			_ = f.UseMachinesLibrary() // in a folder that is only to be read, it stays as it was set
		}
	}
	p.m.Others = nil
	for _, path := range paths {
		isListed := slices.ContainsFunc(p.m.Others, func(k nvcc.Toolkit) bool { return files.IsSame(k.NVCC, path) })
		isOwn := path == p.m.Own.NVCC && p.Mode != policy.ToolkitManaged
		if isListed || isOwn {
			continue
		}
		if k, err := nvcc.Ask(path); err == nil {
			p.m.Others = append(p.m.Others, k)
		}
	}
	p.m.Compilers, p.m.LibraryMajor = otherCompilers(), fetch.LibraryMajor()
	p.m.IsJetson = host.IsJetson()
}

// makeDo ends a search in which nothing worked. errOwn says why the build has no toolkit of its own.
func (p *provider) makeDo(errOwn error) (Choice, error) {
	m, hasOwn := p.m, p.m.Own.NVCC != "" && (p.Mode != policy.ToolkitManaged || p.Named != "")
	if hasOwn {
		if p.failure != nil {
			problem := fix.Of(p.failure)
			problem.Text = p.againstOwn(m) + "; " + problem.Text
			p.Log.Warning(problem)
		}
		return Choice{Toolkit: m.Own}, nil
	}
	if p.failure != nil {
		return Choice{}, fmt.Errorf("%s; %w", p.lacking(), p.failure)
	}
	m.Mode = policy.ToolkitInstalled
	if best := list.FirstOr(p.candidates(m), nvcc.Toolkit{}); best.NVCC != "" {
		return Choice{Toolkit: best, IsOtherToolkit: true, Why: p.againstOwn(p.m)}, nil
	}
	return Choice{}, p.noToolkit(errOwn)
}

// lacking says what a fetch was for.
func (p *provider) lacking() string {
	if fitting := p.candidates(p.m); len(fitting) > 0 {
		return p.againstUsual(fitting[0], p.m)
	}
	return p.againstOwn(p.m)
}

// noToolkit is the error where no toolkit is installed that fits, and none is fetched.
func (p *provider) noToolkit(errOwn error) error {
	cause := errors.New(fix.Of(cmp.Or(errOwn, errors.New("no CUDA toolkit has been fetched"))).Text)
	if item := p.versionToFetch(p.m); item.CUDA != 0 {
		install := fix.Fix{
			Advice:  fmt.Sprintf("%s is %q, so fetch one yourself", policy.KeyToolkit, p.Mode),
			Command: InstallCommand(item.CUDA),
		}
		return install.Errorf("%w", cause)
	}
	if p.m.IsJetson {
		install := fix.Fix{Advice: "install JetPack's", Command: fix.Run("sudo", "apt", "install", "nvidia-jetpack")}
		return install.Errorf("%w; and archc fetches none for a Jetson", cause)
	}
	wanted := cmp.Or(p.Torch, archdb.ToolkitFor(p.Targets))
	if wanted == 0 || !p.fits(nvcc.Assumed(wanted)) {
		return fix.Advise("build for fewer targets at a time, or install a PyTorch that supports them").
			Errorf("%w; and no toolkit would do for all of the targets and the PyTorch", cause)
	}
	return FromNVIDIA("install it yourself, and point CUDA_HOME at it", wanted).
		Errorf("%w; and conda-forge has no nvcc of CUDA %s, which this build takes", cause, wanted)
}
