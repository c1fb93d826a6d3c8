package main

import (
	"cmp"
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"archc/internal/edit"
	"archc/internal/patch"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/python"
	"archc/internal/ui"
	"archc/internal/verify"
)

// editing is what slim and repair share.
type editing struct {
	edit.Request
	in      *inputs
	inPlace bool
}

func addEditing(cmd *cobra.Command, command patch.Command, own []policyFlag) *editing {
	e := &editing{Request: edit.Request{Command: command, Progress: edit.AssemblyProgress}}
	e.in = &inputs{options: addOptions(cmd, targetFlags, own, flagsFor(policy.KeyAllowJIT, policy.KeyIgnore))}
	cmd.Flags().StringVarP(&e.Output, "output", "o", "", "write the result to this `path`: a file, or a folder")
	cmd.Flags().BoolVar(&e.inPlace, "in-place", false, "replace the files, each once its result has been read back")
	cmd.Flags().BoolVar(&e.DryRun, "dry-run", false, "only say what would change")
	cmd.Flags().StringVar(&e.in.python, "python", "", "edit what this `interpreter` can load from its own environment")
	cmd.Flags().StringVar(&e.RecordFile, "record", "", "the `file` that archc run --record saved, which is brought up to date")
	cmd.Args = func(cmd *cobra.Command, paths []string) error {
		return cmp.Or(needsLinux(cmd, paths), e.check(cmd, paths))
	}
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return e.run(paths) }
	return e
}

func (e *editing) check(cmd *cobra.Command, paths []string) error {
	switch {
	case e.in.python == "" && len(paths) == 0:
		return needs("a file or folder, or --python")(cmd, paths)
	case e.Output != "" && e.inPlace:
		return usageError(cmd, errors.New("-o and --in-place cannot both be given"))
	case e.Output != "" && e.in.python != "":
		return usageError(cmd, errors.New("an environment cannot be copied, so --python takes --in-place or --dry-run, and not -o"))
	case e.Output == "" && !e.inPlace && !e.DryRun:
		return usageError(cmd, errors.New("say where the result goes: -o OUT, --in-place, or --dry-run to only look"))
	}
	return nil
}

func (e *editing) run(paths []string) (err error) {
	e.Paths = paths
	if e.Survey, err = e.in.request(paths); err == nil && len(e.Survey.Policy.Targets) == 0 {
		if err = e.Survey.Policy.UseLocalGPUs(); err == nil {
			printLocalTargets(stderr(), e.Survey.Policy.Targets)
		}
	}
	if err == nil {
		err = e.Survey.UseRecord(e.RecordFile)
	}
	if err == nil && e.in.python != "" {
		e.Python, err = python.Find(e.in.python)
	}
	if err != nil {
		return err
	}
	e.Survey.NameFew = !e.in.json
	e.Standard = verify.StandardOf(e.Survey.Policy, e.in.namesTargets())
	// Images are unpacked one after another, and each is garbage at once.
	debug.SetMemoryLimit(192 << 20)
	ctx := process.Watch()
	r, err := edit.Run(ctx, e.Request)
	if status, ok := process.Interrupted(ctx); ok {
		return exit{status}
	}
	if err != nil {
		return err
	}
	err = answerWhether(r.OK, e.in.options, edit.EditsOf(r), func(out ui.Printer) { edit.PrintEdits(out, r) })
	if r.Failed() > 0 {
		edit.PrintEditFailures(stderr(), r)
		return exit{process.Status{Code: 2}}
	}
	return err
}
