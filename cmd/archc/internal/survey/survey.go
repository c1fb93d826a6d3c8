// Package survey judges everything under some paths: it scans, asks for each file's verdicts, and adds what
// only the whole shows, such as a package without kernels beside a CUDA build of PyTorch.
package survey

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/compiler/fatbin"
	"archc/compiler/record"
	"archc/compiler/verify"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// Argument is something that has to hold device code.
type Argument struct {
	Name     string
	Paths    []string
	Optional bool // unless another argument does
}

// Paths makes an argument of each path.
func Paths(paths ...string) []Argument {
	arguments := make([]Argument, len(paths))
	for i, path := range paths {
		arguments[i] = Argument{Name: path, Paths: []string{path}}
	}
	return arguments
}

// Environment is everything that a Python interpreter can load.
func Environment(env *python.Env, installed []*python.Distribution) Argument {
	return withSites(env.Sites, env, installed)
}

// Importable is Environment with only the shared libraries and eggs of its sites, which is quicker.
func Importable(env *python.Env, installed []*python.Distribution) Argument {
	return withSites(env.Importable(installed), env, installed)
}

func withSites(sites []string, env *python.Env, installed []*python.Distribution) Argument {
	paths := slices.Concat(sites, env.Libraries(), python.Modules(env.JITFolders()...))
	for _, site := range env.Sites {
		paths = append(paths, python.Modules(python.Outside(site)...)...)
	}
	for _, d := range installed {
		paths = append(paths, python.Modules(d.Editable...)...)
	}
	return Argument{Name: env.Interpreter, Paths: paths}
}

// Request says what to judge, and how.
type Request struct {
	Arguments []Argument
	Policy    *policy.Policy
	Named     bool // the targets were named for this command, so each must have a file for its CPU
	Deep      bool
	Record    record.Lookup
	Planned   bool                   // accept what the build could not have done better
	Rebuild   string                 // the command that builds the files again, if known
	Torch     python.Torch           // for files that have none beside them
	Installed []*python.Distribution // beyond those that the scan meets
	NeedCUDA  []string               // distributions that have to hold device code, beyond those that the database names
	Progress  func(*scan.Scanner) (stop func())
	Observe   func(scan.Item) // sees each item while it is open, from several goroutines
}

// File is the verdicts on one file, or on one distribution or argument without device code.
type File struct {
	Path    string
	Package *python.Distribution
	Host    archdb.CPU
	OK      bool
	verify.Result
}

// Report is the answer.
type Report struct {
	OK       bool
	Targets  []archdb.Target
	Files    []*File // by path
	HostOnly int
	Unserved []archdb.Target // for whose CPU there is no file
}

// placeholder stands in a fix for the command that builds a file, until its package is known.
const placeholder = "\x00"

// Run scans and judges.
func Run(req Request) *Report {
	s := &surveyor{Request: req, report: &Report{Targets: req.Policy.Targets}}
	s.scanner = &scan.Scanner{Depth: fatbin.Usual, Ignore: req.Policy.Ignore, Visit: s.visit}
	if req.Deep {
		s.scanner.Depth = fatbin.Deep
	}
	if req.Progress != nil {
		defer req.Progress(s.scanner)()
	}
	var empty, skipped []string
	for _, arg := range req.Arguments {
		found, ignored := len(s.report.Files), s.scanner.Ignored.Load()
		s.scanner.Forget()
		s.scanner.Scan(arg.Paths...)
		if len(s.report.Files) == found && (arg.Optional || s.scanner.Ignored.Load() > ignored) {
			skipped = append(skipped, arg.Name)
		} else if len(s.report.Files) == found {
			empty = append(empty, arg.Name)
		}
	}
	if len(s.report.Files) == 0 && empty == nil {
		empty = skipped
	}
	s.joinPackages()
	for _, name := range empty {
		if !slices.ContainsFunc(s.report.Files, func(f *File) bool {
			return strings.HasPrefix(f.Path, name) && f.Findings[0].Reason == verify.NoDeviceCode
		}) {
			s.addFailure(name, nil, verify.NoDeviceCode, "it holds no device code", "build it with CUDA turned on: "+placeholder)
		}
	}
	s.checkExpected()
	s.conclude()
	return s.report
}

type surveyor struct {
	Request
	scanner *scan.Scanner
	mu      sync.Mutex
	report  *Report
}

func (s *surveyor) visit(it scan.Item) {
	f := &File{Path: it.Path}
	if it.Err != nil {
		f.Findings = verify.All(s.Policy.Targets, verify.CannotRead(it.Err))
	} else {
		f.Host = it.File.Host
		f.Result = verify.Judge(it.File, s.Policy.Targets, verify.Options{
			Library: it.Library(), Deep: s.Deep, Record: s.Record, Expect: s.Policy.Expect, Rebuild: placeholder,
		})
		if s.Observe != nil {
			s.Observe(it)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.Findings == nil {
		s.report.HostOnly++
	} else {
		s.report.Files = append(s.report.Files, f)
	}
}

func (s *surveyor) addFailure(path string, d *python.Distribution, reason verify.Reason, message, fix string) {
	findings := verify.All(s.Policy.Targets, verify.Finding{Verdict: verify.Fail, Reason: reason, Message: message, Fix: fix})
	s.report.Files = append(s.report.Files, &File{Path: path, Package: d, Result: verify.Result{Findings: findings}})
}

func (s *surveyor) checkExpected() {
	where := strings.Join(text.Map(s.Arguments, func(a Argument) string { return a.Name }), ", ")
	for _, name := range s.Policy.Expect {
		missing := File{Path: where}
		for _, t := range s.Policy.Targets {
			f := verify.Finding{Target: t, Verdict: verify.Native}
			if !s.served(t) {
				f.Verdict = verify.NA
			} else if !slices.ContainsFunc(s.report.Files, func(f *File) bool { return slices.Contains(f.Found, verify.Expected{Name: name, Target: t.String()}) }) {
				f.Verdict, f.Reason, f.Message = verify.Fail, verify.NoKernel, fmt.Sprintf("no kernel has %q in its name", name)
				f.Fix = "`archc inspect --kernels` lists those that are there; if it should be, build again: " + placeholder
			}
			missing.Findings = append(missing.Findings, f)
		}
		if slices.ContainsFunc(missing.Findings, func(f verify.Finding) bool { return f.Verdict == verify.Fail }) {
			s.report.Files = append(s.report.Files, &missing)
		}
	}
}

func (s *surveyor) served(t archdb.Target) bool {
	return slices.ContainsFunc(s.report.Files, func(f *File) bool {
		return slices.ContainsFunc(f.Findings, func(x verify.Finding) bool { return x.Target.String() == t.String() && x.Verdict != verify.NA })
	})
}

func (s *surveyor) conclude() {
	r := s.report
	slices.SortStableFunc(r.Files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	r.Files = slices.CompactFunc(r.Files, func(a, b *File) bool { return a.Path == b.Path && reflect.DeepEqual(a.Result, b.Result) })
	r.Unserved = slices.DeleteFunc(slices.Clone(r.Targets), s.served)
	r.OK = len(r.Unserved) == 0 || !s.Named && len(r.Unserved) < len(r.Targets)
	for _, f := range r.Files {
		if s.Policy.PTX.Mode == policy.None && s.Planned {
			f.Warnings = slices.DeleteFunc(f.Warnings, func(w verify.Warning) bool { return w.Reason == verify.NoFallback })
		}
		rebuild := func(fix string) string {
			if !strings.Contains(fix, placeholder) {
				return fix
			}
			return strings.ReplaceAll(fix, placeholder, cmp.Or(s.Rebuild, Rebuilder{Targets: r.Targets}.Command(f.Package, f.Path)))
		}
		f.OK = !s.Policy.Strict || len(f.Warnings) == 0
		for i, x := range f.Findings {
			f.Findings[i].Fix = rebuild(x.Fix)
			f.OK = f.OK && s.accepts(x)
		}
		for i, w := range f.Warnings {
			f.Warnings[i].Fix = rebuild(w.Fix)
		}
		r.OK = r.OK && f.OK
	}
}

func (s *surveyor) accepts(f verify.Finding) bool {
	return slices.Contains([]verify.Verdict{verify.Native, verify.Exempt, verify.NA}, f.Verdict) ||
		f.Verdict == verify.JIT && s.Policy.AllowJIT || f.Planned && s.Planned
}
