package main

import (
	"github.com/spf13/cobra"

	"archc/compiler"
	"archc/compiler/nvcc"
)

// nvccCommand is only for the help: main starts the shim before any flag is read.
func nvccCommand() *cobra.Command {
	return &cobra.Command{
		Use: "nvcc ARGS...", Short: "Compile as nvcc does, with the targets added",
		Example: "  ARCHC_TARGETS=t4,h100 archc nvcc -c nms.cu",
		Run:     func(*cobra.Command, []string) {},
	}
}

// shim acts as nvcc. The package comment of compiler lists what happens next.
func shim(args []string, order nvcc.Order) error {
	if err := needsLinux(nil, nil); err != nil {
		return err
	}
	return exit{compiler.Main(args, order)}
}
