package main

import (
	"errors"

	"github.com/spf13/cobra"

	"archc/internal/doctor"
	"archc/internal/record"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [flags] [PATH...]",
		Short: "Check that the GPU, driver, toolkit, compilers and software fit together",
		Long: "Lists the problems, each with a fix to paste, and then what it found. " +
			"It changes nothing, imports nothing,\n" +
			"and needs no GPU, toolkit or Python. --target judges for another machine.\n\n" +
			"It reads the Python on PATH; or, given a program, a library or a folder, all that this loads.",
		Example: "  archc doctor\n  archc doctor build/bin/llama-server\n" +
			"  archc doctor --target t4@535 --python .venv/bin/python --markdown",
	}
	e := addExamination(cmd)
	markdown := cmd.Flags().Bool("markdown", false, "answer in Markdown, for a bug report")
	recordFile := cmd.Flags().String("record", "",
		"the `file` that archc run --record saved, for what was built on another machine")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if *markdown && e.json {
			return usageError(cmd, errors.New("--json and --markdown exclude each other"))
		}
		req, err := e.request()
		if err == nil && len(paths) > 0 {
			err = req.AddPaths(paths, e.python != "")
		}
		if err == nil && *recordFile != "" {
			req.Record, err = record.Load(*recordFile)
		}
		if err != nil {
			return err
		}
		machine := doctor.Examine(req)
		problems := machine.Problems(req.Policy.Strict)
		d := doctor.DiagnosisOf(machine, problems)
		printText := d.Print
		if *markdown {
			printText = d.PrintMarkdown
		}
		return answerWhether(doctor.Healthy(problems), e.options, d, printText)
	}
	return cmd
}
