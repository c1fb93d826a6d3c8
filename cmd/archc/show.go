package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"archc/archdb"
	"archc/archdb/files"
	"archc/archdb/host"
	"archc/archdb/policy"
	"archc/cmd/archc/internal/report"
	"archc/compiler"
)

func gpusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "gpus [NAME]",
		Short:             "List the GPUs that archc knows, or what a name means",
		Example:           "  archc gpus\n  archc gpus RTX 4090\n  archc gpus native",
		ValidArgsFunction: completeTargets,
	}
	o := addOptions(cmd)
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		targets := report.AllGPUs()
		if len(words) > 0 { // one name in several words, or else several names
			named, err := archdb.ParseTargets([]string{strings.Join(words, " ")}, host.GPUs)
			if each, eachErr := archdb.ParseTargets(words, host.GPUs); err != nil && eachErr == nil {
				named, err = each, nil
			}
			if err != nil {
				return err
			}
			targets = withProducts(named, targets)
		}
		list := report.GPUsOf(targets)
		return answer(o, list, func(out report.Printer) { out.GPUs(list) })
	}
	return cmd
}

// withProducts follows each bare architecture with the products that have it.
func withProducts(named, all []archdb.Target) []archdb.Target {
	var targets []archdb.Target
	for _, t := range named {
		targets = append(targets, t)
		for _, p := range all {
			if !t.Product && t.Driver.Name == "" && p.Product && p.Arch.Capability == t.Arch.Capability {
				targets = append(targets, p)
			}
		}
	}
	return targets
}

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config [flags]", Short: "Show each setting and where it came from", Example: "  archc config", Args: noArguments,
	}
	o := addOptions(cmd, targetFlags, buildFlags, verdictFlags)
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := policy.Load(o.Sources)
		if err != nil {
			return err
		}
		return answer(o, report.ConfigOf(p), func(out report.Printer) { out.Config(p) })
	}
	return cmd
}

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan [flags] -- NVCC-ARGS...",
		Short:   "Show what the shim would do to a line, and why; compile nothing",
		Example: "  archc plan --target t4,h100 -- -c nms.cu -arch=sm_86",
		Args:    needs("nvcc's arguments, after --"), PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags, buildFlags)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if filepath.Base(args[0]) == "nvcc" { // a whole line, pasted from a log
			args = args[1:]
		}
		p, err := policy.Load(o.Sources)
		if err != nil {
			return err
		}
		s, err := compiler.New(p)
		if err != nil {
			return err
		}
		line, err := compiler.Parse(args)
		if err != nil {
			return fmt.Errorf("cannot read the line: %w\nfix: run archc plan in the folder that nvcc would run in, with the whole line", err)
		}
		plans, err := s.Plan(line, os.TempDir())
		if err != nil {
			return refuse(err)
		}
		dir, _ := files.Cache(compiler.OptionsFolder)
		plan := report.PlanOf(plans, s.Toolkit, p.Targets, dir)
		return answer(o, plan, func(out report.Printer) { out.Plan(plan) })
	}
	return cmd
}
