// Package survey judges everything under some paths: it scans, asks for each file's verdicts, and adds what
// only the whole shows, such as a package without kernels beside a CUDA build of PyTorch.
package survey

import (
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/fix"
	"archc/archdb/policy"
	"archc/cmd/archc/internal/rebuild"
	"archc/compiler/fatbin"
	"archc/compiler/record"
	"archc/compiler/verify"
	"archc/plugins/build"
	"archc/plugins/python"
	"archc/plugins/scan"
)

// Request says what to judge, and how.
type Request struct {
	Arguments []Argument
	Policy    *policy.Policy
	Named     bool // the targets were named for this command, so each must have a file for its CPU
	Deep      bool
	Record    record.Lookup
	Planned   bool                    // accept what the build could not have done better
	Rebuild   func(*File) fix.Command // completes the fixes that build a file again; may be nil
	Torch     python.Torch            // for files that have none beside them
	Installed []*python.Distribution  // beyond those that the scan meets
	NeedCUDA  []string                // distributions that have to hold device code, beyond those that the database names
	Progress  func(*scan.Scanner) (stop func())
	Observe   func(scan.Item)                  // sees each item while it is open, from several goroutines
	Adjust    func(scan.Item, *verify.Options) // changes how an item is judged; likewise
}

func (r Request) depth() fatbin.Depth {
	if r.Deep {
		return fatbin.Deep
	}
	return fatbin.Usual
}

// RebuildFor is the Request.Rebuild for files whose build is not known: it asks the build systems.
func RebuildFor(targets []archdb.Target) func(*File) fix.Command {
	return func(f *File) fix.Command {
		return rebuild.Command(rebuild.Find(build.Product{File: f.Location, Distribution: f.Package}), targets, "")
	}
}

// File is the verdicts on one file.
type File struct {
	Location  files.Location
	IsStandIn bool // it is no file, but a distribution or an argument that lacks device code or an expected kernel
	Package   *python.Distribution
	Host      archdb.CPU
	OK        bool
	verify.Result
}

// Report is the answer.
type Report struct {
	OK       bool
	Targets  []archdb.Target
	Files    []*File // by path
	HostOnly int
	Ignored  int             // files and folders that the policy skips
	Unserved []archdb.Target // for whose CPU there is no file
}

// Run scans and judges.
func Run(req Request) *Report {
	s := &surveyor{Request: req, report: &Report{Targets: req.Policy.Targets}}
	s.scanner = &scan.Scanner{Depth: req.depth(), Ignore: req.Policy.Ignore, Visit: s.visit}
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
	s.report.Ignored = int(s.scanner.Ignored.Load())
	s.joinPackages()
	for _, name := range empty {
		if !slices.ContainsFunc(s.report.Files, func(f *File) bool {
			return strings.HasPrefix(f.Location.String(), name) && f.Findings[0].Reason == verify.NoDeviceCode
		}) {
			s.addWithoutCode(files.Location{Path: name}, nil, "it holds no device code", "build it with CUDA turned on")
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
	f := &File{Location: it.Location()}
	if it.Err != nil {
		f.Findings = verify.All(s.Policy.Targets, verify.CannotRead(it.Err))
	} else {
		f.Host = it.File.Host
		options := verify.Options{Library: it.Library(), Deep: s.Deep, Record: s.Record, Expect: s.Policy.Expect}
		if s.Adjust != nil {
			s.Adjust(it, &options)
		}
		f.Result = verify.Judge(it.File, s.Policy.Targets, options)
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

func (s *surveyor) addWithoutCode(at files.Location, d *python.Distribution, message, advice string) {
	f := verify.Finding{Verdict: verify.Fail, Reason: verify.NoDeviceCode, Message: message}.WithRemedy(buildAgain(advice))
	s.report.Files = append(s.report.Files, &File{Location: at, IsStandIn: true, Package: d, Result: verify.Result{Findings: verify.All(s.Policy.Targets, f)}})
}

func buildAgain(advice string) fix.Fix {
	return fix.Fix{Advice: advice, Command: fix.Command{}.AsRebuild()}
}
