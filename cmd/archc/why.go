package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"archc/internal/errlog"
	"archc/internal/list"
	"archc/internal/ui"
	"archc/internal/why"
)

func whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why [flags] [FILE]",
		Short: "Name the cause and the fix of an error in a log",
		Long: "Reads a log or a pasted error from FILE or standard input. " +
			"Where the trace leads to this machine, it checks\n" +
			"that and names the file at fault. " +
			"For another machine it goes by the facts in the log, such as the output of\n" +
			"nvidia-smi, nvcc -V and collect_env. It exits 1 if it knows no error in the log.",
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
		path := list.FirstOr(args, "-")
		if path == "-" && ui.IsTerminal(os.Stdin) {
			stderr().Message("paste the error, then press Ctrl-D on a new line")
		}
		log, err := errlog.Open(path)
		if err != nil {
			return err
		}
		x := why.Explain(why.Gather(log, req, e.python != ""))
		return answerWhether(x.Known, e.options, x, x.Print)
	}
	return cmd
}
