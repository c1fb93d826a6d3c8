package main

import (
	"errors"

	"github.com/spf13/cobra"

	"archc/cmd/archc/internal/doctor"
	"archc/cmd/archc/internal/report"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [flags]",
		Short: "Check that the GPU, driver, toolkit, compiler and Python packages fit together",
		Long: "Lists the problems, each with a fix to paste, and then what it found. It changes nothing, imports nothing,\n" +
			"and needs no GPU, toolkit or Python. --target judges for another machine.",
		Example: "  archc doctor\n  archc doctor --target t4@535 --python .venv/bin/python --markdown",
		Args:    noArguments,
	}
	e := addExamination(cmd)
	markdown := cmd.Flags().Bool("markdown", false, "answer in Markdown, for a bug report")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *markdown && e.json {
			return usageError(cmd, errors.New("--json and --markdown exclude each other"))
		}
		req, err := e.request()
		if err != nil {
			return err
		}
		machine := doctor.Examine(req)
		d := report.DiagnosisOf(machine, machine.Problems(req.Policy.Strict, req.Policy.AllowJIT))
		return answerWhether(d.OK, e.options, d, func(out report.Printer) {
			if *markdown {
				out.Markdown(d)
			} else {
				out.Diagnosis(d)
			}
		})
	}
	return cmd
}
