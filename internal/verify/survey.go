// Package verify judges everything under some paths: it scans, asks for each file's verdicts, and adds what
// only the whole shows, such as a package without kernels beside a CUDA build of PyTorch.
package verify

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"archc/archdb"
	"archc/internal/conda"
	"archc/internal/fatbin"
	"archc/internal/files"
	"archc/internal/patch"
	"archc/internal/policy"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/scan"
	"archc/internal/verdict"
)

// Request says what to judge, and how.
type Request struct {
	Arguments []Argument
	Policy    *policy.Policy
	Named     bool // the targets were named for this command, so each must have a file for its CPU
	Deep      bool
	Record    record.Lookup
	AsBuilt   bool                   // judge no package as published
	NameFew   bool                   // the report will be brief
	NameAll   bool                   // look up every kernel, for a comparison
	Planned   bool                   // accept what the build could not have done better
	Mend      bool                   // say where the other build that a fix asks for comes from
	NoRepair  bool                   // and let that not be `archc repair`
	ToRepair  bool                   // a repair follows, so the PTX that it would assemble has to be opened
	Torch     python.Torch           // for files that have none beside them
	Installed []*python.Distribution // beyond those that the scan meets
	NeedCUDA  []string               // distributions that have to hold device code, beyond those that the database names
	Guide     scan.Guide             // may be nil
	Progress  func(*scan.Scanner) (stop func())
	Observe   func(scan.Item)                   // sees each item while it is open, from several goroutines
	Adjust    func(scan.Item, *verdict.Options) // changes how an item is judged; likewise
}

func (r Request) depth() fatbin.Depth {
	if r.Deep {
		return fatbin.Deep
	}
	return fatbin.Usual
}

// File is the verdicts on one file.
type File struct {
	Location  files.Location
	IsStandIn bool // it is no file, but a distribution or an argument that lacks device code or an expected kernel
	Package   *python.Distribution
	Owner     *Package // nil for a loose file
	Host      archdb.CPU
	NVRTC     archdb.CUDA   // with which it compiles kernels as it runs, if that was found
	Holds     []archdb.Code // unless it is a library that users do not build
	Torch     python.Torch  // that it will meet, if it links one or lacks device code
	OK        bool
	verdict.Result

	isBuilt   bool // by the command that is being judged
	library   archdb.Library
	role      verdict.Role // in a published package
	isChosen  bool         // among its siblings
	nvrtc     search       // where it looks for that
	edits     []fatbin.Edit
	codes     []archdb.Code             // of a file with edits
	prospects map[string]patch.Prospect // by target
}

// Report is the answer.
type Report struct {
	OK        bool
	AllowJIT  bool
	Targets   []archdb.Target
	Files     []*File    // by path
	Packages  []*Package // of those files, by name
	HostOnly  int
	Ignored   int              // files and folders that the policy skips
	Unsaved   int              // platforms of an image that was saved without their layers
	AtRunTime []files.Location // files that compile kernels as they run, with an NVRTC that was not found
	NVRTCs    []NVRTC          // that the scan met
	Unserved  []archdb.Target  // for whose CPU there is no file
}

// IsUnserved reports whether there is no file for a target's CPU.
func (r *Report) IsUnserved(t archdb.Target) bool {
	return slices.ContainsFunc(r.Unserved, func(u archdb.Target) bool { return u.String() == t.String() })
}

// Run scans and judges.
func Run(req Request) *Report {
	s := &surveyor{Request: req, report: &Report{Targets: req.Policy.Targets, AllowJIT: req.Policy.AllowJIT}, cpus: map[archdb.CPU]bool{}}
	s.scanner = &scan.Scanner{
		Depth: req.depth(), Ignore: req.Policy.Ignore, Root: req.Policy.Root(files.Abs(".")), Visit: s.visit, Guide: req.Guide,
	}
	if req.Progress != nil {
		defer req.Progress(s.scanner)()
	}
	var ahead sync.WaitGroup
	ahead.Go(s.readAhead)
	hauls := make([]haul, len(req.Arguments))
	for i, arg := range req.Arguments {
		found, ignored := len(s.report.Files), s.scanner.Ignored.Load()
		s.hostSide = hostSide{}
		s.scanner.Forget()
		s.scanner.Scan(arg.Paths...)
		hauls[i] = haul{arg, s.hostSide, slices.Clone(s.report.Files[found:]), s.scanner.Ignored.Load() > ignored}
	}
	s.report.Ignored, s.report.Unsaved = int(s.scanner.Ignored.Load()), int(s.scanner.Unsaved.Load())
	ahead.Wait()
	s.dropRepeats()
	s.findOwners()
	s.nameSiblings()
	s.holdNVRTC()
	s.judgePackages()
	s.noteSlimming()
	s.checkDistributions()
	s.checkArguments(hauls)
	s.checkExpected()
	s.conclude()
	return s.report
}

type surveyor struct {
	Request
	scanner      *scan.Scanner
	report       *Report
	sites        python.Above
	environments conda.Above

	mu       sync.Mutex
	cpus     map[archdb.CPU]bool // that any binary is for, with device code or not
	nvrtcs   []files.Location    // NVRTC's libraries
	hostSide hostSide            // of the argument being scanned
}

func (s *surveyor) options(it scan.Item) verdict.Options {
	o := verdict.Options{
		Library: it.Library(), Deep: s.Deep, Record: s.Record, Expect: s.Policy.Expect,
		NameFew: s.NameFew, NameAll: s.NameAll || s.Policy.Rules.NameKernels(),
	}
	if !o.Library.Shipped && s.doubts(it.File) { // a hollow kernel in a known library weighs on no verdict
		o.Deep = true
	}
	if s.Adjust != nil {
		s.Adjust(it, &o)
	}
	o.Prebuilt = !o.Built && !s.AsBuilt
	return o
}

func (s *surveyor) visit(it scan.Item) {
	f := &File{Location: it.Location()}
	if it.Err != nil {
		f.Findings = verdict.All(s.Policy.Targets, verdict.CannotRead(it.Err))
	} else {
		options := s.options(it)
		f.Host, f.nvrtc = it.File.Host, searchOf(it.File)
		f.isBuilt, f.library = options.Built, options.Library
		f.Result = verdict.Judge(it.File, s.Policy.Targets, options)
		if it.File.Edits != nil {
			f.edits, f.codes = it.File.Edits, it.File.Codes()
		}
		if !f.isBuilt && !s.NoRepair {
			f.prospects = prospectsOf(it, f.Findings)
		}
		if !f.library.Shipped {
			f.Holds = it.File.Codes()
		}
		if s.Observe != nil {
			s.Observe(it)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.Host != "" {
		s.cpus[f.Host] = true
	}
	if isOfNVRTC(f.Location) {
		s.nvrtcs = append(s.nvrtcs, f.Location)
	}
	if f.Findings != nil || f.CompilesAtRunTime() {
		s.report.Files = append(s.report.Files, f)
		return
	}
	s.report.HostOnly++
	s.hostSide.note(it.File)
}

// dropRepeats keeps one of each file that several arguments lead to, and sorts them.
func (s *surveyor) dropRepeats() {
	r := s.report
	slices.SortStableFunc(r.Files, byLocation)
	r.Files = slices.CompactFunc(r.Files, func(a, b *File) bool {
		return reflect.DeepEqual(a.Location, b.Location) && reflect.DeepEqual(a.Result, b.Result)
	})
}

func byLocation(a, b *File) int { return cmp.Compare(a.Location.String(), b.Location.String()) }
