package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"archc/internal/buildenv"
	"archc/internal/cache"
	"archc/internal/ui"
	"archc/plugins"
)

func cmakeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cmake [flags]", Short: "Print the path of a CMake toolchain file that adds the targets",
		Example: `  cmake -B build --toolchain "$(archc cmake --target t4,h100)"`,
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	dir := addMirrorDir(cmd)
	chain := cmd.Flags().String("chain", "", "your own toolchain `file`, to load first (default $CMAKE_TOOLCHAIN_FILE)")
	cmd.RunE = func(*cobra.Command, []string) error {
		b, err := o.prepare(buildenv.PurposeOf([]plugins.Step{{Local: []string{"."}}}))
		if err != nil {
			return err
		}
		defer cache.Trim()
		home, err := b.Mirror(*dir)
		if err != nil {
			return err
		}
		printAlsoNeeded(stderr(), b.ChoiceVariables(home))
		shown := mirrorAnswerOf(home, b.ChoiceVariables(home))
		shown.Toolchain, err = plugins.CMakeToolchain(home, cmp.Or(*chain, plugins.UsersCMakeToolchain()))
		if err != nil {
			return err
		}
		return answer(o, shown, func(out ui.Printer) { out.Path(shown.Toolchain) })
	}
	return cmd
}
