package main

import (
	"github.com/spf13/cobra"

	"archc/internal/fix"
	"archc/internal/policy"
	"archc/internal/ui"
	"archc/internal/verify"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect [flags] PATH...",
		Short:   "Show which GPUs files have code for, with their toolkit, kernels and sizes",
		Example: "  archc inspect --target t4 build/libops.so\n  archc inspect --kernels --baseline old.whl new.whl",
	}
	in := addInputs(cmd, targetFlags, flagsFor(policy.KeyPTX))
	in.addMakerFlags(cmd)
	kernels := cmd.Flags().Bool("kernels", false, "give each kernel's bytes, registers, stack and shared memory")
	baseline := cmd.Flags().String("baseline", "", "show which kernels grew since the earlier build at this `path`")
	all := cmd.Flags().Bool("all", false, "list each instance of a template, and every change")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		req, err := in.request(paths)
		var listing verify.Listing
		switch {
		case err != nil:
		case *baseline != "":
			listing, err = verify.InspectAgainst(*baseline, req)
		default:
			listing = verify.Inspect(req, *kernels)
		}
		if err != nil {
			return err
		}
		err = answer(in.options, listing, func(out ui.Printer) {
			verify.PrintListing(out, listing, req.Policy.Targets, *all)
		})
		if err == nil && !listing.IsWhole() {
			return fix.Advise("download or build those files again").Errorf("not everything could be read")
		}
		return err
	}
	return cmd
}
