// Package edit is `archc slim` and `archc repair`, on what people have: files, wheels, folders and environments.
//
// Run has verify find and judge the files. Each that the command concerns is a job under one of the roots that the user
// named. patch edits a binary into a draft, and delivery renames the draft into its place and keeps the installers'
// listings true. Then verify judges the results. Rewrite changes a few bytes of a file by the same means.
package edit

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"archc/compiler"
	"archc/compiler/budget"
	"archc/compiler/nvcc"
	"archc/internal/buildenv"
	"archc/internal/fix"
	"archc/internal/patch"
	"archc/internal/python"
	"archc/internal/record"
	"archc/internal/remedy"
	"archc/internal/verify"
)

// Request says what to edit, and where the results go.
type Request struct {
	Command    patch.Command
	Paths      []string
	Python     *python.Env    // nil if none is named
	Scan       verify.Request // of the paths and then the Python, with the policy
	Standard   verify.Standard
	Output     string // empty to replace the files
	DryRun     bool
	Compress   bool
	RecordFile string
}

func (r *Request) isRepair() bool { return r.Command == patch.Repairing }

// editor is a request, with what all its files share.
type editor struct {
	Request
	disk
	ctx        context.Context
	roots      []*root
	scratch    string // a temporary folder
	budget     func() *budget.Budget
	assemblers func() []patch.Assembler

	edited, copied twins // to keep hard links together
}

// Run edits every file that it can. An error says that the request is wrong, or that the work was interrupted.
func Run(ctx context.Context, req Request) (*Result, error) {
	e, err := newEditor(ctx, req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(e.scratch) }()

	walk := &guide{disk: &e.disk}
	first := req.Scan
	first.Guide = walk
	before := verify.Run(first, req.Standard)

	r := &Result{Request: req, LeftAlone: walk.avoided}
	if r.Outcome, err = e.editRoots(before.Files); err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return strings.Compare(a.path(), b.path()) })

	if req.DryRun {
		r.Verdicts = verify.Remedy(before, req.Scan.Policy, false)
		r.OK = verify.Pass(r.afterRepairs(before), req.Standard).OK
	} else {
		r.Verdicts, err = e.verifyResults()
		r.OK = r.Verdicts.OK && len(r.Unwritten) == 0
	}
	r.OK = r.OK && len(r.Failures()) == 0 && !slices.ContainsFunc(r.Changes, Change.isDamaged)
	return r, errors.Join(err, context.Cause(ctx))
}

// newEditor checks a request. The caller removes the editor's scratch folder.
func newEditor(ctx context.Context, req Request) (e *editor, err error) {
	p := req.Scan.Policy
	e = &editor{
		Request:    req,
		ctx:        ctx,
		budget:     sync.OnceValue(func() *budget.Budget { return budget.Open(compiler.Capacity(p)) }),
		assemblers: sync.OnceValue(func() []patch.Assembler { return patch.Installed(p.NVCC, sitesOf(req.Python)...) }),
		edited:     twins{},
		copied:     twins{},
	}
	if e.roots, err = e.findRoots(); err != nil {
		return nil, err
	}
	if p.NVCC != "" && req.isRepair() {
		if _, err := nvcc.Find(p.NVCC, nvcc.HomeFirst); err != nil {
			return nil, err
		}
	}
	if e.scratch, err = os.MkdirTemp("", "archc-edit-"); err != nil {
		return nil, fix.Advise("set TMPDIR to a folder that you may write to").
			Errorf("no temporary folder can be made: %w", err)
	}
	return e, nil
}

// sitesOf returns where NVIDIA's wheels may have put a ptxas.
func sitesOf(env *python.Env) []string {
	if env == nil {
		env = buildenv.DefaultPython()
	}
	if env == nil {
		return nil
	}
	return env.Sites
}

// verifyResults judges each root's output, or the root itself if it has none.
func (e *editor) verifyResults() (_ verify.Report, err error) {
	req := e.Scan
	req.Guide = &guide{disk: &e.disk}
	req.Arguments = slices.Clone(req.Arguments)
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
	return verify.Remedy(verify.Run(req, e.Standard), req.Policy, !e.isRepair()), nil
}

// afterRepairs returns a report without the findings that a dry run has planned to repair.
func (r *Result) afterRepairs(before verify.Report) verify.Report {
	isRepaired := map[string]bool{}
	for _, c := range r.Changes {
		isRepaired[c.path()] = r.isRepair() && c.IsEdited && len(c.Refusals) == 0
	}
	return before.WithRows(func(f verify.File) verify.File {
		if isRepaired[f.Location.String()] {
			f.Findings = slices.DeleteFunc(slices.Clone(f.Findings), remedy.IsRepairable)
		}
		return f
	})
}
