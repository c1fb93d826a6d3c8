package main

import (
	"github.com/spf13/cobra"

	"archc/internal/buildenv"
)

// cmakeFolderCommand is what toolchain files call. They are stored in build folders, so its flags must last.
func cmakeFolderCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cmake-folder", Hidden: true, Args: noArguments}
	folder := cmd.Flags().String("folder", "", "")
	toolchain := cmd.Flags().String("toolchain", "", "")
	nvcc := cmd.Flags().String("compiler", "", "")
	watch := cmd.Flags().Bool("watch", false, "")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *watch {
			policyFile, err := buildenv.PolicyToWatch(*folder, *nvcc)
			stdout().Path(policyFile)
			return err
		}
		mirror, err := buildenv.AdoptCMakeFolder(*folder, *toolchain, *nvcc)
		stdout().Path(string(mirror))
		return err
	}
	return cmd
}
