package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"archc/cmd/archc/internal/report"
	"archc/cmd/archc/internal/run"
	"archc/compiler/process"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- CMD...",
		Short: "Run a build with the shim in place, then verify what it made",
		Example: "  archc run --target t4,h100 -- pip install --no-build-isolation .\n" +
			"  archc run -- sh -c 'cmake -B build && cmake --build build'",
		Args: needs("the build's command, after --"), PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags, verdictFlags)
	var req run.Request
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringArrayVar(&req.Verify, "verify", nil, "also verify this `path` or pattern (repeats)")
	cmd.Flags().StringVar(&req.Record, "record", "", "save the source and rules of each container in this `file`, for verify --record")
	cmd.Flags().StringVar(&req.Trace, "trace", "", "write a timeline of every step to this `file`, for Perfetto")
	cmd.Flags().BoolVar(&req.FromSource, "from-source", false, "build what would be downloaded as a prebuilt wheel")
	cmd.RunE = func(_ *cobra.Command, command []string) error {
		b, err := prepare(o)
		if err != nil {
			return err
		}
		req.Command, req.Named, req.Stdout = command, o.namesTargets(), os.Stdout
		if req.Flags = flagsAsTyped(command); o.json {
			req.Stdout = os.Stderr
		}
		build := run.New(b, req)
		if err := build.Preflight(stderr()); err != nil {
			return refuse(err)
		}
		summary, err := build.Run(process.Watch(), stderr())
		if err != nil {
			return err
		}
		if summary.Status.Signal == 0 {
			if err := answer(o, summary.JSON(), func(out report.Printer) { summary.Print(out, stderr()) }); err != nil {
				return err
			}
		}
		return exit{summary.Status}
	}
	return cmd
}

// flagsAsTyped returns archc's own flags, for a fix that repeats the command.
func flagsAsTyped(command []string) []string {
	flags := os.Args[1 : len(os.Args)-len(command)]
	return slices.DeleteFunc(slices.Clone(flags[slices.Index(flags, "run")+1:]), func(f string) bool { return f == "--" })
}
