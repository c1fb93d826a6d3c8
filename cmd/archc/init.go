package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"archc/internal/policy"
	"archc/internal/ui"
	"archc/plugins/projects"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags]",
		Short: "Write a first archc.toml",
		Long: "Takes the targets from --target and --from, or else from this machine's GPUs and " + projects.TorchList + ".\n" +
			"It never overwrites a file.",
		Example: "  archc init --target t4,h100\n  archc init --from dist/ops.whl",
		Args:    noArguments,
	}
	o := addOptions(cmd, targetFlags)
	cmd.Flags().Lookup("policy").Usage = "the `file` to write, in place of archc.toml"
	from := cmd.Flags().String("from", "", "take the architectures of the binary, wheel or folder at this `path`")
	cmd.RunE = func(*cobra.Command, []string) error {
		path := cmp.Or(o.File, policy.FileName)
		s, err := writeStarter(path, o.Flags, *from)
		if err != nil {
			return err
		}
		return answer(o, InitOf(path, s), func(out ui.Printer) { printInit(out, path, s) })
	}
	return cmd
}
