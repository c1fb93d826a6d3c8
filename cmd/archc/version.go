package main

import (
	"github.com/spf13/cobra"

	"archc/internal/ui"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print archc's version", Example: "  archc version", Args: noArguments}
	o := addOptions(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := ThisVersion()
		return answer(o, v, func(out ui.Printer) { out.Line(v.String()) })
	}
	return cmd
}
