package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archc/archdb"
	"archc/internal/fatbin"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/remedy"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verdict"
)

// The reasons why a file does not load as it should.
const (
	missingLibrary verdict.Reason = "missing-library"
	missingVersion verdict.Reason = "missing-version"
	missingSymbol  verdict.Reason = "missing-symbol"
	hiddenLibrary  verdict.Reason = "hidden-library"
)

// loadingProblems has one problem for all of a package's load faults that weigh the same and take the same fix.
func (s Setup) loadingProblems(p *Package) []Problem {
	alike := list.Groups(p.LoadFaults, func(f LoadFault) any {
		// AfterTorch and Risky both make a warning, so they weigh the same.
		return [...]any{FixOf(s.loadingFix(p, f)), f.Weight == Fatal, f.Weight == Doubtful}
	})
	return list.Map(alike, func(faults []LoadFault) Problem {
		first := faults[0]
		problem := Problem{
			Kind: InLoading, Package: p.Name, IsWarning: first.Weight != Fatal, IsDoubtful: first.Weight == Doubtful,
			Faults: s.wordLoadFaults(faults), LoadFaults: faults,
		}
		return problem.saying(DoesNotLoad, s.loadingFix(p, first), "%s %s", p, first.outcome())
	})
}

// outcome says what the fault does to its package.
func (f LoadFault) outcome() string {
	switch {
	case f.Weight == Risky:
		return "gets other libraries than its own"
	case f.Weight == AfterTorch:
		return "loads only after `import torch`"
	case f.Hidden == "" && archdb.SupplierOf(f.Symbol) == archdb.FromTorch:
		return "will not load, as it was built for another PyTorch"
	}
	return "will not load"
}

// wordLoadFaults names the first symbol that each file lacks, and only counts its others.
func (s Setup) wordLoadFaults(faults []LoadFault) []Fault {
	together := list.Groups(faults, func(f LoadFault) any {
		if f.Symbol != "" {
			return f.File
		}
		return &f // a group of its own
	})
	return list.Map(together, func(group []LoadFault) Fault {
		f := group[0]
		reason, message := s.wordNeed(f, len(group)-1)
		if f.Hidden != "" {
			message += "; that is on LD_LIBRARY_PATH, and hides " + s.short(f.Hidden)
		} else if f.Instead != "" && f.Elsewhere == "" {
			message += "; there is only " + f.Instead
		}
		return Fault{Path: f.File, Reason: reason, Message: message, Verdict: verdict.Fail}
	})
}

// wordNeed says what a file needs and does not get.
func (s Setup) wordNeed(f LoadFault, moreSymbols int) (verdict.Reason, string) {
	needs := "it needs "
	if f.By != "" {
		needs = "its " + filepath.Base(f.By) + " needs "
	}
	lacking := ", which none of its libraries has"
	if f.Found != "" {
		lacking = ", which " + s.short(f.Found) + " lacks"
	}
	if moreSymbols > 0 {
		lacking = " and " + text.Count(moreSymbols, "symbol") + " more" + lacking
	}
	switch {
	case f.Symbol != "":
		return missingSymbol, needs + ui.Clip(fatbin.Demangle(f.Symbol), false) + lacking
	case f.Version != "":
		return missingVersion, needs + "version " + f.Version + lacking
	case f.Found != "":
		return hiddenLibrary, "it gets " + s.short(f.Found)
	case f.Damaged != "":
		return missingLibrary, needs + s.short(f.Damaged) + ", which is damaged or cut short"
	case f.Elsewhere != "":
		return missingLibrary,
			needs + f.Library + ", and the loader does not look in " + s.short(filepath.Dir(f.Elsewhere))
	}
	return missingLibrary, needs + f.Library + ", which the loader does not find"
}

func (s Setup) loadingFix(p *Package, f LoadFault) fix.Fix {
	needed := archdb.SharedLibraryNamed(f.Library)
	from := cmp.Or(archdb.SupplierOf(f.Symbol), needed.From)
	isOfCUDA := from == archdb.FromToolkit || from == archdb.FromAddOn
	isInPython := len(s.programs) == 0
	lacksTorch := isInPython && s.env != nil && s.Torch.Version == ""
	switch {
	case f.Hidden != "":
		hiding := list.Filter(p.LoadFaults, func(f LoadFault) bool { return f.Hidden != "" })
		return s.offLibraryPath(list.Map(hiding, func(f LoadFault) string { return f.Found })...)
	case f.Damaged != "":
		return fix.Advise("install %s again, from where it came", f.Damaged)
	case f.Version != "" && !needed.IsCUDAs():
		return s.oldSystemFix(p, f)
	case p.Kind == PyTorch && s.Torch.Version != "":
		return s.reinstallTorch()
	case from == archdb.FromTorch && lacksTorch && f.isMissing():
		return fix.Advise("install the PyTorch that it was built for")
	case from == archdb.FromTorch && isInPython, from == archdb.FromTorch && f.Elsewhere == "":
		advice := "build it again against " + cmp.Or(s.Torch.String(), "the PyTorch that it runs with")
		return s.anotherBuild(p, remedy.Wanted{Lack: remedy.OtherTorch, Torch: s.Torch, Advice: advice})
	case f.Elsewhere != "":
		return fix.Fix{Advice: "put its folder on the loader's path", Command: onLibraryPath(filepath.Dir(f.Elsewhere))}
	case isOfCUDA && f.Library != "":
		return s.cudaLibraryFix(p, f)
	case f.isMissing():
		return fix.Advise("install the package that has %s, or put its folder on LD_LIBRARY_PATH", f.Library)
	}
	return s.anotherBuild(p, remedy.Wanted{
		Lack:   remedy.ThisSystem,
		Advice: "a source or a library was left out of its link, or has changed since; build it again",
	})
}

// oldSystemFix is for a C or C++ library that is older than the version which the file was built with.
func (s Setup) oldSystemFix(p *Package, f LoadFault) fix.Fix {
	switch {
	case stemOf(f.Library) != "stdc++":
		return s.anotherBuild(p, remedy.Wanted{
			Lack:   remedy.ThisSystem,
			Advice: "it was built on a newer system, so build it on this one",
		})
	case s.isInConda(f.Found):
		return fix.Fix{Advice: "update the environment's libstdc++", Command: s.conda.Update("libstdcxx-ng")}
	}
	return fix.Advise("install a libstdc++ as new as the compiler that built it; " +
		"in a conda environment, that is conda-forge's libstdcxx-ng")
}

// cudaLibraryFix gets the build of a package that goes with the installed CUDA, or else the library that it asks for.
func (s Setup) cudaLibraryFix(p *Package, f LoadFault) fix.Fix {
	needed := archdb.SharedLibraryNamed(f.Library)
	installed := s.Torch.CUDA
	if major := archdb.SharedLibraryNamed(f.Instead).CUDA; installed == 0 && major != 0 {
		installed = max(archdb.NewCUDA(major, 0), archdb.VersionOf(needed.Stem, f.Instead))
	}
	wanted := remedy.Wanted{
		Lack: remedy.OtherCUDA, CUDA: installed, Torch: s.Torch,
		Advice: "build it again with CUDA " + installed.String(),
	}
	linksTorch := slices.ContainsFunc(p.Files, func(f remedy.File) bool { return f.LinksTorch })
	switch {
	case !f.isMissing() && installed == 0:
		return fix.Advise(
			"install CUDA's libraries in the version that it was built with, or a newer one of that major")
	case !f.isMissing(): // the library is there, and too old
	case installed == 0, needed.CUDA == 0, needed.CUDA == installed.Major():
		return s.installLibrary(f.Library, cmp.Or(needed.CUDA, installed.Major(), majorAmong(p.LoadFaults)))
	case !linksTorch: // beside PyTorch, two CUDAs would have to share a process
		wanted.LibrariesOf = needed.CUDA
		wanted.Advice = wanted.Otherwise() + wanted.Advice
	}
	return s.anotherBuild(p, wanted)
}

// majorAmong returns the newest CUDA major that the libraries of some faults belong to, or zero.
func majorAmong(faults []LoadFault) (major int) {
	for _, f := range faults {
		major = max(major, archdb.SharedLibraryNamed(f.Library).CUDA)
	}
	return major
}

// installLibrary installs a library of NVIDIA's with the environment's own tool.
func (s Setup) installLibrary(name string, major int) fix.Fix {
	library := archdb.SharedLibraryNamed(name)
	f := fix.Advise("install %s", name)
	if library.CUDA != 0 {
		f.Advice += fmt.Sprint(", which is part of CUDA ", library.CUDA)
	}
	requirement, folder, hasWheel := library.Wheel(major)
	switch packages := library.Conda(major); {
	case len(s.conda.Channels) > 0 && len(packages) > 0:
		f.Command = s.conda.Install(packages...)
	case s.isWindows:
		f.Advice += ", and put its folder on PATH"
	case hasWheel && s.env != nil: // the loader does not look into wheels
		f.Command = s.install(requirement).Then(onLibraryPath(filepath.Join(s.env.Home(), folder)))
	default:
		f.Advice += ", and put its folder on LD_LIBRARY_PATH; or get a build for the CUDA that is installed"
	}
	return f
}

// offLibraryPath returns the fix that takes the folders of some libraries off LD_LIBRARY_PATH.
func (s Setup) offLibraryPath(libraries ...string) fix.Fix {
	folders := list.Distinct(list.Map(libraries, filepath.Dir))
	kept := list.Filter(s.libraryPath, func(dir string) bool { return !slices.Contains(folders, filepath.Clean(dir)) })
	command := fix.Run("unset", "LD_LIBRARY_PATH")
	if len(kept) > 0 {
		command = fix.Shell("export LD_LIBRARY_PATH=" + text.Quote(strings.Join(kept, ":")))
	}
	return fix.Fix{Advice: "take " + strings.Join(folders, " and ") + " off LD_LIBRARY_PATH", Command: command}
}

func onLibraryPath(folder string) fix.Command {
	return fix.Shell("export LD_LIBRARY_PATH=" + text.Quote(folder) + `"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`)
}
