package main

import (
	"github.com/spf13/cobra"

	"archc/archdb/fix"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/survey"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect [flags] PATH...",
		Short:   "Show which GPUs files have code for, with their toolkit, kernels and sizes",
		Example: "  archc inspect --target t4 build/libops.so",
	}
	in := addInputs(cmd, targetFlags)
	kernels := cmd.Flags().Bool("kernels", false, "list every kernel, however large the file")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		req, err := in.request(paths)
		if err != nil {
			return err
		}
		inventory := report.Inventory{Schema: report.Schema, Inventory: survey.Inspect(req, *kernels)}
		err = answer(in.options, inventory, func(out report.Printer) { out.Inventory(inventory, req.Policy.Targets, *kernels) })
		if err == nil && !inventory.IsWhole() {
			return fix.Advise("download or build those files again").Errorf("not everything could be read")
		}
		return err
	}
	return cmd
}
