package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"archc/internal/files"
	"archc/internal/fix"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/internal/verify"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [flags] PATH...",
		Short: "Say whether files will run on the targets",
		Long: `Judges objects, libraries, programs, wheels, archives, folders and saved Docker images against each
target. It needs no GPU, toolkit or Python, and never runs what it reads. The path - is the standard input.

Verdicts:
  native    it has machine code for the GPU
  jit       it runs, but the driver must compile some of it at load; this passes with --allow-jit,
            or if that code is made at run time
  exempt    it runs, but for parts that a rule accepts, or that a published package has for other GPUs
  partial   some of its kernels will not run
  fail      none will
  unknown   archc cannot tell
  n/a       it is for another CPU than the target has`,
		Example: `  archc verify --own --target t4@535,h100 dist/*.whl
  docker save IMAGE | archc verify --target a100/x86_64@535 -
  archc verify --target rtx-5090 --python .venv/bin/python
  archc verify --baseline old.whl new.whl`,
	}
	v := &verifying{inputs: addInputs(cmd, targetFlags, verdictFlags, []policyFlag{wantedPTXFlag})}
	v.addMakerFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.recordFile, "record", "",
		"the `file` that archc run --record saved, which shows what rules exempt and what the build asked for")
	flags.StringVar(&v.baseline, "baseline", "",
		"fail only what fares worse than in this earlier build's `path`; with no targets, on whatever that ran on")
	flags.BoolVar(&v.all, "all", false, "list every file and kernel, healthy or not")
	flags.BoolVar(&v.markdown, "markdown", false, "answer in Markdown, for a CI job's summary or a pull request")
	flags.StringVar(&v.junitFile, "junit", "", "also write a test case for each package and target to this `file`")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if v.markdown && v.json {
			return usageError(cmd, errors.New("--json and --markdown exclude each other"))
		}
		if err := v.checkJUnitFile(); err != nil {
			return err
		}
		return v.run(paths)
	}
	return cmd
}

var wantedPTXFlag = policyFlag{policy.KeyPTX, false, "`none` says that the files are meant to have no PTX fallback"}

// verifying is the flags of verify.
type verifying struct {
	*inputs
	recordFile, baseline, junitFile string
	all, markdown                   bool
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
	answer := answerWhether(r.OK, v.options, verify.JSONOf(r), func(out ui.Printer) {
		for _, warning := range verify.RuleWarnings(r, req.Policy.Rules, v.recordFile != "") {
			stderr().Warning(warning)
		}
		if v.markdown {
			verify.PrintMarkdown(ui.Markdown{Out: out.Out}, r, v.all)
		} else {
			verify.Print(out, r, v.all)
		}
	})
	return cmp.Or(v.writeJUnit(func() verify.JUnit { return verify.JUnitOf(r) }), answer)
}

func (v *verifying) compare(req verify.Request, standard verify.Standard) error {
	r, changes, err := verify.Against(v.baseline, req, standard)
	if err != nil {
		return err
	}
	r = verify.Remedy(r, req.Policy, true)
	compared := verify.ComparedJSON{JSON: verify.JSONOf(r), Baseline: changes}
	answer := answerWhether(r.OK, v.options, compared, func(out ui.Printer) {
		if v.markdown {
			verify.PrintChangesInMarkdown(ui.Markdown{Out: out.Out}, r, changes, v.all)
		} else {
			verify.PrintChanges(out, r, changes, v.all)
		}
	})
	return cmp.Or(v.writeJUnit(func() verify.JUnit { return verify.JUnitOfChanges(r, changes) }), answer)
}

// checkJUnitFile keeps `--junit dist/*.whl`, where the file's name was forgotten, from destroying a wheel.
func (v *verifying) checkJUnitFile() error {
	advice := fix.Advise("give --junit a file of its own, as in --junit verdicts.xml")
	if v.junitFile == "-" {
		return advice.Errorf("--junit does not write to the standard output, which has the report")
	}
	info, err := os.Stat(v.junitFile)
	holdsSomething := err == nil && info.Mode().IsRegular() && info.Size() > 0
	if holdsSomething && filepath.Ext(v.junitFile) != ".xml" && !verify.IsJUnitFile(v.junitFile) {
		return advice.Errorf("--junit would replace %s, which holds no test cases", text.Printable(v.junitFile))
	}
	return nil
}

// writeJUnit does nothing unless --junit names a file.
func (v *verifying) writeJUnit(cases func() verify.JUnit) error {
	if v.junitFile == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(v.junitFile), 0o777)
	if err == nil {
		err = files.WriteThrough(context.Background(), v.junitFile, cases().Encode())
	}
	if err != nil {
		return fix.Advise("give --junit a file that you can write to").Errorf("cannot write the test cases: %w", err)
	}
	return nil
}
