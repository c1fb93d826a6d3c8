package main

import (
	"github.com/spf13/cobra"

	"archc/internal/buildenv"
	"archc/internal/cache"
	"archc/internal/ui"
)

func homeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "home [flags]", Short: "Print a folder to use as CUDA_HOME, whose nvcc adds the targets",
		Example: "  CUDA_HOME=$(archc home --target t4,h100) pip install --no-build-isolation .",
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	dir := addMirrorDir(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		b, err := o.prepare(buildenv.AnyPurpose())
		if err != nil {
			return err
		}
		defer cache.Trim()
		mirror, err := b.Mirror(*dir)
		if err != nil {
			return err
		}
		for _, warning := range buildenv.MirrorWarnings(mirror) {
			stderr().Warning(warning)
		}
		needed := b.BesidesHome(mirror, buildenv.DefaultPython().Torch())
		printAlsoNeeded(stderr(), needed)
		return answer(o, mirrorAnswerOf(mirror, needed), func(out ui.Printer) { out.Path(string(mirror)) })
	}
	return cmd
}
