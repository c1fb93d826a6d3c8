package main

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"archc/archdb/fix"
)

func usageError(cmd *cobra.Command, err error) error {
	example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
	return fix.Fix{Advice: fmt.Sprintf("see `%s --help`; for example", cmd.CommandPath()), Command: fix.Shell(example)}.Errorf("%w", err)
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
		return fix.Advise("run it there; verify, inspect, why, doctor, init, gpus and config work here").Errorf("this command needs Linux or WSL")
	}
	return nil
}
