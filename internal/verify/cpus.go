package verify

import (
	"fmt"
	"slices"

	"archc/archdb"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/verdict"
)

// cpusOf lists the CPUs that some files are for.
func cpusOf(all []*File) []archdb.CPU {
	cpus := list.Map(all, func(f *File) archdb.CPU { return f.Host })
	return list.Distinct(list.Filter(cpus, func(cpu archdb.CPU) bool { return cpu != "" }))
}

// withCPUsApart judges a release for several CPUs. Its files for Arm are for the targets that have that CPU, if there
// are any. So they may lack a product that names no CPU, which is then left to the files for x86-64.
func withCPUsApart(r Report) Report {
	if cpus := cpusOf(r.Files); len(cpus) < 2 || !slices.Contains(cpus, archdb.X8664) {
		return r
	}
	return r.WithRows(func(f File) File {
		owner, isClaimed := list.Find(r.Targets, func(t archdb.Target) bool { return t.Host == f.Host })
		if !isClaimed || f.Host == "" || f.Host == archdb.X8664 {
			return f
		}
		f.Findings = list.Map(f.Findings, func(x verdict.Finding) verdict.Finding {
			lacksCode := x.Verdict.Compare(verdict.JIT) >= 0 && len(x.Gaps) > 0
			if t := x.Target; t.Host != "" || !t.Product || !lacksCode {
				return x
			}
			const format = "the files for %s are taken to be for %s, and %s is left to those for %s; " +
				"name %[3]s/%[1]s to judge them too"
			return verdict.Finding{
				Target: x.Target, Verdict: verdict.NA, Reason: verdict.OtherHost,
				Message: fmt.Sprintf(format, f.Host, owner.Name, x.Target.Name, archdb.X8664),
			}
		})
		return f
	})
}

// leftToOtherCPU returns what the report has to say of the targets that withCPUsApart took from some files.
func (r Report) leftToOtherCPU() (lines []string) {
	for _, f := range r.Files {
		for _, x := range f.Findings {
			if x.Reason == verdict.OtherHost && x.Target.Host == "" && f.Host != "" {
				lines = append(lines, x.Message)
			}
		}
	}
	return list.Distinct(lines)
}

// showsCPUs reports whether the CPU of each file is worth saying: there are several, or it is not the usual one and
// some target takes any.
func (r Report) showsCPUs() bool {
	cpus := cpusOf(r.Files)
	takesAny := slices.ContainsFunc(r.Targets, func(t archdb.Target) bool { return t.Host == "" })
	return len(cpus) > 1 || len(cpus) == 1 && cpus[0] != archdb.X8664 && takesAny
}

// toNameCPU returns the advice for a target that fails only with the files of some CPUs, or none.
func (r Report) toNameCPU() fix.Fix {
	for i, t := range r.Targets {
		passing := list.Filter(cpusOf(r.Files), func(cpu archdb.CPU) bool {
			return list.Every(r.Files, func(f *File) bool { return f.Host != cpu || r.Standard.Passes(f.Findings[i]) })
		})
		if t.Host == "" && len(passing) == 1 && len(cpusOf(r.Files)) > 1 {
			t.Host, t.NamesHost = passing[0], true
			return fix.Advise("if %s is used only with that CPU, name it as %s", t.Name, t)
		}
	}
	return fix.Fix{}
}
