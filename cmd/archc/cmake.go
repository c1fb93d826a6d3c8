package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"archc/cmd/archc/internal/cache"
	"archc/cmd/archc/internal/report"
	"archc/plugins/cmake"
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
		b, err := o.prepare()
		if err != nil {
			return err
		}
		defer cache.Trim()
		mirror, err := b.Mirror(*dir)
		if err != nil {
			return err
		}
		way := report.WayOf(mirror, nil)
		if way.Toolchain, err = cmake.Toolchain(mirror, cmp.Or(*chain, cmake.UsersToolchain())); err != nil {
			return err
		}
		return answer(o, way, func(out report.Printer) { out.Path(way.Toolchain) })
	}
	return cmd
}
