package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"archc/internal/buildenv"
	"archc/internal/cache"
	"archc/internal/ui"
	"archc/plugins"
	"archc/plugins/projects"
)

func envCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "env [flags]", Short: "Print the variables that `archc run` sets, for a shell to take",
		Example: `  eval "$(archc env --target t4,h100)"` + "\n" + `  archc env --shell github >> "$GITHUB_ENV"`,
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	shellName := cmd.Flags().String("shell", "sh", "the `syntax`: sh, fish, dockerfile or github")
	dir := addMirrorDir(cmd)
	fromSource := cmd.Flags().Bool("from-source", false, "stop projects from downloading prebuilt wheels")
	cmd.RunE = func(*cobra.Command, []string) error {
		shell, err := buildenv.ShellNamed(*shellName)
		if err != nil {
			return err
		}
		b, err := o.prepare(buildenv.AnyPurpose())
		if err != nil {
			return err
		}
		defer cache.Trim()
		env, err := b.Environment(buildenv.Options{
			Dir: *dir, Torch: buildenv.DefaultPython().Torch(), FromSource: *fromSource,
			Steps: []plugins.Step{{Dir: "."}}, // any build in this folder
		})
		if err != nil {
			return err
		}
		for _, warning := range env.Warnings {
			stderr().Warning(warning)
		}
		if o.json {
			path := projects.Variable{Name: "PATH", Value: env.Path()}
			return ui.JSON(os.Stdout, mirrorAnswerOf(env.Mirror, append(env.Variables, path)))
		}
		script, err := shell.Script(env.Variables, env.OnPath...)
		fmt.Print(script)
		return err
	}
	return cmd
}
