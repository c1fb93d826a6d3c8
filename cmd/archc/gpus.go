package main

import (
	"github.com/spf13/cobra"

	"archc/internal/ui"
)

func gpusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "gpus [NAME]",
		Short:             "List the GPUs that archc knows, or what a name means",
		Example:           "  archc gpus\n  archc gpus RTX 4090\n  archc gpus native",
		ValidArgsFunction: completeTargets,
	}
	o := addOptions(cmd)
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		targets, err := gpusNamed(words)
		if err != nil {
			return err
		}
		described := gpusAnswerOf(targets)
		return answer(o, described, func(out ui.Printer) { printGPUs(out, described) })
	}
	return cmd
}
