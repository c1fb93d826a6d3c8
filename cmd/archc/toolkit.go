package main

import (
	"github.com/spf13/cobra"

	"archc/internal/buildenv"
	"archc/internal/fetch"
	"archc/internal/fix"
	"archc/internal/process"
	"archc/internal/toolkits"
	"archc/internal/ui"
)

func toolkitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "toolkit",
		Short: "List the CUDA toolkits, or fetch or remove a compiler",
		Long: "`archc run` fetches a compiler from conda-forge when no installed one will do. " +
			"This command does so ahead of\ntime, as for a machine without a network. " +
			"A NAME is a version of CUDA, such as 12.9, or of GCC, such as gcc-12.",
		Example: "  archc toolkit list\n  archc toolkit install 12.9\n  archc toolkit remove gcc-12",
		Args:    noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd)
	cmd.RunE = func(*cobra.Command, []string) error { return listToolkits(o) }
	cmd.AddCommand(toolkitListCommand(), toolkitInstallCommand(), toolkitRemoveCommand())
	return cmd
}

func toolkitListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the toolkits that archc sees, and what it has fetched",
		Example: "  archc toolkit list", Args: noArguments, PreRunE: needsLinux,
	}
	o := addOptions(cmd)
	cmd.RunE = func(*cobra.Command, []string) error { return listToolkits(o) }
	return cmd
}

func listToolkits(o *options) error {
	var sites []string
	if python := buildenv.DefaultPython(); python != nil {
		sites = python.Sites
	}
	l := toolkits.List(sites...)
	return answer(o, l, l.Print)
}

func toolkitInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "install [flags] [NAME]", Short: "Fetch a compiler, and print its folder",
		Long:    "Without a NAME, it fetches the toolkit that suits the targets and the installed PyTorch.",
		Example: "  archc toolkit install --target v100\n  archc toolkit install gcc-12",
		Args:    cobra.MaximumNArgs(1), PreRunE: needsLinux,
	}
	o := addOptions(cmd, targetFlags)
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		item, err := itemToInstall(o, names)
		if err != nil {
			return err
		}
		f, err := item.Get(process.Watch(), stderr())
		if err != nil {
			return err
		}
		return answer(o, toolkits.ListingOf(f), func(out ui.Printer) { out.Path(f.Folder) })
	}
	return cmd
}

func itemToInstall(o *options, names []string) (fetch.Item, error) {
	if len(names) > 0 {
		return fetch.ItemNamed(names[0])
	}
	p, err := o.policy()
	if err != nil {
		return fetch.Item{}, err
	}
	if len(p.Targets) == 0 {
		_ = p.UseLocalGPUs() // without any, a toolkit that suits most will do
	}
	return toolkits.Needs{Targets: p.Targets, Prefers: buildenv.DefaultPython().Torch().CUDA}.ToFetch()
}

func toolkitRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a compiler that archc has fetched", Example: "  archc toolkit remove 12.9",
		Args:    cobra.MatchAll(needs("a name that `archc toolkit list` shows"), cobra.MaximumNArgs(1)),
		PreRunE: needsLinux,
	}
	o := addOptions(cmd)
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		item, err := fetch.ItemNamed(names[0])
		f, isThere := item.Find()
		if err != nil || !isThere {
			return fix.Advise("`archc toolkit list` shows what it has; it removes nothing else").
				Errorf("archc has not fetched %q", names[0])
		}
		removed := toolkits.ListingOf(f)
		if err := f.Remove(process.Watch(), stderr()); err != nil {
			return err
		}
		return answer(o, removed, func(out ui.Printer) {
			out.Linef("removed %s from %s", item, ui.ShortPath(f.Folder))
		})
	}
	return cmd
}
