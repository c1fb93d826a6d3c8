package main

import (
	"github.com/spf13/cobra"

	"archc/internal/patch"
	"archc/internal/policy"
)

func slimCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "slim [flags] PATH... (-o OUT | --in-place | --dry-run)",
		Short: "Drop the code for other GPUs from a library, a wheel or an environment",
		Long: `Removes the device code that no target would load from linked libraries and programs: loose, in wheels,
in folders, or in a Python environment. The result runs on the targets as before, and no longer passes for a GPU whose
code went. It needs no toolkit.

Version control's stores and package managers' caches are left alone. NVIDIA's closed libraries, and files that cannot
be edited safely, are refused by name. The exit status is that of ` + "`archc verify`" + ` on the result.`,
		Example: `  archc slim --target h100 libops.so -o slim/libops.so
  archc slim --target a100,h100 --ptx none --python .venv/bin/python --in-place`,
	}
	ptx := flagsFor(policy.KeyPTX)
	ptx[0].usage = "`which` PTX stays, for GPUs newer than the targets: highest, lowest, none, or architectures"
	e := addEditing(cmd, patch.Slimming, ptx)
	cmd.Flags().BoolVar(&e.Compress, "compress", false,
		"also compress what stays, with what every target's driver reads")
	return cmd
}
