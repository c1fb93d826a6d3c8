package main

import (
	"github.com/spf13/cobra"

	"archc/internal/record"
	"archc/internal/ui"
	"archc/internal/verify"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [flags] PATH...",
		Short: "Say whether files will run on the targets",
		Long: `Judges objects, libraries, programs, wheels, archives, folders and saved Docker images against each target.
It needs no GPU, toolkit or Python, and never runs what it reads.

Verdicts:
  native    it has machine code for the GPU
  jit       it runs, but the driver must compile some of it at load; this passes only with --allow-jit
  exempt    it runs, but for parts that a rule accepts, or that a published package has for other GPUs
  partial   some of its kernels will not run
  fail      none will
  unknown   archc cannot tell
  n/a       it is for another CPU than the target has`,
		Example: "  archc verify --target t4@535,h100 dist/*.whl\n  archc verify --target rtx-5090 --python .venv/bin/python\n  archc verify --baseline old.whl new.whl",
	}
	in := addInputs(cmd, targetFlags, verdictFlags)
	recordFile := cmd.Flags().String("record", "", "the `file` that archc run --record saved, which shows what rules exempt")
	baseline := cmd.Flags().String("baseline", "", "fail only what fares worse than in this earlier build's `path`; with no targets, on whatever that ran on")
	all := cmd.Flags().Bool("all", false, "list every file and kernel, healthy or not")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		req, err := in.request(paths)
		if err == nil && len(req.Policy.Targets) == 0 && *baseline == "" {
			err = req.Policy.UseLocalGPUs()
		}
		if err == nil && *recordFile != "" {
			req.Record, err = record.Load(*recordFile)
		}
		if err != nil {
			return err
		}
		req.AsBuilt, req.Mend = *recordFile != "", true
		req.NameFew = !*all && !in.json
		if *baseline != "" {
			return verifyAgainst(*baseline, req, in.options, *all)
		}
		r := verify.Run(req)
		return answerWhether(r.OK, in.options, verify.VerdictsOf(r), func(out ui.Printer) {
			if !r.OK && req.Policy.Rules.ForSources() != nil && *recordFile == "" {
				verify.PrintRulesNeedARecord(stderr())
			}
			if !r.OK {
				verify.PrintIdleRules(stderr(), r, req.Policy.Rules)
			}
			verify.PrintVerdicts(out, r, *all)
		})
	}
	return cmd
}

func verifyAgainst(baseline string, req verify.Request, o *options, all bool) error {
	r, changes, err := verify.Against(baseline, req)
	if err != nil {
		return err
	}
	return answerWhether(r.OK, o, verify.ComparedOf(r, changes), func(out ui.Printer) { verify.PrintChanges(out, r, changes, all) })
}
