package main

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"archc/internal/fix"
)

func usageError(cmd *cobra.Command, err error) error {
	example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
	help := fix.Fix{Advice: fmt.Sprintf("see `%s --help`; for example", cmd.CommandPath()), Command: fix.Shell(example)}
	return help.Errorf("%w", err)
}

// execute runs the command that args name. It words an unknown one itself: cobra's error is laid out with tabs.
func execute(root *cobra.Command, args []string) error {
	root.InitDefaultHelpCmd()
	_, _, err := root.Find(args)
	if err == nil || strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return root.Execute()
	}
	advice := fix.Advise("`archc --help` lists the commands")
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		advice = fix.Advise("did you mean %s? %s", strings.Join(near, " or "), advice)
	}
	return advice.Errorf("unknown command %q", args[0])
}

// needs demands at least one argument.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, fmt.Errorf("%s needs %s", cmd.Name(), what))
		}
		return nil
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError(cmd, fmt.Errorf("%s takes no argument, and got %q", cmd.Name(), args[0]))
	}
	return nil
}

func needsLinux(*cobra.Command, []string) error {
	if runtime.GOOS != "linux" {
		return fix.Advise("run it there; verify, inspect, why, doctor, init, gpus and config work here").
			Errorf("this command needs Linux or WSL")
	}
	return nil
}
