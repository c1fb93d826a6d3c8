package main

import (
	"github.com/spf13/cobra"

	"archc/internal/cache"
	"archc/internal/fix"
	"archc/internal/text"
	"archc/internal/ui"
)

func cacheCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cache [flags]", Short: "Show what archc's cache holds, or clean it",
		Long: `Shows what archc keeps between builds. What has not been used for 30 days is removed by itself.

Cleaning breaks no build or environment, and changes no verdict. Mirrors stay, since build folders may point at them;
they share one copy of archc.`,
		Example: "  archc cache\n  archc cache --clean",
		Args:    noArguments,
	}
	o := addOptions(cmd)
	clean := cmd.Flags().Bool("clean", false, "remove all that no running build uses")
	cmd.RunE = func(*cobra.Command, []string) error {
		shown := cache.JSON{Schema: ui.Schema, Contents: cache.Read()}
		if *clean {
			if err := cache.Clean(); err != nil {
				return fix.Advise("run this as the user who owns %s", text.Printable(shown.Path)).
					Errorf("cannot clean all of the cache: %w", err)
			}
			before := shown.Size
			shown.Contents = cache.Read()
			shown.Freed = new(max(0, before-shown.Size))
		}
		return answer(o, shown, func(out ui.Printer) { cache.Print(out, shown) })
	}
	return cmd
}
