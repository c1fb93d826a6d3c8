package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"archc/internal/files"
	"archc/internal/policy"
	"archc/internal/text"
	"archc/internal/ui"
	"archc/plugins/projects"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags]",
		Short: "Write a first archc.toml",
		Long: "Takes the targets from --target and --from, or else from this machine's GPUs and " +
			projects.TorchList + ".\nIt never overwrites a file.",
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
		return answer(o, initAnswerOf(path, s), func(out ui.Printer) { printInit(out, path, s) })
	}
	return cmd
}

// initAnswer is the answer of `archc init`.
type initAnswer struct {
	Schema  int      `json:"schema"`
	Path    string   `json:"path"`
	Targets []string `json:"targets"`
}

// initAnswerOf describes a new policy file.
func initAnswerOf(path string, s policy.Starter) initAnswer {
	return initAnswer{ui.Schema, files.Real(path), text.Strings(s.Targets)}
}

// printInit says what was written, and where its targets came from.
func printInit(p ui.Printer, path string, s policy.Starter) {
	p.Line(fmt.Sprintf("wrote %s for %s, from %s", path, text.List(s.Targets), s.Origin))
}
