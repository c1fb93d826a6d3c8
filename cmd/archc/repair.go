package main

import (
	"github.com/spf13/cobra"

	"archc/internal/patch"
	"archc/internal/policy"
)

func repairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair [flags] PATH... (-o OUT | --in-place | --dry-run)",
		Short: "Make a library, a wheel or an environment run on the targets without a rebuild",
		Long: `Repairs linked libraries and programs that the driver would have to compile at load, or cannot load.
It assembles their PTX into SASS for each target, and repacks images that are compressed with zstd for a driver that
lacks it. Nothing is dropped.

Adding SASS is experimental, and takes a ptxas of the CUDA major that built the file. What cannot be repaired is refused
by name. The exit status is that of ` + "`archc verify`" + ` on the result.`,
		Example: `  archc repair --target a100@535 libops.so -o repaired/libops.so
  archc repair --target a10@535 --python .venv/bin/python --in-place`,
	}
	tools := flagsFor(policy.KeyNVCC, policy.KeyJobs, policy.KeyMemory)
	tools[0].usage = "take the ptxas beside the nvcc at this `path`, and no other"
	addEditing(cmd, patch.Repairing, tools)
	return cmd
}
