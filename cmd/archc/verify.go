package main

import (
	"github.com/spf13/cobra"

	"archc/internal/ui"
	"archc/internal/verify"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [flags] PATH...",
		Short: "Say whether files will run on the targets",
		Long: `Judges objects, libraries, programs, wheels, archives, folders and saved Docker images against each
target. It needs no GPU, toolkit or Python, and never runs what it reads.

Verdicts:
  native    it has machine code for the GPU
  jit       it runs, but the driver must compile some of it at load; this passes with --allow-jit,
            or if that code is made at run time
  exempt    it runs, but for parts that a rule accepts, or that a published package has for other GPUs
  partial   some of its kernels will not run
  fail      none will
  unknown   archc cannot tell
  n/a       it is for another CPU than the target has`,
		Example: `  archc verify --target t4@535,h100 dist/*.whl
  archc verify --target rtx-5090 --python .venv/bin/python
  archc verify --baseline old.whl new.whl`,
	}
	v := &verifying{inputs: addInputs(cmd, targetFlags, verdictFlags)}
	cmd.Flags().StringVar(&v.recordFile, "record", "",
		"the `file` that archc run --record saved, which shows what rules exempt")
	cmd.Flags().StringVar(&v.baseline, "baseline", "",
		"fail only what fares worse than in this earlier build's `path`; with no targets, on whatever that ran on")
	cmd.Flags().BoolVar(&v.all, "all", false, "list every file and kernel, healthy or not")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return v.run(paths) }
	return cmd
}

// verifying is the flags of verify.
type verifying struct {
	*inputs
	recordFile, baseline string
	all                  bool
}

func (v *verifying) run(paths []string) error {
	req, err := v.request(paths)
	if err == nil && len(req.Policy.Targets) == 0 && v.baseline == "" {
		err = req.Policy.UseLocalGPUs()
	}
	if err == nil {
		err = req.UseRecord(v.recordFile)
	}
	if err != nil {
		return err
	}
	req.NameFew = !v.all && !v.json
	standard := verify.StandardOf(req.Policy, v.namesTargets())
	if v.baseline != "" {
		return v.compare(req, standard)
	}
	r := verify.Remedy(verify.Run(req, standard), req.Policy, true)
	return answerWhether(r.OK, v.options, verify.JSONOf(r), func(out ui.Printer) {
		for _, warning := range verify.RuleWarnings(r, req.Policy.Rules, v.recordFile != "") {
			stderr().Warning(warning)
		}
		verify.Print(out, r, v.all)
	})
}

func (v *verifying) compare(req verify.Request, standard verify.Standard) error {
	r, changes, err := verify.Against(v.baseline, req, standard)
	if err != nil {
		return err
	}
	r = verify.Remedy(r, req.Policy, true)
	compared := verify.ComparedJSON{JSON: verify.JSONOf(r), Baseline: changes}
	return answerWhether(r.OK, v.options, compared, func(out ui.Printer) {
		verify.PrintChanges(out, r, changes, v.all)
	})
}
