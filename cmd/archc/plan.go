package main

import (
	"github.com/spf13/cobra"

	"archc/compiler"
	"archc/internal/fix"
	"archc/internal/ui"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [flags] -- NVCC-ARGS...",
		Short: "Show what archc would do to a call of nvcc, and why; compile nothing",
		Long: "Shows each image that would be kept, added or dropped, the route that the call would take, " +
			"and the new command.\n" +
			"It has the settings of the shim that CUDA_HOME or PATH leads to, unless flags say otherwise.",
		Example: "  archc plan --target t4,h100 -- -c nms.cu -arch=sm_86",
		Args:    needs("nvcc's arguments, after --"), PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		x, err := compiler.Explain(cmd.Context(), args, o.Sources)
		if err != nil {
			return err
		}
		if x.Refusal != nil {
			return refuse(x.Refusal)
		}
		if x.BrokenPolicy != nil {
			stderr().Warning(fix.Of(x.BrokenPolicy))
		}
		plan := planAnswerOf(x)
		return answer(o, plan, func(out ui.Printer) { printPlan(out, plan) })
	}
	return cmd
}
