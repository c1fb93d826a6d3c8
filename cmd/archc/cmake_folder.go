package main

import (
	"github.com/spf13/cobra"

	"archc/plugins/cmake"
)

// cmakeFolderCommand is what toolchain files call. They are stored in build folders, so its flags must last.
func cmakeFolderCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cmake-folder", Hidden: true, Args: noArguments}
	folder := cmd.Flags().String("folder", "", "")
	toolchain := cmd.Flags().String("toolchain", "", "")
	compiler := cmd.Flags().String("compiler", "", "")
	cmd.RunE = func(*cobra.Command, []string) error {
		mirror, err := cmake.Adopt(*folder, *toolchain, *compiler)
		stdout().Path(string(mirror))
		return err
	}
	return cmd
}
