package main

import (
	"cmp"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"archc/internal/edit"
	"archc/internal/patch"
	"archc/internal/policy"
	"archc/internal/process"
	"archc/internal/python"
	"archc/internal/scan"
	"archc/internal/ui"
	"archc/internal/verify"
)

// editing is the flags that slim and repair share.
type editing struct {
	edit.Request
	inputs
	inPlace bool
}

// addEditing makes cmd an editing command, with its own flags of the policy beside the usual ones.
func addEditing(cmd *cobra.Command, command patch.Command, own []policyFlag) *editing {
	e := &editing{}
	e.Command = command
	e.options = addOptions(cmd, targetFlags, own, flagsFor(policy.KeyAllowJIT, policy.KeyIgnore))
	flags := cmd.Flags()
	flags.StringVarP(&e.Output, "output", "o", "", "write the result to this `path`: a file, or a folder")
	flags.BoolVar(&e.inPlace, "in-place", false, "replace the files, each once its result has been read back")
	flags.BoolVar(&e.DryRun, "dry-run", false, "only say what would change")
	flags.StringVar(&e.python, "python", "", "edit what this `interpreter` can load from its own environment")
	flags.StringVar(&e.RecordFile, "record", "",
		"the `file` that archc run --record saved, which is brought up to date")
	e.addMakerFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, paths []string) error {
		return cmp.Or(needsLinux(cmd, paths), e.check(cmd, paths))
	}
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return e.run(paths) }
	return e
}

func (e *editing) check(cmd *cobra.Command, paths []string) error {
	var problem string
	switch {
	case e.python == "" && len(paths) == 0:
		return needs("a file or folder, or --python")(cmd, paths)
	case slices.Contains(paths, scan.PipePath):
		problem = "the standard input cannot be edited, so save it to a file first"
	case e.Output != "" && e.inPlace:
		problem = "-o and --in-place cannot both be given"
	case e.Output != "" && e.python != "":
		problem = "an environment cannot be copied, so --python takes --in-place or --dry-run, and not -o"
	case e.Output == "" && !e.inPlace && !e.DryRun:
		problem = "say where the result goes: -o OUT, --in-place, or --dry-run to only look"
	default:
		return nil
	}
	return usageError(cmd, errors.New(problem))
}

// complete fills in the parts of the request that come from the disk and the machine.
func (e *editing) complete(paths []string) (err error) {
	e.Paths = paths
	if e.Scan, err = e.request(paths); err != nil {
		return err
	}
	p := e.Scan.Policy
	if len(p.Targets) == 0 {
		if err := p.UseLocalGPUs(); err != nil {
			return err
		}
		printLocalTargets(stderr(), p.Targets)
	}
	e.Scan.NameFew = !e.json
	e.Standard = verify.StandardOf(p, e.namesTargets())
	err = e.Scan.UseRecord(e.RecordFile)
	if err == nil && e.python != "" {
		e.Python, err = python.Find(e.python)
	}
	return err
}

func (e *editing) run(paths []string) error {
	if err := e.complete(paths); err != nil {
		return err
	}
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
	err = answerWhether(r.OK, e.options, edit.EditsOf(r), func(out ui.Printer) { edit.Print(out, r) })
	if len(r.Failures()) > 0 {
		edit.PrintFailures(stderr(), r)
		return exit{process.Status{Code: 2}}
	}
	return err
}
