package why

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"archc/archdb"
	"archc/compiler/nvcc"
	"archc/internal/doctor"
	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/python"
	"archc/internal/remedy"
	"archc/internal/toolkits"
	"archc/internal/verdict"
	"archc/plugins/projects"
)

// infer finds the problems that follow from the log's facts. The error itself is evidence of the code that failed.
// If it may guess, it also goes by what is usual, such as that the log's nvcc has built that code.
func (e Evidence) infer(m errlog.Match, mayGuess bool) []doctor.Problem {
	in := inference{Setup: e.setup(), Match: m, facts: e.Facts, trace: e.Trace, mayGuess: mayGuess}
	in.isInExtension = e.failsInExtension()
	if in.showsAnotherTorch() {
		in.Torch = python.Torch{}
	}
	isTorchForCPU := m.Shows == errlog.CPUTorch || in.Torch.CUDA == 0 && strings.HasSuffix(in.Torch.Version, "+cpu")

	var ofCompilers []doctor.Problem
	if e.Trace.Packages["cupy"] > 0 {
		ofCompilers = in.CompilerProblems(doctor.Compiler{Tool: doctor.NVRTC, User: "cupy", Version: e.Facts.NVRTC})
	}
	var suspects []*doctor.Package
	if p := in.suspect(len(ofCompilers) > 0); p != nil {
		suspects = append(suspects, p)
	}
	ofTorch, after := in.TorchProblems(suspects, isTorchForCPU)
	ofPackages := after.PackageProblems(suspects)
	return slices.Concat(
		doctor.DriverProblems(e.Targets), ofTorch, after.ToolkitProblems(ofPackages), ofPackages, ofCompilers,
	)
}

// failsInExtension reports whether the trace ends in other device code than PyTorch's.
func (e Evidence) failsInExtension() bool {
	innermost := e.Trace.Innermost(func(name string) bool { return name == "torch" || errlog.HasDeviceCode(name) })
	// Most of a project that is published whole only calls PyTorch, whose operators leave no frame of their own.
	isOnlyOps := innermost != "" && innermost != "torch" && projects.SupplyOf(innermost).Published == ""
	return e.Trace.CallsOwn || isOnlyOps
}

// setup returns what the log states of the things that fixes depend on.
func (e Evidence) setup() doctor.Setup {
	f := e.Facts
	s := doctor.Setup{
		Targets: e.Targets, CPU: doctor.CPUOf(e.Targets, cmp.Or(f.CPU, archdb.X8664)), Torch: f.Torch,
		PythonRelease: e.Trace.Python, Installer: remedy.InstallerFor(nil, nil), IsFromLog: true,
	}
	if _, channel := f.Listed("pytorch"); channel != "" {
		s.TorchConda = new(condaChannel("pytorch", channel))
	}
	// Nearly every PyTorch has a torchvision beside it, and ComfyUI's a torchaudio, whether or not the log shows that.
	s.Companions = list.Filter(doctor.TorchCompanions, func(name string) bool {
		version, _ := f.Listed(name)
		isComfyUIs := name == "torchaudio" && e.IsOn("comfyui")
		return name == "torchvision" || isComfyUIs || version != "" || e.Trace.Packages[name] > 0
	})
	if f.NVCC != 0 {
		gcc := nvcc.Host{Program: "gcc", Version: strconv.Itoa(f.GCC), GCC: f.GCC}
		s.Toolkits = []toolkits.Toolkit{{Toolkit: nvcc.Assumed(f.NVCC), Compiler: gcc}}
	}
	return s
}

func condaChannel(name, channel string) remedy.Channel {
	return remedy.Channel{Name: name, Tool: "conda", Channels: []string{channel}}
}

// inference is one error, with all else that its log states.
type inference struct {
	doctor.Setup
	errlog.Match
	facts errlog.Facts
	trace errlog.Trace

	mayGuess      bool
	isInExtension bool // the trace ends in other device code than PyTorch's
}

// showsAnotherTorch reports whether the log's version of PyTorch cannot be that of the one that failed, as where a
// report mixes a host with its container.
func (in inference) showsAnotherTorch() bool {
	if in.Shows == errlog.CPUTorch {
		return in.Torch.CUDA != 0
	}
	stated := onlySASS(in.facts.TorchCodes)
	build, isListed := archdb.TorchWith(in.Torch.CUDA, in.CPU)
	isLackStated := len(stated) > 0 && !in.facts.IsRange && !allRun(in.Targets, stated)
	return isLackStated && isListed && in.Torch.IsRelease() && allRun(in.Targets, asSASS(build.SASS))
}

// suspect returns the package that the error comes from, with what the log proves of it. It returns nil if there is too
// little to go by, or a better explanation.
func (in inference) suspect(compilerFails bool) *doctor.Package {
	switch {
	case in.Shows == errlog.DoesNotLoad:
		return in.notLoading()
	case compilerFails && looksAt(in.Match, doctor.InRunTime):
		return nil
	}
	if torch := in.failingTorch(); torch != nil || !looksAt(in.Match, doctor.InPackage) {
		return torch
	}
	return in.failingExtension()
}

// notLoading returns the package that the loader complains of, or nil.
func (in inference) notLoading() *doctor.Package {
	said := in.facts.Load
	fault := doctor.LoadFault{File: said.File}
	switch {
	case said.Version != "":
		fault.Library, fault.Found, fault.Version = path.Base(said.Found), said.Found, said.Version
	case said.Symbol != "":
		fault.Symbol = said.Symbol
	case said.Library != "":
		fault.Library = said.Library
	default:
		return nil
	}
	p := in.extension(true)
	if in.trace.IsInTorch {
		p = in.torch()
	}
	p.LoadFaults = append(p.LoadFaults, fault)
	return p
}

func (in inference) torch() *doctor.Package {
	origin := remedy.Makers{Name: "torch"}
	return &doctor.Package{Name: "torch", Version: in.Torch.Version, Kind: doctor.PyTorch, Origin: origin}
}

// extension returns the innermost package of the trace that has device code, or else a package without a name of its
// own. Most packages only call PyTorch's code, so unless any may have its own, the database has to know the package.
func (in inference) extension(anyMayHaveCode bool) *doctor.Package {
	name := in.trace.Innermost(func(name string) bool {
		hasCode := anyMayHaveCode || errlog.HasDeviceCode(name)
		return hasCode && !strings.HasPrefix(name, "_") && !slices.Contains([]string{"torch", "aten", "nvidia"}, name)
	})
	version, channel := in.facts.Listed(name)
	p := &doctor.Package{Name: name, Version: version, Kind: doctor.Extension}
	switch {
	case name == "":
		p.Name = cmp.Or(in.trace.Program, "the code that failed")
		p.Origin = remedy.Build{Holds: in.facts.Codes}
	case channel != "":
		p.Origin = condaChannel(name, channel)
	default:
		listed := &python.Distribution{Name: name, Version: version}
		p.Origin = remedy.OriginOf(remedy.Subject{Distribution: listed, Torch: in.Torch, Holds: in.facts.Codes})
	}
	if b, isBuild := p.Origin.(remedy.Build); isBuild {
		// No log says where a package came from.
		switch repository := projects.SupplyOf(name).Repository; {
		case repository != "":
			b.Unknown = "its source is at " + repository
		case b.Wheels == "":
			b.Unknown = "if it came prebuilt, " + in.prebuiltToTry()
		default:
			b.Unknown = ""
		}
		p.Origin = b
	}
	return p
}

// prebuiltToTry says which published build would spare building some code of which nothing more is known.
func (in inference) prebuiltToTry() string {
	isDropped := func(t archdb.Target) bool { return t.Arch.IsDropped() }
	switch {
	case in.Shows == errlog.DoesNotLoad:
		return "try the release for your PyTorch, or the PyTorch that it pins, before that"
	case in.Shows.LacksImage() && slices.ContainsFunc(in.Targets, isDropped):
		return "try an older release or its build for an older CUDA before that, as new ones leave this GPU out"
	}
	return "try its newest release before that"
}

// failingExtension returns the extension in the trace, with the findings on code that would give the error, or nil.
func (in inference) failingExtension() *doctor.Package {
	f := in.facts
	p := in.extension(in.trace.CallsOwn || len(f.Codes) > 0)
	d := verdict.Description{Codes: f.Codes, Toolkit: in.toolkitOf(p), BuiltOn: f.BuiltOn}
	switch {
	case !in.mayGuess && !in.showsFaultOfExtension():
		return nil
	case in.Shows.LacksImage():
		if allRun(in.Targets, d.Codes) { // so they are the images of other code
			d.Codes = nil
		}
		if in.driverRefuses(d.Toolkit) { // which would have given another error
			d.Toolkit = 0
		}
	case in.Shows == errlog.OnlyPTX:
		d.Codes = in.ownImages(archdb.PTX)
	case in.Shows == errlog.TooNew:
		d.Codes = in.ownImages(archdb.SASS)
	case in.Shows == errlog.Unreadable:
		d.Codes = in.ownImages(archdb.SASS)
		d.IsZstd = d.Toolkit == 0 || d.Toolkit >= archdb.NeedOfZstd().CUDA
	case len(d.Codes) == 0:
		return nil
	}
	code := remedy.File{Subject: remedy.Subject{Holds: d.Codes, Torch: in.Torch}, BuiltWith: d.Toolkit}
	code.Findings = d.Judge(doctor.JudgedFor(in.Targets))
	if in.Shows == errlog.NoFunction && d.Toolkit != 0 {
		code.Findings = verdict.AgainstTorch(code.Findings, []archdb.CUDA{d.Toolkit}, in.Torch.CUDA)
	}
	p.Files = append(p.Files, code)
	return p
}

// showsFaultOfExtension reports whether the log leaves no other explanation than the one that failingExtension gives.
func (in inference) showsFaultOfExtension() bool {
	switch in.Shows {
	case errlog.Unreadable: // the code may also be damaged
		return in.facts.BuiltWith != 0
	case errlog.NoFunction: // which has several causes
		return in.facts.BuiltWith != 0 || len(in.facts.Codes) > 0
	}
	return len(in.facts.Codes) > 0 || in.isInExtension || !in.trace.IsTorch
}

// toolkitOf returns the toolkit that built a package, or zero.
func (in inference) toolkitOf(p *doctor.Package) archdb.CUDA {
	f := in.facts
	_, isBuiltThere := p.Origin.(remedy.Build)
	switch {
	case f.BuiltWith != 0, !in.mayGuess:
		return f.BuiltWith
	case isBuiltThere && in.Shows == errlog.NoFunction: // a CUDA beside PyTorch's is most often the toolkit's
		return cmp.Or(f.NVCC, f.SomeCUDA, f.Torch.CUDA)
	case isBuiltThere && in.Shows == errlog.OnlyPTX && f.SomeCUDA > f.Driver.CUDA: // so it is not the driver's
		return f.SomeCUDA
	case isBuiltThere:
		return cmp.Or(f.NVCC, f.Torch.CUDA)
	}
	return f.Torch.CUDA
}

// failingTorch returns PyTorch with its findings, if the log's facts, or else the table of PyTorch's builds, make it
// the likely culprit. Otherwise it returns nil.
func (in inference) failingTorch() *doctor.Package {
	p := in.torch()
	d := verdict.Description{Toolkit: in.Torch.CUDA}
	failsOn := in.Targets
	stated := onlySASS(in.facts.TorchCodes)
	switch {
	case len(in.Targets) == 0, !looksAt(in.Match, doctor.InTorch), in.Shows == errlog.CPUTorch:
		return nil
	case in.Torch.CUDA != 0 && in.driverRefuses(in.Torch.CUDA) && !in.Shows.LacksImage():
		d.Codes = in.ownImages(archdb.SASS)
	case allRun(in.Targets, stated):
		return nil
	case in.facts.IsRange: // PyTorch holds more than the stated images, so no finding may list them
		failsOn = lacking(in.Targets, stated)
	case len(in.facts.TorchCodes) > 0:
		d.Codes = stated
	case in.Shows.LacksImage() && !looksAt(in.Match, doctor.InPackage): // the error is about PyTorch itself
	case in.torchMayLack(in.Targets...):
		failsOn = list.Filter(in.Targets, func(t archdb.Target) bool { return in.torchMayLack(t) })
		p.IsUnsure = in.Torch.CUDA == 0
		if !in.Shows.LacksImage() {
			d.Ground = "its version of CUDA"
		}
	default:
		return nil
	}
	p.Files = []remedy.File{{Result: verdict.Result{Findings: d.Judge(failsOn)}}}
	return p
}

// torchMayLack reports whether PyTorch may have no image for one of some targets, going by its CUDA version. Without a
// version, it suspects PyTorch of lacking a GPU that some of PyTorch's builds do lack.
func (in inference) torchMayLack(targets ...archdb.Target) bool {
	isInTorch := in.trace.IsTorch && !in.isInExtension && len(in.facts.Codes) == 0
	isSuspect := in.mayGuess && isInTorch && in.Shows.LacksImage()
	var mayHave []archdb.Capability
	switch build, isListed := archdb.TorchWith(in.Torch.CUDA, in.CPU); {
	case slices.ContainsFunc(targets, func(t archdb.Target) bool { return t.Arch.Info().Tegra }):
		return isSuspect && !in.Torch.IsNVIDIAs() && in.trace.IsPython
	case isListed && isSuspect:
		mayHave = build.SASS
	case isListed && in.Torch.IsRelease():
		mayHave = slices.Concat(build.SASS, build.Had)
	case in.Torch.CUDA != 0:
		mayHave = nvcc.Assumed(in.Torch.CUDA).Capabilities
	case isSuspect && in.Shows == errlog.NoImage: // the other error is nearly always an extension's
		return in.someBuildLacks(targets)
	default:
		return false
	}
	return !allRun(targets, asSASS(mayHave))
}

// someBuildLacks reports whether a published build of the log's PyTorch, or else of any, lacks one of some targets.
func (in inference) someBuildLacks(targets []archdb.Target) bool {
	inEveryTorch := []archdb.Capability{75, 80} // since CUDA 11
	builds := archdb.TorchBuildsOf(archdb.ParseTorchRelease(in.Torch.Version), in.CPU)
	lacksOne := func(b archdb.TorchBuild) bool { return !allRun(targets, asSASS(b.SASS)) }
	return !allRun(targets, asSASS(inEveryTorch)) && (len(builds) == 0 || slices.ContainsFunc(builds, lacksOne))
}

func asSASS(capabilities []archdb.Capability) []archdb.Code {
	return list.Map(capabilities, func(c archdb.Capability) archdb.Code { return c.Plain().As(archdb.SASS) })
}

// driverRefuses reports whether any target's driver is too old for a toolkit's runtime.
func (in inference) driverRefuses(toolkit archdb.CUDA) bool {
	return slices.ContainsFunc(in.Targets, func(t archdb.Target) bool {
		return t.Assumed().Meets(archdb.NeedOfToolkit(toolkit)) == archdb.No
	})
}

// ownImages returns an image for each target's own architecture.
func (in inference) ownImages(kind archdb.Kind) []archdb.Code {
	return list.Map(in.Targets, func(t archdb.Target) archdb.Code { return t.Arch.Plain().As(kind) })
}

// onlySASS leaves the PTX out of PyTorch's images. It is of no use, since PyTorch's libraries have none.
func onlySASS(images []archdb.Code) []archdb.Code {
	return list.Filter(images, func(c archdb.Code) bool { return c.Kind == archdb.SASS })
}

// lacking lists the targets that take none of some images.
func lacking(targets []archdb.Target, images []archdb.Code) []archdb.Target {
	return list.Filter(targets, func(t archdb.Target) bool {
		return !slices.ContainsFunc(images, func(c archdb.Code) bool { return t.Takes(c) == archdb.Yes })
	})
}

// allRun reports whether there are targets, and each takes one of some images.
func allRun(targets []archdb.Target, images []archdb.Code) bool {
	return len(targets) > 0 && len(lacking(targets, images)) == 0
}
