package main

import (
	"github.com/spf13/cobra"

	"archc/internal/ui"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config [flags]", Short: "Show each setting and where it came from", Example: "  archc config", Args: noArguments,
	}
	o := addOptions(cmd, targetFlags, buildFlags, verdictFlags)
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := o.policy()
		if err != nil {
			return err
		}
		return answer(o, ConfigOf(p), func(out ui.Printer) { printConfig(out, p) })
	}
	return cmd
}
