// Package edit runs `archc slim` and `archc repair` on what people have: files, wheels, folders and environments. A survey
// finds the files, patch edits each, and a second survey says whether the targets are served.
package edit

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"archc/archdb"
	"archc/compiler"
	"archc/compiler/budget"
	"archc/compiler/nvcc"
	"archc/internal/buildenv"
	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/list"
	"archc/internal/patch"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/store"
	"archc/internal/verdict"
	"archc/internal/verify"
)

// Request says what to edit, and where the results go.
type Request struct {
	Command    patch.Command
	Survey     verify.Request
	Standard   verify.Standard
	Paths      []string
	Python     *python.Env // nil if none is named
	Output     string      // empty to replace the files
	DryRun     bool
	Compress   bool
	RecordFile string
	Progress   func(name string, total int, done func() int) (stop func()) // of a file's assemblies
}

// Change is what became of one file with device code.
type Change struct {
	Location       files.Location
	Output         string // the file on disk that has the result, if that is another
	IsEdited       bool   // or would be
	Before, After  int64  // After is zero where a dry run cannot tell
	Dropped, Added []archdb.Code
	Repacked       int // images
	Assembled      int // images
	Whole          int // containers that slim leaves as they are, though no target loads some of their images
	Evidence       int // images of other containers that stay only because a verdict rests on them
	Refusals       []patch.Refusal
	Err            error // of reading or writing, which says nothing of the file
}

// Loss is an attribute that the user may not give to a copy.
type Loss struct {
	Original string // the path that still has it
	What     string
}

// Result is the answer.
type Result struct {
	Request
	Changes   []Change
	Wheels    []Change      // the sizes of those that were written
	Unwritten []string      // the outputs of named files that were refused
	LeftAlone []store.Store // that were not entered
	Losses    []Loss
	Verdicts  verify.Report // on the results, and after a dry run on the inputs
	OK        bool          // the targets are served, or would be
}

// Failed counts the files that could not be read or written.
func (r *Result) Failed() int {
	return len(list.Filter(r.Changes, func(c Change) bool { return c.Err != nil }))
}

type editor struct {
	*Result
	ctx        context.Context
	scratch    string // a temporary folder
	budget     func() *budget.Budget
	assemblers func() []patch.Assembler
	disk
	roots          []root
	edited, copied results // to keep hard links together

	// What is noted of the file in hand once it is delivered.
	entries []record.Entry
	wheel   *Change
}

// Run edits every file that it can. An error says that the request is wrong, or that the work was interrupted.
func Run(ctx context.Context, req Request) (*Result, error) {
	e := &editor{Result: &Result{Request: req}, ctx: ctx, edited: results{}, copied: results{}}
	var err error
	if e.roots, err = e.rootsOf(req); err != nil {
		return nil, err
	}
	if named := req.Survey.Policy.NVCC; named != "" && req.Command == patch.Repairing {
		if _, err := nvcc.Find(named, nvcc.HomeFirst); err != nil {
			return nil, err
		}
	}
	e.budget = sync.OnceValue(func() *budget.Budget { return budget.Open(compiler.Capacity(req.Survey.Policy)) })
	e.assemblers = sync.OnceValue(func() []patch.Assembler { return patch.Installed(req.Survey.Policy.NVCC, sitesOf(req.Python)...) })
	if e.scratch, err = os.MkdirTemp("", "archc-edit-"); err != nil {
		return nil, fix.Advise("set TMPDIR to a folder that you may write to").Errorf("no temporary folder can be made: %w", err)
	}
	defer func() { _ = os.RemoveAll(e.scratch) }()

	first := e.Survey
	first.ToRepair = req.Command == patch.Repairing
	walk := &guide{disk: &e.disk}
	first.Guide = walk
	before := verify.Run(first, e.Standard)
	e.LeftAlone = walk.avoided
	if err := e.editRoots(e.jobsFor(before)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(e.Changes, func(a, b Change) int { return strings.Compare(a.Location.String(), b.Location.String()) })
	if req.DryRun {
		e.Verdicts, e.OK = verify.Remedy(before, e.Survey.Policy, false), before.OK || e.wouldServe(before)
	} else if e.Verdicts, err = e.surveyResults(); err == nil {
		e.OK = e.Verdicts.OK && e.Unwritten == nil
	}
	e.OK = e.OK && e.Failed() == 0 && !slices.ContainsFunc(e.Changes, Change.isDamaged)
	return e.Result, errors.Join(err, context.Cause(ctx))
}

func (c Change) isDamaged() bool {
	return slices.ContainsFunc(c.Refusals, func(r patch.Refusal) bool { return r.Reason == patch.Damaged })
}

// sitesOf are where NVIDIA's wheels may have put a ptxas.
func sitesOf(env *python.Env) []string {
	if env == nil {
		env = buildenv.DefaultPython()
	}
	if env == nil {
		return nil
	}
	return env.Sites
}

func (e *editor) surveyResults() (_ verify.Report, err error) {
	req := e.Survey
	req.Arguments, req.Guide = slices.Clone(req.Arguments), &guide{disk: &e.disk}
	for i, r := range e.roots {
		if r.isWritten {
			req.Arguments[i] = verify.Paths(r.output)[0]
		}
	}
	if e.RecordFile != "" {
		if req.Record, err = record.Load(e.RecordFile); err != nil {
			return verify.Report{}, err
		}
	}
	return verify.Remedy(verify.Run(req, e.Standard), req.Policy, e.Command != patch.Repairing), nil
}

// wouldServe reports whether the repairs that a dry run planned would mend all that fails.
func (e *editor) wouldServe(r verify.Report) bool {
	return e.Command == patch.Repairing && r.Unserved == nil && list.Every(r.Rows(), func(f *verify.File) bool {
		c, _ := list.Find(e.Changes, func(c Change) bool { return c.Location.String() == f.Location.String() })
		return f.OK || c.IsEdited && c.Refusals == nil && list.Every(f.Findings, func(x verdict.Finding) bool {
			return x.Verdict.Compare(verdict.Exempt) <= 0 || remedy.IsRepairable(x)
		})
	})
}
