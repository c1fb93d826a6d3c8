package main

import (
	"github.com/spf13/cobra"

	"archc/cmd/archc/internal/report"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print archc's version", Example: "  archc version", Args: noArguments}
	o := addOptions(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := report.ThisVersion()
		return answer(o, v, func(out report.Printer) { out.Line(v.String()) })
	}
	return cmd
}
