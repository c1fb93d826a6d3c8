package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/internal/toolkits"
	"archc/internal/verify"
)

// loadingProblems has one for each fix that a package's faults take.
func (m *Machine) loadingProblems(p *Package, needs toolkits.Needs) []Problem {
	var problems []Problem
	for _, f := range p.Loading {
		problem := Problem{Kind: InLoading, Warning: f.Weight != Fatal, IsDoubtful: f.Weight == Doubtful, Package: p.Name, Fix: m.mendLoading(p, f, needs)}
		i := slices.IndexFunc(problems, func(known Problem) bool {
			return known.Fix.String() == problem.Fix.String() && known.Warning == problem.Warning && known.IsDoubtful == problem.IsDoubtful
		})
		if i < 0 {
			i, problems = len(problems), append(problems, problem)
		}
		earlier, _ := problems[i].Cause.(DoesNotLoad)
		problems[i].Cause = DoesNotLoad{p.String(), append(earlier.Faults, f)}
	}
	return problems
}

func (m *Machine) mendLoading(p *Package, f LoadFault, needs toolkits.Needs) fix.Fix {
	needed := archdb.SharedLibraryNamed(f.Library)
	from := cmp.Or(archdb.SupplierOf(f.Symbol), needed.From)
	switch {
	case f.Hidden != "":
		return m.offLibraryPath(hidersIn(p)...)
	case f.Damaged != "":
		return fix.Advise("install %s again, from where it came", f.Damaged)
	case f.Version != "" && !needed.IsCUDAs():
		return m.mendVersion(p, f, needs)
	case p.Kind == PyTorch && m.Torch.Version != "":
		return m.reinstallTorch()
	case from == archdb.FromTorch && m.Torch.Version == "" && m.Programs == nil && !m.IsFromLog && f.IsMissing():
		return fix.Advise("install the PyTorch that it was built for")
	case from == archdb.FromTorch && (m.Programs == nil || f.Elsewhere == ""):
		advice := "build it again against " + cmp.Or(m.Torch.String(), "the PyTorch that it runs with")
		return m.replace(p, remedy.Wanted{Lack: remedy.OtherTorch, Torch: m.Torch, Advice: advice}, needs)
	case f.Elsewhere != "":
		return fix.Fix{Advice: "put its folder on the loader's path", Command: onLibraryPath(filepath.Dir(f.Elsewhere))}
	case (from == archdb.FromToolkit || from == archdb.FromAddOn) && f.Library != "":
		return m.mendCUDALibrary(p, f, needs)
	case f.IsMissing():
		return fix.Advise("install the package that has %s, or put its folder on LD_LIBRARY_PATH", f.Library)
	}
	return m.replace(p, remedy.Wanted{Lack: remedy.ThisSystem, Advice: "a source or a library was left out of its link, or has changed since; build it again"}, needs)
}

// mendVersion is for a C or C++ library that is older than the one that the file was built with.
func (m *Machine) mendVersion(p *Package, f LoadFault, needs toolkits.Needs) fix.Fix {
	switch isCXX := archdb.SharedLibraryNamed(f.Library).Stem == "stdc++"; {
	case isCXX && m.Conda != nil && m.Conda.Channels != nil && strings.HasPrefix(f.Found, m.Conda.Prefix+"/"):
		return fix.Fix{Advice: "update the environment's libstdc++", Command: m.Conda.Update("libstdcxx-ng")}
	case isCXX:
		return fix.Advise("install a libstdc++ as new as the compiler that built it; in a conda environment, that is conda-forge's libstdcxx-ng")
	}
	return m.replace(p, remedy.Wanted{Lack: remedy.ThisSystem, Advice: "it was built on a newer system, so build it on this one"}, needs)
}

// mendCUDALibrary gets the build of the package that goes with the CUDA that is here, or else the library that it asks for.
func (m *Machine) mendCUDALibrary(p *Package, f LoadFault, needs toolkits.Needs) fix.Fix {
	needed := archdb.SharedLibraryNamed(f.Library)
	here := m.Torch.CUDA
	if other := archdb.SharedLibraryNamed(f.Instead).CUDA; here == 0 && other != 0 {
		here = max(archdb.NewCUDA(other, 0), archdb.VersionOf(needed.Stem, f.Instead))
	}
	wish := remedy.Wanted{Lack: remedy.OtherCUDA, CUDA: here, Torch: m.Torch, Advice: "build it again with CUDA " + here.String()}
	switch {
	case !f.IsMissing() && here != 0:
		return m.replace(p, wish, needs)
	case !f.IsMissing():
		return fix.Advise("install CUDA's libraries in the version that it was built with, or a newer one of that major")
	case here == 0 || needed.CUDA == 0 || needed.CUDA == here.Major():
		return m.installLibrary(f.Library, cmp.Or(needed.CUDA, here.Major(), majorAmong(p.Loading)))
	case slices.ContainsFunc(p.Files, func(f *verify.File) bool { return f.LinksTorch }): // two CUDAs do not share a process
		return m.replace(p, wish, needs)
	}
	wish.LibrariesOf = needed.CUDA
	wish.Advice = wish.Otherwise() + wish.Advice
	return m.replace(p, wish, needs)
}

// majorAmong returns the CUDA major of any library that is missing, or zero.
func majorAmong(faults []LoadFault) (major int) {
	for _, f := range faults {
		major = max(major, archdb.SharedLibraryNamed(f.Library).CUDA)
	}
	return major
}

// installLibrary installs one of NVIDIA's by the environment's own means. The loader does not look into wheels.
func (m *Machine) installLibrary(name string, major int) fix.Fix {
	library := archdb.SharedLibraryNamed(name)
	advice := "install " + name
	if library.CUDA != 0 {
		advice += fmt.Sprintf(", which is part of CUDA %d", library.CUDA)
	}
	requirement, folder, hasWheel := library.Wheel(major)
	switch packages := library.Conda(major); {
	case m.Conda != nil && m.Conda.Channels != nil && packages != nil:
		return fix.Fix{Advice: advice, Command: m.Conda.Install(packages...)}
	case hasWheel && m.Python != nil && !m.IsWindows:
		install := fix.Run(append(slices.Clone(m.Installer), requirement)...)
		return fix.Fix{Advice: advice, Command: install.Then(onLibraryPath(filepath.Join(m.Python.Home(), folder)))}
	case m.IsWindows:
		return fix.Advise("%s, and put its folder on PATH", advice)
	}
	return fix.Advise("%s, and put its folder on LD_LIBRARY_PATH; or get a build for the CUDA that is installed", advice)
}

func hidersIn(p *Package) []string {
	return list.Map(list.Filter(p.Loading, func(f LoadFault) bool { return f.Hidden != "" }), func(f LoadFault) string { return f.Found })
}

// offLibraryPath returns the fix that takes the folders of some libraries off LD_LIBRARY_PATH.
func (m *Machine) offLibraryPath(found ...string) fix.Fix {
	folders := list.Distinct(list.Map(found, filepath.Dir))
	rest := list.Filter(m.LibraryPath, func(folder string) bool { return !slices.Contains(folders, filepath.Clean(folder)) })
	remedy := fix.Fix{Advice: "take " + strings.Join(folders, " and ") + " off LD_LIBRARY_PATH", Command: fix.Run("unset", "LD_LIBRARY_PATH")}
	if rest != nil {
		remedy.Command = fix.Shell("export LD_LIBRARY_PATH=" + text.Quote(strings.Join(rest, ":")))
	}
	return remedy
}

func onLibraryPath(folder string) fix.Command {
	return fix.Shell("export LD_LIBRARY_PATH=" + text.Quote(folder) + `"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`)
}
