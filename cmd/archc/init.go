package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"archc/archdb/policy"
	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/starter"
	"archc/plugins/project"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags]",
		Short: "Write a first archc.toml",
		Long: "Takes the targets from --target and --from, or else from this machine's GPUs and " + project.TorchList + ".\n" +
			"It never overwrites a file.",
		Example: "  archc init --target t4,h100\n  archc init --from dist/ops.whl",
		Args:    noArguments,
	}
	o := addOptions(cmd, targetFlags)
	cmd.Flags().Lookup("policy").Usage = "the `file` to write, in place of archc.toml"
	from := cmd.Flags().String("from", "", "take the architectures of the binary, wheel or folder at this `path`")
	cmd.RunE = func(*cobra.Command, []string) error {
		path := cmp.Or(o.File, policy.FileName)
		s, err := starter.Write(path, o.Flags, *from)
		if err != nil {
			return err
		}
		return answer(o, report.InitOf(path, s), func(out report.Printer) { out.Init(path, s) })
	}
	return cmd
}
