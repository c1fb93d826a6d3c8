package main

import (
	"github.com/spf13/cobra"

	"archc/internal/fix"
	"archc/internal/ui"
	"archc/internal/verify"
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
		listing := verify.Inspect(req, *kernels)
		err = answer(in.options, listing, func(out ui.Printer) {
			verify.PrintListing(out, listing, req.Policy.Targets, *kernels)
		})
		if err == nil && !listing.IsWhole() {
			return fix.Advise("download or build those files again").Errorf("not everything could be read")
		}
		return err
	}
	return cmd
}
