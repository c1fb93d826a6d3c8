package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"archc/archdb/policy"
	"archc/archdb/text"
	"archc/cmd/archc/internal/doctor"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/setup"
	"archc/cmd/archc/internal/why"
	"archc/plugins/python"
)

// examination is the flags that doctor and why share.
type examination struct {
	*options
	python string
}

func addExamination(cmd *cobra.Command) *examination {
	e := &examination{options: addOptions(cmd, targetFlags, flagsFor(policy.KeyNVCC, policy.KeyAllowJIT, policy.KeyStrict, policy.KeyIgnore))}
	cmd.Flags().StringVar(&e.python, "python", "", "the `interpreter` whose packages to read, in place of the one on PATH")
	return e
}

func (e *examination) request() (req doctor.Request, err error) {
	req = doctor.Request{Named: e.namesTargets(), Progress: scanProgress}
	if req.Policy, err = policy.Load(e.Sources); err != nil {
		return req, err
	}
	if req.Python = setup.DefaultPython(); e.python != "" {
		req.Python, err = python.Find(e.python)
	}
	return req, err
}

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
		printText := report.Printer.Diagnosis
		if *markdown {
			printText = report.Printer.Markdown
		}
		if err := answer(e.options, d, func(out report.Printer) { printText(out, d) }); err != nil || d.OK {
			return err
		}
		return errNo
	}
	return cmd
}

func whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why [flags] [FILE]",
		Short: "Name the cause and the fix of an error in a log",
		Long: "Reads a log or a pasted error from FILE or standard input. Where the trace names packages on this machine,\n" +
			"it verifies them and names the file at fault. It exits 1 if it knows no error in the log.",
		Example: "  archc why build.log\n  python train.py 2>&1 | archc why",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usageError(cmd, errors.New("why reads one file, or standard input"))
			}
			return nil
		},
	}
	e := addExamination(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		req, err := e.request()
		if err != nil {
			return err
		}
		log, err := readLog(append(args, "-")[0])
		if err != nil {
			return err
		}
		found := why.Explain(log, req, e.python != "")
		x := report.Explanation{Schema: report.Schema, Known: found != nil, Errors: append([]why.Error{}, found...)}
		if err := answer(e.options, x, func(out report.Printer) { out.Explanation(x) }); err != nil || x.Known {
			return err
		}
		return errNo
	}
	return cmd
}

func readLog(path string) (why.Log, error) {
	const pipeIt = "fix: name a file with the log, or pipe the error in: echo 'no kernel image is available' | archc why"
	in := os.Stdin
	if path != "-" {
		var err error
		if in, err = os.Open(path); err != nil {
			return why.Log{}, fmt.Errorf("cannot read the log: %s\n%s", text.Printable(err.Error()), pipeIt)
		}
		defer func() { _ = in.Close() }()
	} else if report.IsTerminal(in) {
		stderr().Message("paste the error, then press Ctrl-D on a new line")
	}
	data, err := io.ReadAll(io.LimitReader(in, why.MaxLog+1))
	if err != nil {
		return why.Log{}, fmt.Errorf("cannot read the log: %s\n%s", text.Printable(err.Error()), pipeIt)
	}
	if len(data) > why.MaxLog {
		return why.Log{}, fmt.Errorf("the log is over the limit of %d MiB\nfix: give its end: tail -n 5000 LOG | archc why", why.MaxLog>>20)
	}
	log := why.ReadLog(data)
	if log.IsEmpty() {
		return log, errors.New("the log is empty\nfix: errors go to stderr, so pipe that too: COMMAND 2>&1 | archc why")
	}
	return log, nil
}
